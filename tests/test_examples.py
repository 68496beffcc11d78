import shutil

import pytest
from nbclient import NotebookClient
from nbformat import read

import swimlane
from examples.make_examples import make_examples
from tests.support.captures import EXAMPLES, findings, make, row


def test_the_examples_are_what_their_script_makes(tmp_path):
    make_examples(tmp_path)
    made = {path.relative_to(tmp_path): path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert len(made) == 55
    assert made == {name: (EXAMPLES / name).read_bytes() for name in made}


def test_the_brief_leads_to_the_edit_that_the_loop_makes():
    before, after = EXAMPLES / "loop" / "before", EXAMPLES / "loop" / "after"
    brief = swimlane.analyze(before, pmu=before / "pmu.csv").to_dict(brief=True)
    advice, kernel = brief["advice"][0], brief["kernels_to_tune"][0]
    lines = (before / "ffn.py").read_text().splitlines()
    assert advice["change"] == ["--blocks", "down_proj=24"]
    assert "pl.spmd(DOWN_BLOCKS" in lines[advice["source"][0]["line"] - 1]
    assert set((after / "ffn.py").read_text().splitlines()) - set(lines) == {"DOWN_BLOCKS = 24"}
    assert kernel["source"] == advice["source"]
    assert kernel["sentence"].startswith("down_proj: bound by mte2")


def test_an_edit_in_place_is_no_trouble_to_a_comparison(tmp_path, cli):
    before = shutil.copytree(EXAMPLES / "loop" / "before", tmp_path / "before")
    source = before / "ffn.py"
    source.write_text(source.read_text().replace("pl.spmd(DOWN_BLOCKS", "pl.spmd(24"))
    assert "stale_source" in findings(before)
    assert cli("compare", before, EXAMPLES / "loop" / "after", "--json").json["findings"] == []


def test_the_two_ranks_are_sound_and_aligned():
    assert findings(EXAMPLES / "two_ranks") == {"placed_on_host": ("info", 2), "ranks_aligned": ("info", 1)}


@pytest.mark.parametrize(
    ("name", "shows"),
    [
        ("one_slow_run", ["Open in Perfetto", "Verdict", "image/png"]),
        ("a_sweep", ["24 converted, 0 failed", "Comparison: faster"]),
    ],
)
def test_the_notebooks_run(name, shows):
    notebook = NotebookClient(
        read(EXAMPLES / f"{name}.ipynb", as_version=4), resources={"metadata": {"path": EXAMPLES}}
    ).execute()
    outputs = str([cell.get("outputs") for cell in notebook.cells])
    assert [words for words in shows if words not in outputs] == []


def test_the_notebook_of_one_run_takes_another_capture(tmp_path, monkeypatch):
    rows = [row(0, 0, 0, 100), row(1, 1, 120, 300, kernel=1)]
    own = make(tmp_path, rows, [(0, 1)], names=["load", "store"])
    monkeypatch.chdir(EXAMPLES)
    cells = [cell.source for cell in read("one_slow_run.ipynb", as_version=4).cells if cell.cell_type == "code"]
    *steps, comparison = (source.replace('"loop/before"', repr(str(own))) for source in cells if ".plot" not in source)
    names = {"display": str}
    exec("\n".join(steps), names)
    assert names["busiest"] == "store"
    assert "different programs" in str(eval(comparison, names))
