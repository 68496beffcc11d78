import json
import pickle
import re
from dataclasses import asdict, make_dataclass
from html import unescape

import pandas as pd
import pytest

import swimlane
from tests.support.captures import HOSTILE_NAME, make, row
from tests.support.runtime import Job, Machine, Runtime, chain


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    jobs = chain(Job("proj", "aic", 4, 200), Job("add", "aiv", 4, 100))
    return swimlane.analyze(Runtime(jobs, Machine()).capture(tmp_path_factory.mktemp("narrow")), what_if={"proj": 0.5})


def cells(result):
    rows = re.findall(r"<tr>(.*?)</tr>", result._repr_html_(), re.DOTALL)
    return [[unescape(re.sub("<.*?>", "", cell)) for cell in re.findall("(?s)<td.*?</td>", line)] for line in rows]


@pytest.mark.parametrize("name", ["advice", "leverage", "ledger", "bounds", "utilization", "what_if", "verdict"])
def test_a_result_that_shows_as_a_table_is_a_plain_list_or_dictionary_to_a_program(analysis, name):
    result, plain = getattr(analysis, name), analysis.to_dict()[name]
    assert isinstance(result, type(plain))
    assert result == plain == json.loads(json.dumps(result)) == pickle.loads(pickle.dumps(result))
    assert asdict(make_dataclass("Kept", ["result"])(result)) == {"result": plain}
    assert "swimlane" in result._repr_html_()


def test_tables_show_what_the_result_holds(analysis):
    advice = analysis.advice
    header, *rows = cells(advice)
    assert [line[header.index("change_pct")] for line in rows] == [f"{each['change_pct']:.2f}" for each in advice]
    assert rows[0][header.index("assumption")] == advice[0]["assumption"]
    assert cells(advice[:1]) == [header, rows[0]]
    assert [key for key, _ in cells(advice[0])] == list(advice[0])
    assert cells(analysis.ledger)[0] == ["work_us", f"{analysis.ledger['work_us']:.2f}"]
    assert pd.DataFrame(analysis.leverage)["kernel"].tolist() == [line[0] for line in cells(analysis.leverage)[1:]]


def test_a_name_stays_text(tmp_path):
    leverage = swimlane.analyze(
        make(tmp_path, [row(0, 0, 0, 100), row(1, 0, 101, 200)], [(0, 1)], names=[HOSTILE_NAME])
    ).leverage
    assert "<img" not in leverage._repr_html_()
    assert cells(leverage)[1][0].startswith("</script><img")
