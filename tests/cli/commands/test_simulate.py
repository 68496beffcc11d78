from jsonschema import Draft202012Validator

import swimlane
from schemas.generate import all_schemas
from swimlane.analysis.simulation.changes.kinds import KINDS
from swimlane.cli.commands.simulate import CHANGE_OPTIONS
from tests.support.captures import EXAMPLES, HOSTILE_NAME, copy_example, records_file
from tests.support.chips import Task, chip_capture
from tests.support.traces import read_trace

EXAMPLE = EXAMPLES / "level4"


def test_the_json_is_the_api_s_and_fits_its_schema(cli):
    printed = cli("simulate", EXAMPLE, "--scale", "gate_proj=0.5", "--scale", "up_proj=0.5", "--json").json
    assert printed == swimlane.simulate(EXAMPLE, scale={"gate_proj": 0.5, "up_proj": 0.5}).to_dict()
    Draft202012Validator(all_schemas()["simulate-output.schema.json"]).validate(printed)


def test_the_text_always_shows_how_far_the_model_is(cli):
    error = swimlane.simulate(EXAMPLE).to_dict()["model_error_pct"]
    assert f"({error:+.1f}% from recorded)" in cli("simulate", EXAMPLE).out


def test_the_trace_holds_both_runs(cli, tmp_path, suffix):
    output = tmp_path / f"both.{suffix}"
    assert cli("simulate", EXAMPLE, "--blocks", "rope=2", "-o", output).code == 0
    trace = read_trace(output)
    recorded, predicted = (trace.on_cores(f"{label} Worker View") for label in ("recorded", "predicted (simulated)"))
    assert len(recorded) == len(swimlane.load(EXAMPLE).rows)
    assert sum(each.name.startswith("rope") for each in predicted) == 2


def test_the_trace_never_replaces_the_records(cli, tmp_path):
    records = records_file(copy_example("level4", tmp_path / "run"))
    before = records.read_bytes()
    assert cli("simulate", records, "-o", records).code == 1
    assert records.read_bytes() == before


def test_a_malformed_change_is_bad_usage_and_an_unknown_kernel_bad_input(cli):
    assert cli("simulate", EXAMPLE, "--blocks", "rope").code == 2
    assert cli("simulate", EXAMPLE, "--blocks", "nothing=2").code == 1


def test_advice_about_any_name_can_be_given_back(cli, tmp_path):
    folder = chip_capture(tmp_path / "run", [Task(HOSTILE_NAME, [(0, 0, 100)])])
    advice = cli("analyze", folder, "--json").json["advice"][0]
    assert cli("simulate", folder, *advice["change"], "--json").json["makespan_us"] == 100 - advice["saving_us"]
    assert "\x1b" not in cli("simulate", folder, *advice["change"]).out


def test_each_kind_of_change_is_an_option():
    assert list(CHANGE_OPTIONS) == [kind.option for kind in KINDS]
