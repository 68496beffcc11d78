"""A program as its author writes it, and the machine that runs it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, TypeAlias

Shape: TypeAlias = Literal["aic", "aiv", "mix", "dummy", "alloc"]


@dataclass(eq=False)
class Job:
    """A task. A program is a list of them, in order of submission."""

    kernel: str
    shape: Shape
    blocks: int = 1
    block_us: float = 0
    after: list["Job"] = field(default_factory=list, repr=False)
    flag: bool = False  # its consumers may be staged
    shares: Sequence[float] = ()  # each block's time as a multiple of `block_us`, if they differ
    sync_start: bool = False
    predicate: bool | None = None
    transfer_us: float = 0  # how long its transfer outlasts its last row
    reads: list["Job"] = field(default_factory=list, repr=False)  # the orchestrator needs their values to submit it
    vectors: int = 2  # the vector cores of a MIX block
    vector_kernel: str = ""  # what they run, if it has a name of its own
    vector_share: float = 1  # their time as a multiple of the matrix core's

    @property
    def runs(self) -> bool:
        """Whether the task takes any core."""
        return self.shape not in ("dummy", "alloc") and self.predicate is not False

    @property
    def starts_together(self) -> bool:
        return self.sync_start and self.blocks > 1

    def row_us(self, block: int, *, on_vector: bool) -> float:
        share = self.shares[block] if self.shares else 1
        return self.block_us * share * (self.vector_share if on_vector else 1)


def chain(*jobs: Job) -> list[Job]:
    """Make each job wait for the one before it."""
    for producer, consumer in pairwise(jobs):
        consumer.after = [*consumer.after, producer]
    return list(jobs)


@dataclass(frozen=True)
class Machine:
    """A chip, and what each step of its runtime takes on average, in nanoseconds."""

    clusters: int = 24
    threads: int = 3
    ticks_per_us: int = 1000
    poll: int = 400  # one turn of a thread's loop
    notice: int = 500  # for each row
    release: int = 100  # for each consumer of a finished task
    retire: int = 100  # for each finished task
    pop: int = 1200  # for each batch
    dispatch: int = 300  # for each row of a batch
    pickup: int = 900  # from the dispatch to the start, on an idle core
    switch: int = 300  # from whatever else held a row back to its start
    submit: int = 200  # for each task
    link: int = 0  # for each producer of a submitted task
    ring: int | None = None  # the number of task slots
    jitter: float = 0.02  # a row's time varies by up to this share
    seed: int = 0
