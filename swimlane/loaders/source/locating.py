"""Give each kernel its place in the source, or all candidates, or none. A wrong place is worse than none."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from swimlane.loaders.folders.companions import CompanionFile, CompanionReader
from swimlane.loaders.source.build import Location, read_locations
from swimlane.loaders.source.module import Definition, Module
from swimlane.loaders.source.naming import Naming, without_half
from swimlane.loaders.source.program import Program
from swimlane.model.columns import Ints, distinct, split_by
from swimlane.model.findings import Finding, FindingKind, idle_option, make_finding
from swimlane.model.launch import Launch, Recording
from swimlane.model.names import kernel_family
from swimlane.model.source import Site, SourceLine
from swimlane.model.values import Option

_DEF_COLUMN = 5  # of a method's `def`; a kernel's operations are indented further


class Locator:
    """Serves all the recordings of a capture, which share their source and often their build."""

    def __init__(self, source: Path | None) -> None:
        self._source = source
        self._program = Program(source)
        self._given = list(self._program.modules)
        self._known: dict[object, _Search] = {}

    @property
    def findings(self) -> list[Finding]:
        return self._program.findings

    def with_sites(self, recording: Recording, built: Sequence[Path]) -> Recording:
        kernels = frozenset(name for launch in recording.launches for name in launch.kernel_names.values())
        if (key := (kernels, *built)) not in self._known:
            companions = CompanionReader(recording.files.records)
            self._known[key] = _Search(self._program, self._given, kernels, companions, built)
        search = self._known[key]
        launches = [replace(launch, sites=search.sites) for launch in recording.launches]
        findings = search.changed_since_build()
        findings += _stale([each for launch in launches for each in _disagreements(launch)])
        if self._source or search.sites:
            findings += _unplaced(launches)
        if self._source and not any(search.sites.keys() & launch.kernels.names for launch in launches):
            findings += idle_option(Option("source"), "none of the run's kernels is found in it")
        files = replace(recording.files, sought=tuple(self._program.sought))
        return search.companions.accounted_for(
            replace(recording, files=files, launches=launches, findings=recording.findings + findings)
        )


class _Search:
    """The sites of one program's kernels. Their names give the candidates, and the build chooses among those."""

    def __init__(
        self,
        program: Program,
        given: list[Module],
        kernels: frozenset[str],
        companions: CompanionReader,
        built: Sequence[Path],
    ) -> None:
        self.companions = companions
        read = companions.read(CompanionFile.BUILT_KERNEL, read_locations, built)
        self._locations = {path.stem: locations for path, locations in read}
        files = dict.fromkeys(each.file for own in self._locations.values() for each in own)
        self._modules = {file: program.module_built_as(file, built[0].parent.parent) for file in files}
        self._has_all_files = bool(given)
        self._unparsed = program.unparsed
        self._all = list({each.path: each for each in (*given, *filter(None, self._modules.values()))}.values())
        self._naming = Naming(self._all, kernels)
        self._of_kernels = {each for own in self._naming.candidates.values() for each in own}
        self._changed = {
            each.file: module.path
            for kernel in sorted(kernels)
            for each in self._misfits(kernel)
            if (module := self._modules[each.file])
        }
        companions.files_read += [each.path for each in self._all]
        self.sites = {kernel: sites for kernel in sorted(kernels) if (sites := self._sites(kernel))}

    def changed_since_build(self) -> list[Finding]:
        message = (
            "Source files have changed since the build, whose lines no longer fit them. Their kernels are found by "
            f"name alone. Capture again, or give {Option('source')} the version that ran."
        )
        return make_finding(FindingKind.STALE_SOURCE, message, len(self._changed), map(str, self._changed.values()))

    def _located(self, kernel: str) -> list[Location]:
        return self._locations.get(kernel) or self._locations.get(without_half(kernel), [])

    def _misfits(self, kernel: str) -> Iterator[Location]:
        """Its operations at whose line there is now no code, or the scope of another kernel."""
        own = self._naming.candidates[kernel]
        for location in self._located(kernel):
            if module := self._modules[location.file]:
                scopes = {
                    each for each in module.definitions if each.site.form != "def" and location.line in each.lines
                }
                is_anothers = own and scopes.isdisjoint(own) and not scopes.isdisjoint(self._of_kernels)
                if is_anothers or location.line not in module.code_lines:
                    yield location

    def _sites(self, kernel: str) -> tuple[Site, ...]:
        candidates, located = self._naming.narrowed(kernel), self._located(kernel)
        lines = {self._place(each) for each in located}
        current = {self._place(each) for each in located if each.file not in self._changed}
        if confirmed := [each for each in self._naming.candidates[kernel] if _holds(each, current)]:
            # If the names' order says otherwise, an edit may have moved a twin to the lines of the build.
            candidates = candidates + confirmed if set(candidates).isdisjoint(confirmed) else confirmed
        elif self._has_unknown_hint(current) or any(map(self._may_be_unparsed, candidates)):
            candidates = []
        elif not (self._has_all_files and not located):
            # Its code is inlined or has moved. A scope in a file that the build does not name for it is another's.
            files = {line.file for line in lines}
            in_its_files = [each for each in candidates if each.site.place.file in files]
            candidates = in_its_files or (candidates if self._has_all_files else [])
        sites = [site for each in candidates for site in self._launches(each)]
        return tuple(dict.fromkeys(sites or self._body(located)))

    def _has_unknown_hint(self, lines: set[SourceLine]) -> bool:
        return any(_holds(scope, lines) for module in self._all for scope in module.scopes_of_unknown_hint)

    def _may_be_unparsed(self, definition: Definition) -> bool:
        """Whether a file that could not be parsed may define its name too."""
        name = definition.name or definition.function
        spellings = [f'"{name}"', f"'{name}'", f"def {name}("]
        return any(each.encode(errors="replace") in source for source in self._unparsed for each in spellings)

    def _launches(self, definition: Definition) -> list[Site]:
        """An in-core function's flags and blocks are set where it is submitted."""
        if definition.site.form != "def":
            return [definition.site]
        spellings = definition.function, f"{Path(definition.site.place.file).stem}.{definition.function}"
        calls = [site for module in self._all for name in spellings for site in module.launches.get(name, [])]
        return [site or definition.site for site in calls or [None]]

    def _body(self, located: list[Location]) -> list[Site]:
        """The first of its operations in each file. All but one of those files hold helpers, and nothing says which."""
        first: dict[str, Location] = {}
        for each in sorted(located, key=lambda each: each.column <= _DEF_COLUMN):
            if each.file not in self._changed:
                first.setdefault(each.file, each)
        places = map(self._place, first.values())
        return [Site(place=place, form="body", allow_early_resolve=None, sync_start=None) for place in places]

    def _place(self, location: Location) -> SourceLine:
        module = self._modules[location.file]
        return SourceLine(module.file if module else location.file, location.line)


