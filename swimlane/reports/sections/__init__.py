"""The sections of an analysis, a module each. `contents.py` lists them."""
