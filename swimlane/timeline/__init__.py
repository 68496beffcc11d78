"""Launches to lanes, slices, arrows and counters. Nothing here knows a file format."""
