"""Every option of every command, and every keyword of every public function and method, changes the result.

They are found by introspection, so a new one fails here until `TRIALS` has a value for it.
"""

import inspect
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from string import ascii_lowercase
from types import SimpleNamespace
from typing import NamedTuple

import pandas as pd
import pytest
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from typer import Context
from typer.main import get_command

import swimlane
from examples.synthetic.counters import write_counters
from examples.synthetic.source import write_source
from swimlane.analysis.simulation.changes.kinds import KINDS
from swimlane.batches import pool, runner
from swimlane.cli.app import build_app
from swimlane.pipeline import options
from swimlane.reports.progress import silent
from swimlane.viewer import server
from tests.support.captures import make_raw
from tests.support.chips import Task, chip_capture
from tests.support.models import DENSE, Step, model, slowed
from tests.support.programs import trace_processor


class Trial(NamedTuple):
    value: object
    capture: str = "model"  # a folder of the fixture `captures`
    beside: dict = {}  # noqa: RUF012 - the options without which this one has no meaning
    exit_code: int = 0
    times: int = 1


# By the name of the parameter, or by the command or function as well where the name has another meaning there.
TRIALS = {
    "deps_json": Trial("../no_names/deps.json", "no_graph"),
    "func_names": Trial("../model/name_map.json", "no_names"),
    "kernel_config": Trial("../configs/kernel_config.py", "no_names"),
    "pmu": Trial("../configs/pmu.csv"),
    "source": Trial("../configs/layer.py"),
    "launch": Trial(1, "launches"),
    "rank": Trial("rank1", "ranks"),
    "collectives": Trial(["add"], "ranks"),
    "from_time": Trial("300us"),
    "to_time": Trial("300us"),
    "layer": Trial(1),
    "layer_by": Trial("qkv"),
    "arrows": Trial("none"),
    "overhead": Trial(True),
    "overview": Trial(True),
    "kernels": Trial(["qkv"]),
    "cores": Trial(["aic"]),
    "views": Trial(["worker"]),
    "output": Trial("other.json"),
    "output_dir": Trial("other"),
    "verbose": Trial(True),
    "brief": Trial(True),
    "as_json": Trial(True),
    "markdown": Trial(True),
    "csv": Trial(True),
    "open_trace": Trial(True),
    "no_browser": Trial(True),
    "ui_url": Trial("http://localhost:10000"),
    "port": Trial(9002),
    "timeout": Trial(7),
    "perfetto_shell": Trial("../shell"),
    "strict": Trial(True, "bad_graph", exit_code=1),
    "task": Trial("5"),
    "what_if": Trial({"qkv": 0.5}),
    "change": Trial(["--scale", "qkv=0.5"]),
    "scale": Trial({"qkv": 0.5}),
    "blocks": Trial({"qkv": 2}),
    "fuse": Trial(["embed,cast"]),
    "drop_edge": Trial(["qkv:attention"]),
    "add_edge": Trial(["side:mm"], "blocks"),
    "early": Trial(["attention"]),
    "flag": Trial(["qkv"]),
    "group": Trial(["qkv"]),
    "ungroup": Trial(["mm"], "blocks"),
    "balance": Trial(["mm"], "blocks"),
    "sync_start": Trial({"mm": True}, "blocks"),
    "depth": Trial(2, beside={"task": "5"}),
    "fold": Trial(True),
    "reduce": Trial(True),
    "tensors": Trial(True),
    "base": Trial("../slower/model"),
    "fail_above": Trial(1, exit_code=1),
    "paired": Trial(True, "repeats"),
    "format": Trial("pftrace"),
    "force": Trial(True, times=2),
    "jobs": Trial(2, "repeats", beside={"jobs": 1}),
    "executor": Trial(ThreadPoolExecutor(1)),
    "progress": Trial(False),
    "ax": Trial(Figure(figsize=(3, 3)).subplots()),
    "top": Trial(1),
    ("convert", "no_browser"): Trial(True, beside={"open_trace": True}),
    ("convert", "ui_url"): Trial("http://localhost:10000", beside={"open_trace": True}),
    ("validate", "rank"): Trial("rank1", "one_bad_rank"),
    ("validate", "source"): Trial("../configs/layer.py", "no_names"),
    ("compare", "verbose"): Trial(True, "many_kernels"),
    ("simulate", "func_names"): Trial("../model/name_map.json", "no_names", {"scale": {"qkv": 0.5}}),
    ("simulate", "kernel_config"): Trial("../configs/kernel_config.py", "no_names", {"scale": {"k3": 0.5}}),
    ("simulate", "cores"): Trial({"aic": 2}),
    ("report", "output"): Trial("other.html"),
    ("export", "format"): Trial("parquet"),
}
WRITING_A_TRACE = {"simulate": {"output": "t.json"}, "compare": {"output": "t.json"}}  # only then do they draw
SQL = "select count(*), sum(ts), sum(length(name)), (select count(*) from flow), (select count(*) from args) from slice"
ORIGIN = re.compile(rb'"origin":\{[^{}]*\}')  # it names the options, whether or not they were obeyed

