"""What every kind of change has, and the forms in which a user gives one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar, Generic, Literal, TypeAlias, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.schedule.chip import shape_name
from swimlane.analysis.simulation.changes.chains import Chains
from swimlane.analysis.simulation.changes.edits import Edit
from swimlane.analysis.simulation.changes.selection import each_named, names_a_label
from swimlane.analysis.simulation.model import Model
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.analysis.simulation.sample import Sample
from swimlane.analysis.simulation.unknowns import LIKELIEST, Unknowns
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.launch import Launch
from swimlane.model.values import Option, Text

LedgerPart: TypeAlias = Literal["work", "shape", "scheduling"]
Changes: TypeAlias = "Sequence[Change]"  # at most one of each kind, in the order of applying

_Kind = TypeVar("_Kind", bound="Change")
_Value = TypeVar("_Value")


class Candidate(Struct, frozen=True, eq=False, kw_only=True):
    """A change that the run suggests. It becomes advice if it gains in the model."""

    change: "Change"
    against: LedgerPart
    families: list[str]
    producers: list[str] = []  # those that must get the early-dispatch flag
    action: Text  # a short imperative, in lower case
    assumption: Text = Text()  # the condition that only the program's author can check
    evidence: Text
    edit: Edit
    promise: int  # about what the run would gain, by which candidates are chosen for a trial

    @property
    def target(self) -> str:
        return ",".join(self.families)


class Change(ABC):
    """One option of `swimlane simulate`, with all the values that it was given.

    A kind derives from one of the forms below, names its option and defines `apply`. The rest is optional.
    """

    option: ClassVar[str]
    saves_hand_overs: ClassVar[bool] = False  # then its gain is only as sure as their measured cost

    turns_on: tuple[str, ...] = ()  # the fields of `Unknowns` that its `apply` reads

    advice_kind: ClassVar[str] = ""
    most_tried: ClassVar[int] = 3  # of its candidates, so that one kind does not crowd out the others

    @classmethod
    def keyword(cls) -> str:
        """Its name in `swimlane.simulate`."""
        return cls.option.removeprefix("--").replace("-", "_")

    @classmethod
    @abstractmethod
    def from_text(cls, text: str) -> "Change":
        """From one value of the option."""

    @classmethod
    @abstractmethod
    def from_python(cls, given: Any) -> "Change":
        """From the value of the keyword."""

    @abstractmethod
    def to_python(self) -> object:
        """The value of the keyword that gives this change."""

    @abstractmethod
    def joined(self: _Kind, later: _Kind) -> "Change":
        """The option, given twice."""

    @property
    @abstractmethod
    def texts(self) -> list[str]:
        """The values of the option that give this change."""

    @property
    def arguments(self) -> list[str]:
        return [word for text in self.texts for word in (self.option, text)]

    @abstractmethod
    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        """Raises a `SwimlaneError` with the reason if the change cannot be made."""

    def one_by_one(self, launch: Launch) -> "Change":
        """The same change with a value for each kernel, since a stretch of the run may lack some."""
        return self

    def needs_whole_run(self, sample: Sample) -> bool:
        """Whether the sample's stretches cannot stand for the run in what this changes."""
        return False

    def remarks(self, model: Model, changed: Program) -> Iterable[Text]:
        """What limits a prediction of this change."""
        return ()

    def already_so(self, program: Program, launch: Launch) -> Iterable[Text]:
        """The values that ask for what the program has by the time this change is applied."""
        return ()

    @classmethod
    def candidates(cls, chains: Chains) -> Iterable[Candidate]:
        return ()


class Listed(Change):
    """Each value is a text, as in `--early K`. In Python, one or a list of them."""

    example: ClassVar[str] = "['norm']"

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(texts)

    @classmethod
    def from_text(cls, text: str) -> Change:
        return cls([text])

    @classmethod
    def from_python(cls, given: Any) -> Change:
        is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
        texts = [cls.as_text(each) for each in (given if is_list else [given])]
        if not all(isinstance(text, str) for text in texts):
            name = cls.keyword()
            raise UsageError(f"{name}={given!r} is not a list of names. Give it as {name}={cls.example}.")
        return cls(texts)

    @classmethod
    def as_text(cls, value: Any) -> Any:
        return value

    def to_python(self) -> object:
        return self.texts

    def joined(self, later: "Listed") -> Change:
        return type(self)(dict.fromkeys(self.texts + later.texts))

    @property
    def texts(self) -> list[str]:
        return self._texts


