"""Captures for tests: the examples, the real ones if they are beside the repository, and small ones made to order."""

import json
import shutil
from pathlib import Path

import pytest

import swimlane

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared"
HARDWARE = SHARED / "captures" / "r4-qwen3-decode-hardware"
EXAMPLE_CAPTURES = [EXAMPLES / name for name in ("level1", "level2", "level3", "level4", "tuned")]
REAL_CAPTURES = sorted(SHARED.glob("captures/r[1-6]-*"))
HOSTILE_NAME = '</script><img src=x onerror=alert(1)>","\\\x1b[31m\n=\u77e9\u9635'

needs_real_captures = pytest.mark.skipif(not REAL_CAPTURES, reason="the real captures are not beside the repository")
every_capture = pytest.mark.parametrize("capture", EXAMPLE_CAPTURES + REAL_CAPTURES, ids=lambda path: path.name)


def row(task, core, start, end, dispatch=0, finish=0, *, kernel=0, **extra):
    """A row of the microsecond form. Cores 0 to 9 are AIC."""
    times = {"start_time_us": start, "end_time_us": end, "dispatch_time_us": dispatch, "finish_time_us": finish}
    return {
        "task_id": task,
        "func_id": kernel,
        "core_id": core,
        "core_type": "aic" if core < 10 else "aiv",
        **times,
        **extra,
    }


def phase(kind, start, end, **extra):
    return {"phase": kind, "start_time_us": start, "end_time_us": end, **extra}


def listed(task, aic=-1, aiv0=-1, aiv1=-1, **extra):
    return {"task_id": str(task), "kernel_ids": [aic, aiv0, aiv1], **extra}


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return path


def _with_companions(folder, edges, tasks, names):
    if edges is not None:
        save(
            folder / "deps.json",
            {
                "tasks": tasks or [],
                "edges": [{"pred": str(pred), "succ": str(succ), "source": "explicit"} for pred, succ in edges],
            },
        )
    if names:
        save(folder / "name_map.json", {"callable_id_to_name": dict(enumerate(names))})
    return folder


def make(folder, rows, edges=None, *, level=None, tasks=None, names=None, **blocks):
    level = level or (2 if any(each["finish_time_us"] for each in rows) else 1)
    save(folder / "l2_perf_records.json", {"l2_perf_level": level, "tasks": rows, **blocks})
    return _with_companions(folder, edges, tasks, names)


def make_raw(folder, core_rows, edges=None, *, level=1, tasks=None, names=None, metadata=None, **blocks):
    """The raw-cycle form at 1 MHz, so that a tick is a microsecond. Core 0 is AIC, cores 1 and 2 are AIV."""
    metadata = {"clock_freq_hz": 10**6, "core_types": ["aic", "aiv", "aiv"], **(metadata or {})}
    save(
        folder / "chip_swimlane_records.json",
        {"chip_swimlane_level": level, "metadata": metadata, "aicore_tasks": core_rows, **blocks},
    )
    return _with_companions(folder, edges, tasks, names)


def copy_example(name, folder):
    return Path(shutil.copytree(EXAMPLES / name, folder, ignore=shutil.ignore_patterns("merged_swimlane*", "*.html")))


def records_file(folder):
    return next(folder.glob("*_records.json"))


def read(path):
    return json.loads(path.read_bytes())


def edit(path, change):
    content = read(path)
    change(content)
    save(path, content)


def findings(capture, **options):
    """Each finding's code, with its severity and count."""
    return {each.code: (each.severity, each.count) for each in swimlane.load(capture, **options).findings}


def troubles(capture):
    return {code: found for code, found in findings(capture).items() if found[0] != "info"}


def pairs(capture, **options):
    edges = swimlane.load(capture, **options).edges
    return sorted(zip(edges["pred"].tolist(), edges["succ"].tolist(), strict=True))
