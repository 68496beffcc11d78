"""A kind of change needs only its class and its place in the list."""

import pytest
from msgspec.structs import replace

import swimlane
from swimlane.analysis.simulation.changes.change import Candidate, Listed
from swimlane.analysis.simulation.changes.kinds import KINDS
from swimlane.model.values import Text, Time
from tests.support.chips import Task, chip_capture

GIVEN = {
    "--scale": ("a=0.5", {"a": 0.5}),
    "--drop-edge": ("a:b", [("a", "b")]),
    "--fuse": ("a,b", [("a", "b")]),
    "--blocks": ("a=2", {"a": 2}),
    "--early": ("b", ["b"]),
    "--cores": ("aic=1", {"aic": 1}),
}


@pytest.fixture
def folder(tmp_path):
    return chip_capture(tmp_path, [Task("a", [(0, 0, 40)]), Task("b", [(0, 50, 100), (1, 50, 100)], [0])], clusters=3)


@pytest.mark.parametrize("kind", KINDS)
def test_the_option_and_the_keyword_make_the_same_change(cli, folder, kind):
    text, value = GIVEN[kind.option]
    printed = cli("simulate", folder, kind.option, text, "--json").json
    assert printed == swimlane.simulate(folder, **{kind.keyword(): value}).to_dict()
    assert printed["change"] == [kind.option, text]
    assert printed["change_pct"] != 0


class Quarter(Listed):
    option = "--quarter-of"
    metavar = "K"
    meaning = "Every row takes a quarter of its time."
    advice_kind = "quarter"

    def apply(self, program, launch):
        return replace(program, rows=replace(program.rows, duration=program.rows.duration // 4))

    @classmethod
    def candidates(cls, evidence):
        yield Candidate(
            change=cls(["a"]),
            against="work",
            target="a",
            families=["a"],
            evidence=Text("It takes {}.", Time(40)),
            assumption=Text("At a quarter"),
            promise=30_000,
        )


@pytest.fixture
def new_kind():
    KINDS.append(Quarter)
    yield
    KINDS.remove(Quarter)


@pytest.mark.usefixtures("new_kind")
def test_a_new_kind_is_an_option_a_keyword_and_advice(cli, folder):
    assert cli("simulate", folder, "--quarter-of", "a", "--json").json["makespan_us"] == 32.5
    assert swimlane.simulate(folder, quarter_of="a").makespan_us == 32.5
    assert "It takes 40.00 us. At a quarter: about -68 us (-68%).  --quarter-of a" in cli("analyze", folder).out
