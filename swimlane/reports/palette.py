"""The colours of plots."""

from collections.abc import Sequence

# The busiest kernels take these in order; all others are grey.
KERNELS = ("#4269d0", "#efb118", "#3ca951", "#a463f2", "#6cc5b0", "#ff8ab7", "#9c6b4e", "#97bbf5", "#1b7f79", "#f28e2b")
OTHER = "#8a9099"
WAIT = "#e5383b"


def legend(kernels: Sequence[str]) -> list[tuple[str, str]]:
    """A colour and a name for each line, from the kernels with the busiest first."""
    named = list(zip(KERNELS, kernels, strict=False))
    return named if len(kernels) <= len(KERNELS) else [*named, (OTHER, "other kernels")]