COMMANDS = get_command(build_app()).commands
MAKERS = {"Capture": "load", "Analysis": "analyze", "Simulation": "simulate", "Comparison": "compare"}


def public_functions():
    for name in swimlane.__all__:
        public = getattr(swimlane, name)
        if inspect.isfunction(public):
            yield name, public
        for method, function in inspect.getmembers(public, inspect.isfunction):
            if not method.startswith("_"):
                yield f"{name}.{method}", function


def keywords_of(function):
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD and function is swimlane.simulate:
            yield from [*(kind.keyword() for kind in KINDS), *options.InputOptions.__annotations__]
        elif parameter.kind is parameter.VAR_KEYWORD:
            yield from getattr(options, re.fullmatch(r"Unpack\[(\w+)\]", parameter.annotation)[1]).__annotations__
        elif parameter.default is not parameter.empty and parameter.name not in ("capture", "path"):
            yield parameter.name


def options_of(command):
    """The spelling of each, by the name of its parameter."""
    parameters = COMMANDS[command].get_params(Context(COMMANDS[command], help_option_names=[]))
    return {each.name: each.opts[0] for each in parameters if each.opts[0].startswith("-")}


OPTIONS = [(command, name) for command in COMMANDS for name in options_of(command)]
KEYWORDS = [(name, keyword) for name, function in public_functions() for keyword in keywords_of(function)]


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    root = tmp_path_factory.mktemp("options")
    for folder, extra_us in ((root, 0), (root / "slower", 30)):
        layer = slowed(DENSE, "mlp", extra_us)
        model(folder / "many_kernels", [[Step(name, 10 + extra_us) for name in ascii_lowercase]])
        model(folder / "model", [layer] * 3)
        model(folder / "ranks" / "rank0" / "d0", [layer])
        model(folder / "ranks" / "rank1" / "d0", [layer], stalls={0: 40})
        for seed in range(3):
            model(folder / "repeats" / f"run{seed}", [layer], jitter=0.1, seed=seed)
    chip_capture(root / "blocks", [Task("side", [(0, 0, 20)]), Task("mm", [(1, 0, 10), (0, 21, 60)])])
    model(root / "no_graph", [DENSE], graph=False)
    model(root / "no_names", [DENSE])
    (root / "no_names" / "name_map.json").unlink()
    model(root / "bad_graph", [DENSE])
    (root / "bad_graph" / "deps.json").write_text("{")
    shutil.copytree(root / "bad_graph", root / "one_bad_rank" / "rank0" / "d0")
    model(root / "one_bad_rank" / "rank1" / "d0", [DENSE])
    rows = [[0, 0, 1, 10, 30, 0, 1], [1, 1, 1, 31, 40, 0, 1], [0, 0, 1, 110, 115, 0, 2], [1, 1, 1, 116, 118, 0, 2]]
    make_raw(root / "launches", rows, [(0, 1)], names=["mm"])
    kernels = [{"func_id": number, "name": f"k{number}"} for number in range(12)]
    (root / "configs").mkdir()
    (root / "configs" / "kernel_config.py").write_text(f"KERNELS = {kernels}")
    write_counters(root / "model", root / "configs" / "pmu.csv", {})
    write_source(root / "model", root / "configs" / "layer.py")
    (root / "shell").write_text(f'#!/bin/sh\ntouch shell_was_used\nexec "{trace_processor()}" "$@"\n')
    (root / "shell").chmod(0o755)
    return root


@pytest.fixture
def effects(monkeypatch):
    """What was asked of the server, the browser, the pool and the progress bar, which are stood in for."""
    asked = []

    def serving(trace, ui_url, port):
        asked.append((trace.read_bytes(), ui_url, port))
        fetch = lambda timeout: asked.append(timeout) or True  # noqa: E731
        return nullcontext(SimpleNamespace(link="", origin=ui_url, server_port=port, serve_once=fetch))

    monkeypatch.setattr(server, "TraceServer", serving)
    monkeypatch.setattr(server, "browser_at", lambda _: nullcontext(asked.append("browser")))
    monkeypatch.setattr(pool, "ProcessPoolExecutor", lambda size, **_: asked.append(size) or ThreadPoolExecutor(1))
    monkeypatch.setattr(runner, "progress_bar", lambda shown: asked.append(shown) or nullcontext(silent))
    monkeypatch.setenv("PERFETTO_SHELL", trace_processor())
    return asked


