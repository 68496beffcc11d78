"""The errors that users see."""


class SwimlaneError(ValueError):
    """Bad input, or output that cannot be written. The message names the file, the place and the remedy."""

    __module__ = "swimlane"


class UsageError(SwimlaneError):
    """An option's value is malformed, whatever the input. The command line exits with 2."""