class Kernels(Listed):
    """Each value names kernels, and may list several with commas, as in `--early A,B`."""

    def one_by_one(self, launch: Launch) -> Change:
        return type(self)(selected.name for selected in each_named(launch, self.texts))


class Pairs(Listed):
    """Each value is a producer and its consumer, as in `--fuse A,B`. In Python it may be a tuple."""

    separator: ClassVar[str]
    example = "[('norm', 'quant')]"

    def __init__(self, pairs: Iterable[str | tuple[str, str]]) -> None:
        super().__init__(map(self.as_text, pairs))
        for text in self.texts:
            if self.separator not in text[1:-1]:
                example = f"norm{self.separator}quant"
                raise UsageError(
                    f"{Option(self.keyword())} '{text}' is not a producer and its consumer, such as {example}."
                )

    @classmethod
    def as_text(cls, value: Any) -> Any:
        match value:
            case (str(producer), str(consumer)):
                return producer + cls.separator + consumer
        return value

    def needs_whole_run(self, sample: Sample) -> bool:
        """A single task is typical of no stretch."""
        launch = sample.run.launch
        return any(names_a_label(launch, part) for text in self.texts for part in text.split(self.separator))


class Assignments(Change, Generic[_Value]):
    """Each value is `NAME=VALUE`, as in `--blocks K=N`. In Python, a dictionary."""

    form: ClassVar[str]  # with an example, for the message about a malformed value
    example: ClassVar[str] = "{'name': 2}"
    read_value: Callable[[str], _Value]  # raises a `ValueError`

    def __init__(self, values: Mapping[str, _Value]) -> None:
        self.values = dict(values)
        for name, value in self.values.items():
            self.check(name, value)

    @abstractmethod
    def check(self, name: str, value: object) -> None:
        """Raises a `UsageError` for a value that no program could take."""

    @classmethod
    def from_text(cls, text: str) -> Change:
        name, _, written = text.rpartition("=")
        malformed = UsageError(f"{Option(cls.keyword())} '{text}' is not {cls.form}.")
        if not name:
            raise malformed
        try:
            value = cls.read_value(written)
        except ValueError:
            raise malformed from None
        return cls({name: value})

    @classmethod
    def from_python(cls, given: Any) -> Change:
        if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
            name = cls.keyword()
            raise UsageError(f"{name}={given!r} is not a dictionary of names. Give it as {name}={cls.example}.")
        return cls(given)

    def to_python(self) -> object:
        return self.values

    def joined(self, later: "Assignments[_Value]") -> Change:
        for name, value in later.values.items():
            if self.values.get(name, value) != value:
                raise UsageError(
                    f"{Option(self.keyword())} has two values for '{name}', {self.values[name]} and {value}. Give one."
                )
        return type(self)(self.values | later.values)

    @property
    def texts(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.values.items()]


def require_count(number: object, most: int, what: str) -> None:
    if isinstance(number, bool) or not isinstance(number, Integral) or not 1 <= int(number) <= most:
        raise UsageError(f"The number of {what}, {number!r}, is not a whole number from 1 to {most:,}.")


def apply_changes(model: Model, changes: Changes, unknowns: Unknowns = LIKELIEST) -> Model:
    if not changes:
        return model
    program, launch = model.program, model.schedule.launch
    for change in changes:
        program = change.apply(program, launch, unknowns)
    _require_enough_cores(program, launch)
    return replace(model, program=program)


def _require_enough_cores(program: Program, launch: Launch) -> None:
    tasks, width = program.tasks, program.width
    if (homeless := (tasks.blocks > 0) & (width == 0)).any():
        task = int(homeless.argmax())
        shape = shape_name(int(tasks.shape[task]))
        raise SwimlaneError(f"A block of task {launch.label(task)} takes {shape} of one cluster. Give more cores.")
    if (too_wide := tasks.together & (tasks.blocks > width)).any():
        task = int(too_wide.argmax())
        raise SwimlaneError(
            f"Task {launch.label(task)} starts its blocks together (sync_start), and only {width[task]} of "
            f"{tasks.blocks[task]} would have cores. Give it fewer blocks, or give more cores."
        )
