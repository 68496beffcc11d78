"""The command as a process: its start-up, its terminal, and how it ends."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import swimlane
from swimlane.cli.app import COMMANDS
from tests.support.captures import EXAMPLES, ROOT, make, row

COMMAND = [sys.executable, "-m", "swimlane"]


def process(*arguments, prelude="", **environment):
    script = f"import sys\n{prelude}\nfrom swimlane.cli import main\nmain()"
    return {"args": [sys.executable, "-c", script, *map(str, arguments)], "env": os.environ | environment, "cwd": ROOT}


def on_a_terminal(command):
    """All that the command shows. Reading ends when it does, whether or not it fails."""
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(**command, stdout=terminal, stderr=terminal), suppress(OSError):  # Linux ends with EIO
        os.close(terminal)
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    return shown


def test_the_module_runs_and_tells_its_version():
    assert subprocess.check_output([*COMMAND, "--version"], text=True, cwd=ROOT) == f"swimlane {swimlane.__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_has_an_example(cli, command):
    assert f"Example: swimlane {command}" in cli(command, "--help").out


@pytest.mark.parametrize("arguments", [["convert", "--arrows", "some"], ["frobnicate"], ["compare", "x"]])
def test_bad_usage_exits_with_2(cli, arguments):
    assert cli(*arguments).code == 2


@pytest.mark.parametrize(
    ("words", "completed"), [("swimlane an", "analyze"), ("swimlane convert --arrows g", "gating")]
)
def test_the_shell_completes(words, completed):
    shell = {"_SWIMLANE_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert subprocess.run(**process(**shell), capture_output=True, text=True).stdout.split() == [completed]


@pytest.mark.parametrize("command", ["convert", "info"])
def test_start_up_imports_nothing_heavy(tmp_path, command):
    prelude = "import atexit; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    done = subprocess.run(
        **process(command, make(tmp_path, [row(0, 0, 0, 1)], []), prelude=prelude),
        capture_output=True,
        text=True,
        check=True,
    )
    assert {"pandas", "matplotlib", "google.protobuf", "scipy", "jinja2", "pydantic", "rich.console", "numpy"} & set(
        done.stderr.split()
    ) == {"numpy"}


def test_a_locale_that_is_not_utf8_changes_no_file(tmp_path):
    folder = make(tmp_path / "\u8fd0\u884c 1", [row(0, 0, 0, 1)], names=["\u77e9\u9635"])
    clean = swimlane.convert(folder, tmp_path / "clean.json").path.read_bytes()
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = [
        subprocess.run(**process(*command, folder, **locale), capture_output=True, check=True).stdout
        for command in (["convert", "-v"], ["info", "--json"], ["batch", "-o", tmp_path / "all"])
    ]
    assert (folder / "merged_swimlane.json").read_bytes() == clean
    assert b"\\u77e9\\u9635" in printed[0]
    assert "\u8fd0\u884c".encode() in printed[1]


def test_a_closed_pipe_leaves_a_whole_trace_and_no_traceback(tmp_path):
    with subprocess.Popen(
        **process("convert", EXAMPLES / "level4", "-o", tmp_path / "t.json"),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as child:
        child.stdout.close()
        assert child.stderr.read() == b""
    assert json.loads((tmp_path / "t.json").read_bytes())["traceEvents"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_in_mid_write_leaves_no_file_and_no_traceback(tmp_path, number):
    prelude = (
        "import os, signal, swimlane.writers.chrome as chrome\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        f"chrome._Writer._arrows = lambda _: os.kill(os.getpid(), {int(number)}) or iter(signal.pause, 1)"
    )
    done = subprocess.run(
        **process("convert", EXAMPLES / "level4", "-o", tmp_path / "t.json", prelude=prelude), capture_output=True
    )
    assert done.returncode == 128 + number
    assert done.stderr.strip() == b""
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("extension", ["orjson.orjson", "numpy._core._multiarray_umath", "msgspec._core"])
def test_a_signal_while_an_extension_initialises_leaves_no_file_and_no_crash(tmp_path, extension, number):
    """It comes at the first call that the extension's own code makes to Python's."""
    prelude = f"""
import signal
from importlib.machinery import ExtensionFileLoader
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
create = ExtensionFileLoader.create_module

def interrupt(frame, event, argument):
    caller = frame.f_back
    if caller.f_code.co_name == "_call_with_frames_removed" and caller.f_locals["f"].__name__.endswith("_dynamic"):
        sys.settrace(None)
        signal.raise_signal({int(number)})