def _holds(definition: Definition, lines: set[SourceLine]) -> bool:
    return any(each.file == definition.site.place.file and each.line in definition.lines for each in lines)


def _disagreements(launch: Launch) -> Iterator[str]:
    """The kernels that have tasks in the graph which none of their sites can have made."""
    tasks, names = launch.tasks, launch.kernels.names
    for kernel, rows in zip(names, split_by(launch.kernels.of_row, len(names)), strict=True):
        if not (sites := launch.sites.get(kernel)):
            continue
        task = launch.rows.task[rows]
        place = f"{kernel_family(kernel)} at {sites[0].place}"
        flags = {site.allow_early_resolve if site.form != "def" else None for site in sites}
        for flag in _beyond(flags, tasks.early_dispatch[task]):
            yield f"{place}: allow_early_resolve is {not flag} there, but was {bool(flag)}"
        for blocks in _beyond({site.blocks for site in sites}, tasks.block_num[task]):
            yield f"{place}: {sites[0].blocks} blocks there, but the run had {blocks}"


def _beyond(written: set[int | None] | set[bool | None], recorded: Ints) -> list[int]:
    """The recorded values that are not among those written, if all of these are known."""
    return (
        [] if None in written else [each for each in distinct(recorded[recorded >= 0]).tolist() if each not in written]
    )


def _stale(disagreements: list[str]) -> list[Finding]:
    message = (
        "The source disagrees with deps.json, so it is not the version that ran, and advice may already be applied. "
        f"Capture again, or give {Option('source')} that version."
    )
    distinct_ones = dict.fromkeys(disagreements)
    return make_finding(FindingKind.STALE_SOURCE, message, len(distinct_ones), distinct_ones)


def _unplaced(launches: list[Launch]) -> list[Finding]:
    kernels = dict.fromkeys(name for launch in launches for name in launch.kernels.names if name not in launch.sites)
    message = (
        f"Kernels were not found in the source. They need their names, and {Option('source')} the program's entry file."
    )
    return make_finding(FindingKind.KERNELS_WITHOUT_SOURCE, message, len(kernels), kernels)
