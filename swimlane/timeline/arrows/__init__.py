"""Arrows between slices that the lanes have drawn."""
