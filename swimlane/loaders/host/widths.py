"""The width of a placement on the host's clock: how to judge it, and how to say it."""

_HARMLESS_NS = 10**6


def is_too_wide(width_ns: int, run_ns: int) -> bool:
    """Whether a picture that used the placement would show mostly its error."""
    return width_ns > max(run_ns, _HARMLESS_NS)


def readable_time(ns: int) -> str:
    return f"{ns / 10**6:,.1f} ms" if ns >= 10**7 else f"{ns / 1000:,g} us"
