import copy

import pytest
from jsonschema import Draft202012Validator

import swimlane
from schemas.generate import all_schemas
from tests.support.captures import EXAMPLES, ROOT, copy_example, every_capture, findings, read, records_file, save


def schema(name):
    return read(ROOT / "schemas" / f"{name}.schema.json")


def validator(name):
    return Draft202012Validator(schema(name))


def form_of(records):
    return "records-cycles" if "aicore_tasks" in records else "records-microseconds"


def first_few(value):
    """Long lists of like objects are cut, since the validator is slow."""
    if isinstance(value, list):
        return [first_few(item) for item in value[:200]]
    return {key: first_few(item) for key, item in value.items()} if isinstance(value, dict) else value


def test_the_files_are_what_the_code_generates():
    """After changing a type that is read or printed, run `python -m schemas.generate`."""
    assert {path.name: read(path) for path in (ROOT / "schemas").glob("*.json")} == all_schemas()
    for content in all_schemas().values():
        Draft202012Validator.check_schema(content)


@every_capture
def test_captures_and_what_is_printed_about_them_fit(cli, capture):
    records = read(records_file(capture))
    assert (
        records.keys()
        <= next(
            each
            for name, each in schema(form_of(records))["$defs"].items()
            if name.endswith("Records") and "Scheduler" not in name
        )["properties"].keys()
    )
    validator(form_of(records)).validate(first_few(records))
    for name, pattern in (("deps", "deps.json"), ("name-map", "name_map*.json")):
        for path in capture.glob(pattern):
            validator(name).validate(first_few(read(path)))
    for command in ("info", "validate", "analyze"):
        validator(f"{command}-output").validate(first_few(cli(command, capture, "--json").json))


def test_optional_parts_of_the_output_fit(cli):
    validator("analyze-output").validate(
        cli("analyze", EXAMPLES / "tuned", "--json", "--task", "r1t5", "--what-if", "rope=2").json
    )
    validator("compare-output").validate(cli("compare", EXAMPLES, EXAMPLES, "--json").json)


@pytest.mark.parametrize(
    ("example", "place"),
    [
        ("level4", ["tasks", 0]),
        ("level4", ["aicpu_scheduler_phases", 0, 0]),
        ("tuned", ["metadata"]),
        ("tuned", ["scheduler_records", "streams", 0, "records", 0]),
    ],
)
def test_schema_and_loader_agree_on_what_is_required_and_on_types(tmp_path, example, place):
    path = records_file(copy_example(example, tmp_path / "run"))
    original = read(path)

    def at_place(records):
        for key in place:
            records = records[key]
        return records

    def loads(records):
        try:
            return bool(swimlane.load(save(path, records)))
        except swimlane.SwimlaneError:
            return False

    for key in at_place(original):
        for change in (dict.pop, lambda record, name: record.update({name: {"wrong": "type"}})):
            change(at_place(changed := copy.deepcopy(original)), key)
            assert validator(form_of(original)).is_valid(changed) == loads(changed), key


@pytest.mark.parametrize(("example", "root"), [("level4", "MicrosecondRecords"), ("tuned", "CycleRecords")])
def test_the_loader_knows_every_block_of_the_schema(tmp_path, example, root):
    path = records_file(copy_example(example, tmp_path / "run"))
    blocks = [key for key in schema(form_of(read(path)))["$defs"][root]["properties"] if not key.endswith("_level")]
    assert findings(save(path, dict.fromkeys(blocks) | read(path))) == {}
