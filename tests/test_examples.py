import pytest
from nbclient import NotebookClient
from nbformat import read

from examples.make_examples import make_examples
from tests.support.captures import EXAMPLES, findings


def test_the_examples_are_what_their_script_makes(tmp_path):
    make_examples(tmp_path)
    made = {path.relative_to(tmp_path): path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert len(made) == 25
    assert made == {name: (EXAMPLES / name).read_bytes() for name in made}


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
