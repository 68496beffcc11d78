"""What the profiler records of a run. Times are ticks."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Task:
    """A dummy task has no kernel in any slot; an alloc task has no slots at all."""

    id: int
    kernel_ids: tuple[int, int, int] | None
    block_num: int
    producers: tuple[int, ...]
    early_dispatch: bool


@dataclass(eq=False)
class Row:
    """A stamp is 0 until it is known."""

    task_id: int
    func_id: int
    core: int
    token: int
    dispatch: int = 0
    receive: int = 0
    start: int = 0
    end: int = 0
    finish: int = 0


@dataclass(frozen=True)
class Phase:
    thread: int
    kind: str
    start: int
    end: int
    loop: int
    tasks: int
    queues: tuple[int, int, int]
    pop_miss: int = 0
    task_id: int | None = None


@dataclass
class Run:
    clusters: int
    threads: int
    ticks_per_us: int
    kernels: list[str]  # a kernel's id is its position
    tasks: list[Task] = field(default_factory=list)
    submits: dict[int, tuple[int, int]] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)

    @property
    def core_to_thread(self) -> list[int]:
        owners = [cluster % self.threads for cluster in range(self.clusters)]
        return owners + [owner for owner in owners for _ in range(2)]

    @property
    def makespan_us(self) -> float:
        return (max(row.end for row in self.rows) - min(row.start for row in self.rows)) / self.ticks_per_us
