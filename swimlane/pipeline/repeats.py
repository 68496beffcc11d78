"""A folder of repeats is analysed by its median run. The other runs say whether its advice was luck."""

from pathlib import Path

from swimlane.analysis.placed import OtherRuns
from swimlane.analysis.simulation.advice import spread_over
from swimlane.loaders.folders.discovery import RunFiles, find_runs, newest_capture
from swimlane.model.errors import SwimlaneError
from swimlane.model.paths import valid_text
from swimlane.model.values import Subcommand
from swimlane.pipeline.options import Inputs, PathLike, as_path
from swimlane.pipeline.run import Run, load_run


def load_typical(path: PathLike | None, inputs: Inputs) -> Run:
    """A capture as `load_run` gives it, or the median of a folder's repeats."""
    folder = newest_capture() if path is None else as_path(path)
    found, passed_over = find_runs(folder)
    if len(found) == 1:
        return load_run(found[0], inputs)
    others = _by_length(folder, found, inputs)
    median = others.pop((len(others) - 1) // 2)
    launches = [placed for each in spread_over(others) for placed in load_run(each, inputs).placed]
    return load_run(median, inputs).among(OtherRuns(valid_text(median.path), len(found), launches), passed_over)


def _by_length(folder: Path, found: list[RunFiles], inputs: Inputs) -> list[RunFiles]:
    """They are read one at a time, since there may be hundreds."""
    programs, lengths = set(), []
    for files in found:
        launches = load_run(files, inputs).placed
        programs.add(tuple(each.launch.make_up for each in launches))
        if len(programs) > 1:
            first, other = (run.sources[0].path.relative_to(folder) for run in (found[0], files))
            raise SwimlaneError(
                f"{folder}: holds {len(found)} captures that are not all repeats of one program: {first} and {other} "
                "differ in their kernels or their numbers of rows. "
                f"Name one of them, take the odd one out, or convert them all with {Subcommand('batch')}."
            )
        lengths.append(sum(each.schedule.makespan for each in launches))
    return [found[at] for at in sorted(range(len(found)), key=lengths.__getitem__)]
