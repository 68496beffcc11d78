"""The errors that users see."""


class SwimlaneError(ValueError):
    """Bad input, or output that cannot be written. The message names the file, the place and the remedy."""

    __module__ = "swimlane"

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback: the user's own lines, and the message."""
        from traceback import StackSummary, walk_tb

        frames = StackSummary.extract(
            (frame, line)
            for frame, line in walk_tb(self.__traceback__)
            if frame.f_globals.get("__name__", "").partition(".")[0] not in ("swimlane", "IPython")
        )
        lines = [f"line {each.lineno}: {each.line}" for each in frames if each.line]
        message = "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(self))
        return [*lines, f"SwimlaneError: {message}"]


class UsageError(SwimlaneError):
    """An option's value is malformed, whatever the input. The command line exits with 2."""


class ArgumentError(UsageError, TypeError):
    """A function was called with an argument that it does not have, or with one of the wrong type."""
