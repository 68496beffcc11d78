"""A run that is too large to open, as an outline with a few excerpts in full."""
