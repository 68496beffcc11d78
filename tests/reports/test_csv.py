import csv
import io

import pytest

import swimlane
from swimlane.reports.text import as_csv
from tests.support.captures import make, row
from tests.support.programs import trace_processor


def cells(text):
    return [cell for line in csv.reader(io.StringIO(text, newline="")) for cell in line]


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("\n=1+1", r"\n=1+1"),
        ("a\r\n=1+1", r"a\r\n=1+1"),
        ("\t=1+1", r"\t=1+1"),
        ("\u2028\ufeff=1+1", r"\u2028\ufeff=1+1"),
        ("\0\x1b[2J\x9b", r"\x00\x1b[2J\x9b"),
        (" =1\n", r"' =1\n"),
        *((f"{start}1", f"'{start}1") for start in "=+-@"),
        ('\u77e9\u9635, "a-b"', '\u77e9\u9635, "a-b"'),
        (-1.5, "-1.5"),
    ],
)
def test_text_stays_text_in_the_header_and_the_rows(given, written):
    assert cells(as_csv([given], [[given]]).decode()) == [written, written]


def test_every_csv_spells_out_the_control_characters_of_a_kernel_name(cli, tmp_path):
    capture = make(tmp_path / "run", [row(0, 0, 0, 1)], [], names=["\n=1+1\x1b[2J"])
    swimlane.batch(capture, tmp_path / "batch")
    swimlane.load(capture).export(tmp_path / "tables", format="csv")
    queried = cli("query", capture, "select name from slice", "--csv", "--perfetto-shell", trace_processor()).out
    exported = "".join(path.read_text("utf-8") for path in (tmp_path / "tables").glob("*.csv"))
    for text in ((tmp_path / "batch" / "kernels.csv").read_text("utf-8"), exported, queried):
        assert r"\n=1+1\x1b[2J" in text
        assert all(cell.isprintable() for cell in cells(text))
