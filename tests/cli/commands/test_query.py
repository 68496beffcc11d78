import os
import signal
import socket
import subprocess
import sys

import pytest
from perfetto.trace_processor.platform import PlatformDelegate

import swimlane
from tests.support.captures import EXAMPLES, ROOT, make, row
from tests.support.programs import trace_processor

SQL = "select name, dur from slice where name glob '=cmd(*'"


@pytest.fixture
def capture(tmp_path, monkeypatch):
    monkeypatch.setenv("PERFETTO_SHELL", trace_processor())
    return make(tmp_path / "run:1", [row(0, 0, 0, 1.5)], names=["=cmd"])


def test_a_capture_is_queried_as_a_table_csv_or_json(cli, capture):
    assert cli("query", capture, SQL).out.split() == ["name", "dur", "=cmd(t0)", "1500"]
    assert cli("query", capture, SQL, "--csv").out.splitlines() == ["name,dur", "'=cmd(t0),1500"]
    assert cli("query", capture, SQL, "--json").json == [{"name": "=cmd(t0)", "dur": 1500}]


def test_a_trace_is_queried_into_a_frame_with_exact_integers(capture, monkeypatch):
    trace = swimlane.convert(capture, capture / "t.pftrace.gz")
    monkeypatch.setenv("PERFETTO_SHELL", "/no/such/program")
    frame = swimlane.query(
        trace, f"select dur + {2**62} + 1 as n from ({SQL}) union all select null", perfetto_shell=trace_processor()
    )
    assert frame["n"][0] == 2**62 + 1501
    assert frame["n"].isna().tolist() == [False, True]


def test_bad_sql_is_one_line(cli, capture):
    result = cli("query", capture, "select nothing_here from slice")
    assert result.code == 1
    assert len(result.err.splitlines()) == 1
    assert "nothing_here" in result.err


def test_an_unreachable_download_or_a_wrong_program_explains_itself(cli, monkeypatch):
    def unreachable(*_):
        raise OSError("no route")

    monkeypatch.delenv("PERFETTO_SHELL", raising=False)
    monkeypatch.setattr(PlatformDelegate, "get_shell_path", unreachable)
    for options, words in (([], "download is unreachable"), (["--perfetto-shell", "nowhere"], "no such program")):
        result = cli("query", EXAMPLES / "level1", SQL, *options)
        assert result.code == 1
        assert words in result.err
        assert "PERFETTO_SHELL" in result.err


@pytest.mark.parametrize("name", ["t.json", "t.json.gz", "t.pftrace", "t.pftrace.gz"])
def test_a_truncated_trace_is_refused(cli, capture, name):
    trace = swimlane.convert(capture, capture / name).path
    assert cli("query", trace, SQL).code == 0
    trace.write_bytes(trace.read_bytes()[:-12])
    assert cli("query", trace, SQL).err.startswith(f"error: {trace}: ")


def test_a_finished_trace_takes_no_input_option(cli, capture):
    assert cli("query", swimlane.convert(capture).path, SQL, "--launch", 0).code == 2


def test_a_proxy_in_the_environment_is_not_asked(cli, capture, monkeypatch):
    with socket.socket() as deaf:  # bound, so that the port is ours, but not listening
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        assert cli("query", capture, "select 1 as n", "--json").json == [{"n": 1}]


@pytest.mark.parametrize("program", ["true", "echo"])
def test_a_program_that_is_no_trace_processor_is_one_line(cli, capture, program):
    assert "the program is a trace processor" in cli("query", capture, SQL, "--perfetto-shell", program).err


def test_a_hang_up_ends_the_trace_processor_and_removes_the_temporary_trace(capture, tmp_path):
    shell = tmp_path / "shell"  # a processor that is busy for ever, and whose terminal then closes
    shell.write_text(f"#!/bin/sh\necho $$ > {tmp_path}/pid\nread -r _\nkill -HUP $PPID\nexec sleep 300\n")
    shell.chmod(0o755)
    (tmp_path / "tmp").mkdir()
    done = subprocess.run(
        [sys.executable, "-m", "swimlane", "query", capture, SQL, "--perfetto-shell", shell],
        cwd=ROOT,
        env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    assert done.returncode == 128 + signal.SIGHUP
    assert not list((tmp_path / "tmp").iterdir())
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
