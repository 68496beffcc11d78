"""Files as people keep them give the same trace, byte for byte, as clean ones."""

import gzip
import json

import pytest

import swimlane
from tests.support.captures import copy_example, edit, findings, make, make_raw, read, records_file, row


def mapped(value, change, key=""):
    if isinstance(value, dict):
        return {name: mapped(item, change, name) for name, item in value.items()}
    return [mapped(item, change, key) for item in value] if isinstance(value, list) else change(key, value)


def resorted(content):
    for key in {"tasks", "edges", "aicore_tasks"} & content.keys():
        content[key].reverse()
    for thread in content.get("aicpu_scheduler_phases", []):
        thread.reverse()
    return json.dumps(content, sort_keys=True, indent=2).encode()


def respelled(change):
    return lambda content: json.dumps(mapped(content, change)).encode()


def text(content):
    return json.dumps(content, indent=1, ensure_ascii=False)


SAVINGS = {
    "bom": lambda content: text(content).encode("utf-8-sig"),
    "powershell": lambda content: text(content).replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda content: text(content).encode("utf-16-be"),
    "gzip": lambda content: gzip.compress(text(content).encode()),
    "jq": resorted,
    "string-ids": respelled(
        lambda key, value: str(value) if key in ("task_id", "aicore_tasks") and value is not None else value
    ),
    "number-ids": respelled(lambda key, value: int(value) if key in ("task_id", "pred", "succ") and value else value),
    "floats": respelled(lambda key, value: float(value) if type(value) is int else value),
    "capitals": respelled(lambda key, value: value.upper() if key in ("core_type", "core_types") else value),
}


@pytest.mark.parametrize("example", ["level4", "tuned"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_the_trace_is_the_same(tmp_path, example, saving):
    folder = copy_example(example, tmp_path / "\u6211\u7684 runs [1]")
    edit(folder / "name_map.json", lambda names: names["callable_id_to_name"].update({"0": "\u5f52\u4e00\u5316"}))
    clean = swimlane.convert(folder, tmp_path / "clean.json").path.read_bytes()
    for path in folder.iterdir():
        path.write_bytes(SAVINGS[saving](read(path)))
    assert swimlane.convert(folder, tmp_path / "saved.json").path.read_bytes() == clean
    assert findings(folder) == {}


def test_any_name_and_gzipped_companions_are_found(tmp_path):
    folder = copy_example("level4", tmp_path / "run")
    clean = swimlane.convert(folder).path.read_bytes()
    records_file(folder).rename(folder / "baseline (1).json")
    for name in ("deps.json", "name_map.json"):
        (folder / f"{name}.gz").write_bytes(gzip.compress((folder / name).read_bytes()))
        (folder / name).unlink()
    assert swimlane.convert(folder).path.read_bytes() == clean


def test_signed_ids_wrap_around(tmp_path):
    capture = swimlane.load(make(tmp_path, [row(-5, 0, 0, 1), row(1, 0, 1, 2)], [(2**64 - 5, 1)]))
    assert capture.tasks[["task_id", "rows", "fan_out"]].to_dict("list") == {
        "task_id": [1, 2**64 - 5],
        "rows": [1, 1],
        "fan_out": [0, 1],
    }


@pytest.mark.parametrize("rounded", [float, lambda number: int(f"{float(number):.16e}".replace(".", "")[:16] + "000")])
def test_ids_rounded_through_floats_are_reported(tmp_path, rounded):
    ids = [2**62 + (3 << 32) + local for local in (1, 2, 3)]
    assert "rounded_values" not in findings(
        make_raw(tmp_path, [[0, task, at, at + 1, at + 2] for at, task in enumerate(ids)])
    )
    folder = make_raw(tmp_path, [[0, rounded(task), at, at + 1, at + 2] for at, task in enumerate(ids)])
    assert findings(folder)["rounded_values"][0] == "warning"
