"""What a caller in Python is told: short errors with a remedy, in Python's names."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import swimlane
from swimlane.analysis.simulation.changes.kinds import KINDS, as_options, parse_changes
from swimlane.api.arguments import TAKES
from swimlane.api.simulation import SimulationOptions
from swimlane.pipeline.options import ConvertOptions
from tests.support.captures import make, records_file, row
from tests.support.runtime import Job, Machine, Runtime, chain

FLAG = re.compile(r"(?<![\w-])(--[a-z][a-z-]+|-[ok]\b)")
PACKAGE = Path(swimlane.__file__).parent
# Python has no `graph` and no `open`.
ONLY_FOR_THE_COMMAND = (
    "cli/",
    "reports/graph/",
    "pipeline/graphing",
    "analysis/contents/graph_view",
)


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    jobs = chain(Job("proj", "aic", 4, 200), Job("add", "aiv", 48, 10))
    return swimlane.load(Runtime(jobs, Machine()).capture(tmp_path_factory.mktemp("narrow")))


@pytest.fixture(scope="module")
def results(capture):
    return {"c": capture, "analysis": swimlane.analyze(capture), "simulation": swimlane.simulate(capture)}


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        ("simulate(c, {'k': 0.5})", "as in `scale={'k': 0.5}`"),
        ("simulate(c, analysis.advice[0])", "Give `piece['change']`"),
        ("simulate(c, 'early=[1]')", "such as `blocks={'proj_a': 24}`"),
        ("simulate(c, early=True)", "Give it as early=['norm']"),
        ("simulate(c, blocks=['k'])", "Give it as blocks={"),
        ("compare(c, simulation)", "give `simulation.predicted`"),
        ("compare(c, [c, analysis])", "not an Analysis"),
        ("compare(c)", "Call it as compare(base, new, paired="),
        ("report(analysis)", "Give the capture that was analysed"),
        ("analyze([c, c])", "use `swimlane.batch`"),
        ("analyze(c.rows)", "Give the capture itself"),
        ("analyze(c, layer='1')", "`layer` takes a whole number, not '1'"),
        ("analyze(c, whatif={})", "Did you mean 'what_if'?"),
        ("convert(c, kernel='k')", "Did you mean 'kernels'?"),
        ("convert(c, overhead='no')", "True or False"),
        ("convert(c, from_time=5, to_time=2)", "`to_time=` must be later than `from_time=`"),
        ("batch(c)", "a path, a glob or a list of those, not a Capture"),
        ("batch_kernels(c.rows)", "that `swimlane.batch` returned"),
        ("query('select 1', c)", "`sql` takes a string"),
    ],
)
def test_a_slip_gets_its_remedy(results, call, remedy):
    with pytest.raises(swimlane.SwimlaneError, match=re.escape(remedy)):
        eval(f"swimlane.{call}", {"swimlane": swimlane, **results})


def test_every_argument_of_every_function_refuses_a_stray_object(capture, results, tmp_path):
    holders = [swimlane, *results.values(), swimlane.compare(capture, capture)]
    methods = ("export", "plot", "plot_utilization", "plot_kernels", "open_in_perfetto", "convert")
    needed = {"sql": "select 1", "roots": tmp_path, "folder": tmp_path, "output": tmp_path / "t.json"}
    functions = [getattr(holder, name, None) for holder in holders for name in {*swimlane.__all__, *methods}]
    tried = set()
    for function in filter(inspect.isroutine, functions):
        parameters = inspect.signature(function).parameters
        required = [name for name, each in parameters.items() if each.default is each.empty and name != "options"]
        keywords = {swimlane.convert: ConvertOptions, swimlane.simulate: SimulationOptions}.get(function)
        for name in parameters.keys() - {"options"} | set(keywords.__annotations__ if keywords else ()):
            with pytest.raises(swimlane.SwimlaneError, match=f"`{name}` takes|{name}=<object"):
                function(**{name: object()} | {each: needed.get(each, capture) for each in required if each != name})
            tried.add(name)
    assert TAKES.keys() - tried == {"brief", "filepath", "config_path"}


def test_numpy_values_and_iterators_are_taken(capture, tmp_path):
    cores = capture.rows["core_id"].unique()[:2]
    plain = swimlane.convert(capture, tmp_path / "a.json", kernels=["proj"], cores=cores.tolist(), to_time=400)
    given = {"kernels": iter(["proj"]), "cores": cores, "to_time": np.float32(400), "overhead": np.False_}
    assert swimlane.convert(capture, tmp_path / "b.json", **given).slices == plain.slices > 0


def test_a_script_shows_no_frame_from_inside_the_library(tmp_path):
    records_file(make(tmp_path, [row(0, 0, 0, 10)])).write_text("{")
    script = f"import swimlane; swimlane.analyze({str(tmp_path)!r})"
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False).stderr
    assert set(re.findall(r'File ".*?([^/]+)"', error)) - {"arguments.py"} == {"<string>"}
    assert error.splitlines()[-1].startswith("swimlane.SwimlaneError: ")


def spelt_flags(source):
    """Sentences that spell a flag, and options that are made into text before the caller is known."""
    if not re.search(r"Option\(|Subcommand\(| -[-ok]|[\"']--", source):  # parsing all files takes a second
        return
    tree = ast.parse(source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        is_sentence = isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value
        if is_sentence and node not in docstrings and FLAG.search(node.value):
            yield node.value
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            fields = (ast.unparse(node) for node in ast.walk(statement) if isinstance(node, ast.FormattedValue))
            yield from (field for field in fields if "Option(" in field or "Subcommand(" in field)


def test_no_message_that_python_can_reach_spells_a_flag():
    assert len(list(spelt_flags("A = f'{Option(1)}'\ndef f():\n  'Of --json.'\n  return 'Give --rank.'"))) == 2
    files = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    spelt = [
        (name, text)
        for name, path in files.items()
        if not name.startswith(ONLY_FOR_THE_COMMAND)
        for text in spelt_flags(path.read_text(encoding="utf-8"))
    ]
    assert spelt == []


def test_what_python_prints_has_no_flag_where_the_command_has(cli, capture, tmp_path):
    bare = make(tmp_path / "bare", [row(0, 0, 0, 10), row(1, 0, 20, 30)], None, names=None)
    cases = [
        (swimlane.analyze(capture), ["analyze", capture.path]),
        (swimlane.analyze(bare), ["analyze", bare]),
        (swimlane.simulate(capture, cores={"aic": 24}), ["simulate", capture.path, "--cores", "aic=24"]),
    ]
    for result, command in cases:
        assert FLAG.search(cli(*command).out), command
        assert FLAG.findall(str(result) + result._repr_html_()) == []


def test_advice_as_printed_can_be_pasted_into_simulate(capture, results):
    analysis = results["analysis"]
    for piece in analysis.advice:
        printed = str(as_options(piece["change"]))
        assert printed in " ".join(str(analysis).split())
        assert eval(f"swimlane.simulate(capture, {printed})").change_pct == piece["change_pct"]
    assert analysis.advice


def test_each_kind_of_change_reads_the_same_as_a_keyword():
    values = ["a=0.5", "a:b", "b:c", "a", "a,b", "a=4", "it's", "a=off", "a", "b", "c", "aic=2"]
    arguments = [word for kind, value in zip(KINDS, values, strict=True) for word in (kind.option, value)]
    keywords = eval(f"dict({as_options(arguments)})")
    changes = parse_changes((), {kind: keywords[kind.keyword()] for kind in KINDS})
    assert [word for change in changes for word in change.arguments] == arguments
