"""Files to launches: the only code that knows the generations of a format or the names of its keys."""