@pytest.fixture
def outcome(captures, effects, monkeypatch):
    """All that comes of a call, made on a copy of the trial's capture in a fresh folder."""

    def observe(call, trial, given):
        folder = captures / "work"
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(captures / trial.capture, folder / "capture")
        monkeypatch.chdir(folder)
        effects.clear()
        answers = [call(given) for _ in range(trial.times)]
        written = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".state"]
        return answers[-1], list(effects), {path: ORIGIN.sub(b"", path.read_bytes()) for path in written}

    return observe


@pytest.fixture(scope="module")
def usual_outcomes():
    return {}


@pytest.fixture
def assert_it_matters(outcome, usual_outcomes):
    def check(call, caller, trial, name):
        key = repr((caller, trial[1:]))
        if key not in usual_outcomes:
            usual_outcomes[key] = outcome(call, trial, {})
            assert outcome(call, trial, {}) == usual_outcomes[key], "a result that varies by itself shows nothing"
        changed = outcome(call, trial, {name: trial.value})
        assert changed[0][0] == trial.exit_code, changed[0]
        is_ignored = changed == usual_outcomes[key]  # apart, or pytest would print whole traces
        assert not is_ignored

    return check


def trial_of(caller, name):
    return TRIALS.get((caller, name)) or TRIALS[name]


def arguments_of(caller, trial):
    return ["capture", *{"compare": [f"../slower/{trial.capture}"], "query": [SQL]}.get(caller, [])]


def as_words(option, value):
    if value is True:
        return [option]
    if isinstance(value, dict):
        value = [f"{key}={'on' if each is True else each}" for key, each in value.items()]
    return [word for each in (value if isinstance(value, list) else [value]) for word in (option, each)]


def as_data(result):
    """What a user can read from what a function returned."""
    if isinstance(result, dict):
        return result
    if isinstance(result, swimlane.Capture):
        return result.info(), result.rows.to_csv()
    if isinstance(result, swimlane.Simulation):
        return result.to_dict(), result.predicted.info()
    if isinstance(result, pd.DataFrame):
        return result.to_csv()
    if isinstance(result, Axes):
        return list(result.figure.get_size_inches()), len(result.get_children())
    if hasattr(result, "to_dict"):
        return result.to_dict()
    return result._repr_html_() if hasattr(result, "_repr_html_") else None  # else it is in the files


@pytest.mark.parametrize(("command", "name"), OPTIONS)
def test_an_option_changes_the_result(cli, assert_it_matters, command, name):
    trial = trial_of(command, name)
    spelling = options_of(command)

    def call(given):
        chosen = WRITING_A_TRACE.get(command, {}) | trial.beside | given
        words = [word for key, value in chosen.items() for word in as_words(spelling[key], value)]
        result = cli(command, *arguments_of(command, trial), *words)
        return result.code, re.sub(r"swimlane-\w+", "a temporary folder", result.out), result.err

    assert_it_matters(call, f"swimlane {command}", trial, name)


@pytest.mark.parametrize(("function", "name"), KEYWORDS)
def test_a_keyword_changes_the_result(assert_it_matters, function, name):
    owner, _, method = function.rpartition(".")
    trial = trial_of(method, name)

    def call(given):
        if owner:
            made = getattr(swimlane, MAKERS[owner])(*arguments_of(MAKERS[owner], trial))
            arguments = {"convert": ["t.json"], "export": ["tables"]}.get(method, [])
        else:
            made, arguments = swimlane, arguments_of(method, trial)
        try:
            return 0, as_data(getattr(made, method)(*arguments, **trial.beside | given))
        except swimlane.SwimlaneError as error:
            return 1, str(error)

    assert_it_matters(call, function, trial, name)


@pytest.mark.parametrize("name", options.TraceOptions.__annotations__)
@pytest.mark.usefixtures("effects")
def test_a_batch_draws_again_for_another_option_and_only_then(captures, tmp_path, name):
    given = {name: TRIALS[name].value}
    swimlane.batch(captures / "model", tmp_path)
    first, second = (swimlane.batch(captures / "model", tmp_path, **given).iloc[0] for _ in range(2))
    assert (first["skipped"], second["skipped"]) == (False, True)
    alone = swimlane.convert(captures / "model", tmp_path / "alone.json", **given)
    assert Path(second["trace"]).read_bytes() == alone.path.read_bytes()
