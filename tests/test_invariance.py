"""The whole answer is the same however a run is written down: on random programs, and on the hardware captures."""

import json
import random
import re
import shutil

import pytest

import swimlane
from examples.synthetic.files import write_capture
from examples.synthetic.program import Job, chain
from examples.synthetic.runtime import Machine, run_program
from tests.support.captures import SHARED, edit, records_file
from tests.support.random_programs import random_case

ON_HARDWARE = sorted([*SHARED.glob("captures/*hardware*"), *SHARED.glob("runs/qwen3-attn24")])
NEW_NAME = re.compile(r"zz[a-z]{4}zz")


def random_program(folder, seed):
    folder = random_case(seed).program.run(seed).capture(folder, level=1 + seed % 4)
    return in_three_rings(folder, random.Random(seed))


def four_layers(folder):
    kernels = [("norm", "aiv"), ("project", "aic"), ("attend", "mix"), ("merge", "aiv")]
    jobs = chain(*(Job(kernel, shape, 2, 20) for _ in range(4) for kernel, shape in kernels))
    return in_three_rings(write_capture(run_program(jobs, Machine()), folder, form="r6", level=2), random.Random(0))


def in_three_rings(folder, chance):
    """The program's scopes nest, so that its ids alone no longer give the order of submission."""
    ring, ids = 1, {}

    def renumber(record, *keys):
        for key in keys:
            record[key] = type(record[key])(ids.get(int(record[key]), record[key]))

    def in_graph(graph):
        nonlocal ring
        for task in graph["tasks"]:
            ring = chance.choice([1, 2, 3]) if chance.random() < 0.3 else ring
            ids[int(task["task_id"])] = ring << 32 | len(ids)
            renumber(task, "task_id")
        for edge in graph["edges"]:
            renumber(edge, "pred", "succ")

    def in_records(records):
        for row in records["aicore_tasks"]:
            renumber(row, 1)
        for record in objects_in(records):
            if record.get("task_id") is not None:
                renumber(record, "task_id")

    edit(folder / "deps.json", in_graph)
    edit(records_file(folder), in_records)
    return folder


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from objects_in(each)


def scheduler_rows(records):
    return records.get("aicpu_tasks") or records.get("scheduler_tasks", {}).get("records", [])


def shuffled(folder, chance):
    def in_records(records):
        threads = [*records.get("aicpu_scheduler_phases", []), *records.get("aicpu_orchestrator_phases", [])]
        for rows in (records["aicore_tasks"], scheduler_rows(records), *threads):
            chance.shuffle(rows)
        for stream in records.get("scheduler_records", {}).get("streams", []):
            order = chance.sample(range(len(stream["records"])), len(stream["records"]))
            stream["records"] = [stream["records"][at] for at in order]
            place = {was: now for now, was in enumerate(order)}
            for metric in stream.get("metrics", []):
                metric["record_index"] = place[metric["record_index"]]

    def in_graph(graph):
        for key in ("tasks", "edges", "tensors"):
            chance.shuffle(graph.get(key, []))

    edit(records_file(folder), in_records)
    edit(folder / "deps.json", in_graph)
    return folder


def shifted(folder, chance):
    ticks = chance.randrange(2**50)

    def shift(records):
        stamps = [(row, at) for row in records["aicore_tasks"] for at in (3, 4)]
        stamps += [(row, at) for row in scheduler_rows(records) for at in (2, 3)]
        stamps += [(record, key) for record in objects_in(records) for key in record if key.endswith("_cycles")]
        for record, key in stamps:
            record[key] += ticks * bool(record[key])  # 0 was never written

    edit(records_file(folder), shift)
    return folder


def renamed(folder, chance):
    """The names sort in another order. Their endings stay, since those make families."""

    def rename(name_map):
        names = name_map["callable_id_to_name"]
        prefixes = {name[0]: "".join(chance.choices("abcdefgh", k=4)) for name in names.values() if name}
        names.update({func_id: f"zz{prefixes[name[0]]}zz{name}" for func_id, name in names.items() if name})

    edit(next(folder.glob("name_map*.json")), rename)
    return folder


def through_a_trace(folder, chance):
    return swimlane.convert(folder, folder / "trace.json", arrows=chance.choice(["all", "none"])).path


def answer(capture):
    figures = swimlane.analyze(capture).to_dict()
    figures["findings"] = [finding for finding in figures["findings"] if finding["code"] != "finished_trace"]
    return json.loads(NEW_NAME.sub("", json.dumps(figures)))


def assert_one_answer(folder, tmp_path):
    expected = answer(folder)
    for rewrite in (shuffled, shifted, renamed, through_a_trace):
        copy = shutil.copytree(folder, tmp_path / rewrite.__name__, copy_function=shutil.copyfile)
        copy.chmod(0o700)
        found = answer(rewrite(copy, random.Random(folder.name)))
        assert [key for key in expected if found[key] != expected[key]] == [], rewrite.__name__
    return expected


@pytest.mark.parametrize("seed", range(4))
def test_a_random_program_has_one_answer(tmp_path, seed):
    assert_one_answer(random_program(tmp_path / f"seed{seed}", seed), tmp_path)


def test_layers_do_not_rest_on_the_order_of_the_graphs_list(tmp_path):
    assert assert_one_answer(four_layers(tmp_path / "run"), tmp_path)["layers"]["count"] == 4


@pytest.mark.parametrize("capture", ON_HARDWARE, ids=lambda path: path.name)
def test_a_run_on_hardware_has_one_answer(tmp_path, capture):
    assert_one_answer(capture, tmp_path)
