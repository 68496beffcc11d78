"""Write the JSON Schemas from the types that read and print the files. From the root: python -m schemas.generate"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from swimlane.analysis.contents.inventory import Inventory
from swimlane.batches.page import BatchDocument
from swimlane.cli.conversion import Conversion
from swimlane.loaders.decoding.fields import NaturalOrNone, Uint64
from swimlane.loaders.graph.deps import DepsEdge, DepsTask
from swimlane.loaders.records import cycle_phases as cycles
from swimlane.loaders.records import microseconds
from swimlane.loaders.records.cycle_rows import SchedulerTasks
from swimlane.loaders.records.metadata import Metadata
from swimlane.model.findings import Validation
from swimlane.reports.comparison.document import BenchmarkDocument, ComparisonDocument
from swimlane.reports.graph.document import GraphDocument
from swimlane.reports.verdict.brief import Brief
from swimlane.reports.verdict.document import document_type
from swimlane.reports.verdict.prediction import PredictionJson

Schema: TypeAlias = dict[str, Any]

_LEVEL = Literal[1, 2, 3, 4]
_UINT64 = {
    "description": "An unsigned 64-bit integer. A negative one wraps around, and all ones means none.",
    "type": ["integer", "string"],
    "pattern": "^-?[0-9]+$",
}


def _file(name: str, required: dict[str, Any], optional: dict[str, Any]) -> Any:
    return msgspec.defstruct(name, [*required.items(), *((key, shape, None) for key, shape in optional.items())])


INPUTS = {
    "records-microseconds": (
        "A records file of generation R1, R2 (l2_perf_level) or R3 (l2_swimlane_level).",
        _file(
            "MicrosecondRecords",
            {"tasks": list[microseconds.Row]},
            {
                "version": Any,
                "l2_perf_level": _LEVEL,
                "l2_swimlane_level": _LEVEL,
                "aicpu_scheduler_phases": list[list[microseconds.SchedulerPhase]],
                "aicpu_orchestrator_phases": list[list[microseconds.OrchestratorStep] | microseconds.OrchestratorStep],
                "aicpu_orchestrator": microseconds.OrchestratorTotals,
                "core_to_thread": list[NaturalOrNone],
            },
        ),
    ),
    "records-cycles": (
        "A records file of generation R4 (l2_swimlane_level), R5 or R6 (chip_swimlane_level).",
        _file(
            "CycleRecords",
            {"metadata": Metadata, "aicore_tasks": list[Annotated[list[Uint64], msgspec.Meta(min_length=5)]]},
            {
                "l2_swimlane_level": _LEVEL,
                "chip_swimlane_level": _LEVEL,
                "aicpu_tasks": list[Annotated[list[Uint64], msgspec.Meta(min_length=4)]],
                "scheduler_tasks": SchedulerTasks,
                "aicpu_scheduler_phases": list[list[cycles.CyclePhase]],
                "scheduler_records": cycles.SchedulerRecords,
                "aicpu_orchestrator_phases": list[list[cycles.CycleSubmit]],
                "host_orchestrator_phases": list[list[cycles.HostSubmit]],
                "host_device_uploads": list[cycles.HostUpload],
                "aicpu_lifecycle_records": list[dict[str, Any]],
            },
        ),
    ),
    "deps": (
        "A deps.json of generation D1 to D4. Only what decides edges and kernels is described.",
        _file(
            "Deps",
            {"edges": list[DepsEdge | tuple[Uint64, Uint64]]},
            {
                "version": Any,
                "tasks": list[DepsTask],
                "tensors": list[dict[str, Any]],
                "runtime": str,
                "incomplete": str | bool,
            },
        ),
    ),
    "name-map": (
        "A name_map*.json.",
        _file(
            "NameMap", {}, {"level": int, "orchestrator_name": str | None, "callable_id_to_name": dict[str, str | None]}
        ),
    ),
}
OUTPUTS = {
    "info": Inventory,
    "validate": Validation,
    "analyze": document_type(),
    "analyze --brief": Brief,
    "convert": Conversion,
    "graph": GraphDocument,
    "batch": BatchDocument,
    "simulate": PredictionJson,
    "compare": ComparisonDocument | BenchmarkDocument,
    "query": list[dict[str, int | float | str | None]],
}


def all_schemas() -> dict[str, Schema]:
    described = INPUTS | {
        f"{command.replace(' --', '-')}-output": (
            f"What `swimlane {command} --json` prints.",
            shape,
        )
        for command, shape in OUTPUTS.items()
    }
    return {
        f"{name}.schema.json": {"$schema": "https://json-schema.org/draft/2020-12/schema", "description": description}
        | _adapted(msgspec.json.schema(shape), is_input=name in INPUTS)
        for name, (description, shape) in described.items()
    }


def _adapted(node: Any, *, is_input: bool) -> Any:
    """Drop what only concerns the Python types, and say what the loaders accept for a 64-bit integer."""
    if isinstance(node, list):
        return [_adapted(item, is_input=is_input) for item in node]
    if not isinstance(node, dict):
        return node
    schema = {key: _adapted(value, is_input=is_input) for key, value in node.items() if key != "default"}
    if schema.get("additionalProperties") is False:
        del schema["additionalProperties"]
    if "properties" in schema and not is_input:
        schema["required"] = list(schema["properties"])
    # The order of choices and the indentation of descriptions vary with the version of msgspec.
    if "anyOf" in schema:
        schema["anyOf"].sort(key=lambda choice: json.dumps(choice, sort_keys=True))
    if isinstance(schema.get("description"), str):
        schema["description"] = " ".join(schema["description"].split())
    choices, numbers = schema.get("anyOf", []), [{"type": "integer"}, {"type": "number"}]
    if is_input and all(number in choices for number in numbers):
        others = [choice for choice in choices if choice not in numbers]
        return {"anyOf": [_UINT64, *others]} if others else _UINT64
    return schema


if __name__ == "__main__":
    for file_name, content in all_schemas().items():
        Path(__file__).with_name(file_name).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