def create_watched(loader, spec):
    if spec.name == "{extension}":
        sys.settrace(interrupt)
    return create(loader, spec)

ExtensionFileLoader.create_module = create_watched
"""
    done = subprocess.run(
        **process("convert", EXAMPLES / "level4", "-o", tmp_path / "t.json", prelude=prelude), capture_output=True
    )
    assert (done.returncode, done.stderr) == (128 + number, b"")
    assert list(tmp_path.iterdir()) == []


def test_a_command_that_is_itself_run_by_an_import_ends_at_once(tmp_path):
    (tmp_path / "script.py").write_text(
        "import signal, swimlane.cli as cli\n"
        "cli.run = lambda _: signal.raise_signal(signal.SIGTERM) or print('went on')\n"
        "cli.main()"
    )
    done = subprocess.run(**process(prelude="import script", PYTHONPATH=str(tmp_path)), capture_output=True)
    assert (done.returncode, done.stdout) == (128 + signal.SIGTERM, b"")


def test_a_narrow_terminal_gets_progress_and_whole_scraped_lines_and_a_pipe_no_progress(tmp_path):
    prelude = "import swimlane.cli.inputs as inputs; inputs._LONG_WORK_BYTES = 0"
    command = process(
        "convert", EXAMPLES / "level4", "-o", tmp_path / "t.json", prelude=prelude, COLUMNS="20", TERM="xterm"
    )
    piped = subprocess.run(**command, capture_output=True, check=True)
    assert piped.stderr == b""
    assert b"\x1b" not in piped.stdout
    shown = on_a_terminal(command)
    assert b"Read" in shown
    scraped = [line for line in piped.stdout.splitlines() if line.startswith((b"TOTAL", b"Total"))]
    assert len(scraped) == 2
    assert set(scraped) <= set(shown.splitlines())


def test_under_nohup_a_hang_up_is_ignored():
    prelude = (
        "import atexit, signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)\n"
        "atexit.register(signal.raise_signal, signal.SIGHUP)"
    )
    assert subprocess.run(**process("--version", prelude=prelude), capture_output=True).stderr == b""


@pytest.mark.parametrize("unbuffered", ["1", ""])
@pytest.mark.parametrize("arguments", [["info", EXAMPLES / "level1", "--json"], ["--version"]])
def test_output_that_fills_the_disk_is_an_error(tmp_path, unbuffered, arguments):
    prelude = "import resource; sys.dont_write_bytecode = True; resource.setrlimit(resource.RLIMIT_FSIZE, (5, 5))"
    with (tmp_path / "out").open("wb") as out:
        command = process(*arguments, prelude=prelude, PYTHONUNBUFFERED=unbuffered)
        done = subprocess.run(**command, stdout=out, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr == "error: Standard output cannot be written (File too large). Send it elsewhere.\n"


def test_a_closed_output_is_one_line():
    done = subprocess.run(
        **process("info", EXAMPLES / "level1"), preexec_fn=lambda: os.close(1), stderr=subprocess.PIPE
    )
    assert done.stderr == b"error: Standard output is closed. To discard it, send it to /dev/null.\n"


def test_closed_standard_error_does_not_spoil_the_result(tmp_path):
    command = process("analyze", make(tmp_path, [row(0, 0, 0, 1)]), "--json")
    assert json.loads(subprocess.check_output(**command, preexec_fn=lambda: os.close(2)))["makespan_us"] == 1


@pytest.mark.parametrize("arguments", [["info"], ["batch", "."], ["convert", EXAMPLES / "level1", "-o", "t.json"]])
def test_a_deleted_working_folder_is_named_as_the_cause(cli, arguments):
    Path.cwd().rmdir()
    assert re.fullmatch("error: The working folder no longer exists.*\n", cli(*arguments).err)


@pytest.mark.parametrize("command", ["convert", "graph", "open", "batch", "report"])
@pytest.mark.parametrize("path", ["loop", "x" * 300], ids=["a loop of links", "too long a name"])
def test_an_inaccessible_path_is_one_line(cli, command, path):
    Path("loop").symlink_to("loop")
    for arguments in ([path], [EXAMPLES / "level1", "--deps-json" if command != "batch" else "-o", path]):
        result = cli(command, *arguments)
        assert result.code == 1
        assert re.fullmatch(f"error: .*{path}.*\n", result.err)
