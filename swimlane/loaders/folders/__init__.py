"""Which files make up a capture."""
