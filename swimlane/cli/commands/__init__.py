"""A module for each command, named after it, with one function `command`."""
