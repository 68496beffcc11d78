"""A kind of change needs only its class and its place in the list."""

import pytest
from msgspec.structs import replace

import swimlane
from swimlane.analysis.simulation.changes.change import Candidate, Listed
from swimlane.analysis.simulation.changes.edits import edit_at
from swimlane.analysis.simulation.changes.kinds import KINDS
from swimlane.api.simulation import SimulationOptions
from swimlane.cli.commands.simulate import CHANGE_OPTIONS
from swimlane.model.values import Text, Time
from swimlane.pipeline.options import InputOptions
from tests.support.chips import Task, chip_capture

GIVEN = {
    "--scale": ("a=0.5", {"a": 0.5}),
    "--drop-edge": ("a:b", [("a", "b")]),
    "--add-edge": ("b:c", [("b", "c")]),
    "--group": ("c", ["c"]),
    "--fuse": ("a,b", [("a", "b")]),
    "--blocks": ("a=2", {"a": 2}),
    "--balance": ("b", "b"),
    "--sync-start": ("b=on", {"b": True}),
    "--flag": ("a", ["a"]),
    "--early": ("b", ["b"]),
    "--ungroup": ("b", ["b"]),
    "--cores": ("aic=1", {"aic": 1}),
}


@pytest.fixture
def folder(tmp_path):
    tasks = [Task("a", [(0, 0, 40)]), Task("b", [(0, 50, 100), (1, 50, 90)], [0])]
    return chip_capture(tmp_path, [*tasks, Task("c", [(3, 0, 5)]), Task("c", [(4, 0, 5)])], clusters=3)


@pytest.mark.parametrize("kind", KINDS)
def test_the_option_the_keyword_and_what_if_make_the_same_change(cli, folder, kind):
    text, value = GIVEN[kind.option]
    printed = cli("simulate", folder, kind.option, text, "--json").json
    assert printed == swimlane.simulate(folder, **{kind.keyword(): value}).to_dict()
    assert printed["change"] == [kind.option, text]
    what_if = cli("analyze", folder, "--what-if", f"{kind.option} {text}", "--json").json["what_if"]
    assert (what_if["change"], what_if["range_pct"]) == (printed["change"], printed["range_pct"])


def test_each_kind_has_a_typed_keyword():
    assert {kind.keyword() for kind in KINDS} == SimulationOptions.__optional_keys__ - InputOptions.__optional_keys__


class Quarter(Listed):
    option = "--quarter-of"
    advice_kind = "quarter"

    def apply(self, program, launch, unknowns):
        return replace(program, rows=replace(program.rows, duration=program.rows.duration // 4))

    @classmethod
    def candidates(cls, chains):
        yield Candidate(
            change=cls(["a"]),
            against="work",
            families=["a"],
            action=Text("quarter {}", "a"),
            evidence=Text("It takes {}.", Time(40)),
            edit=edit_at(chains.launch, ["a"], "shorten {}"),
            promise=30_000,
        )


@pytest.fixture
def new_kind(monkeypatch):
    monkeypatch.setitem(CHANGE_OPTIONS, Quarter.option, ("K", "Every row takes a quarter of its time."))
    KINDS.append(Quarter)
    yield
    KINDS.remove(Quarter)


@pytest.mark.usefixtures("new_kind")
def test_a_new_kind_is_an_option_a_keyword_and_advice(cli, folder):
    printed = cli("simulate", folder, "--quarter-of", "a", "--json").json
    assert printed["makespan_us"] == swimlane.simulate(folder, quarter_of="a").makespan_us < 40
    advice = swimlane.analyze(folder).advice[0]
    assert (advice["kind"], advice["edit"], advice["source"]) == ("quarter", "shorten the scope of a", [])
    assert "First try to quarter a" in cli("analyze", folder).out
