"""Timelines to trace files. Nothing here knows about NPUs."""
