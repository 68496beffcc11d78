"""Several chips in one run: which is slowest, and which the others wait for."""
