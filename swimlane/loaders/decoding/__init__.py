"""Bytes to text, text to JSON blocks, and blocks to columns, with errors that name the place."""
