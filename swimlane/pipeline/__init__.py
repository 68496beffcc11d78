"""From a path and options to a loaded run and its files: the steps that every way in shares."""
