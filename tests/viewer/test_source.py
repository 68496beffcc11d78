import stat

from swimlane.pipeline.run import load_run
from swimlane.viewer.source import temporary_trace
from tests.support.captures import copy_example


def test_a_temporary_trace_is_no_more_open_than_its_capture_and_leaves_nothing(tmp_path):
    folder = copy_example("level1", tmp_path / "run")
    (folder / "deps.json").chmod(0o600)
    with temporary_trace(load_run(folder), ".pftrace") as trace:
        assert stat.S_IMODE(trace.path.stat().st_mode) == 0o600
    assert not trace.path.parent.exists()
