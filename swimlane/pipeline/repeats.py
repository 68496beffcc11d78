"""A folder of repeats is analysed by its median run. The other runs say whether its advice was luck."""

from swimlane.analysis.placed import OtherRuns
from swimlane.analysis.simulation.advice import spread_over
from swimlane.loaders.folders.discovery import RunFiles, find_runs, newest_capture, unrelated_captures
from swimlane.model.paths import valid_text
from swimlane.pipeline.options import Inputs, PathLike, as_path
from swimlane.pipeline.run import Run, load_run


def load_typical(path: PathLike | None, inputs: Inputs) -> Run:
    """A capture as `load_run` gives it, or the median of a folder's repeats."""
    folder = newest_capture() if path is None else as_path(path)
    found, passed_over = find_runs(folder)
    if len(found) == 1:
        return load_run(found[0], inputs)
    others = _by_length(found, inputs)
    if others is None:
        raise unrelated_captures(folder, found)
    median = others.pop((len(others) - 1) // 2)
    launches = [placed for each in spread_over(others) for placed in load_run(each, inputs).placed]
    return load_run(median, inputs).among(OtherRuns(valid_text(median.path), len(found), launches), passed_over)


def _by_length(found: list[RunFiles], inputs: Inputs) -> list[RunFiles] | None:
    """None, as soon as two are of different programs. They are read one at a time, since there may be hundreds."""
    programs, lengths = set(), []
    for files in found:
        launches = load_run(files, inputs).placed
        programs.add(tuple(each.launch.make_up for each in launches))
        if len(programs) > 1:
            return None
        lengths.append(sum(each.schedule.makespan for each in launches))
    return [found[at] for at in sorted(range(len(found)), key=lengths.__getitem__)]
