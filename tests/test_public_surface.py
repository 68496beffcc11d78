"""What programs may rely on. A line of public_surface.txt is never removed or changed; a new one is a promise."""

import inspect
import re
from pathlib import Path
from typing import get_args

import pandas as pd
from typer.main import get_command

import swimlane
import swimlane.compat
from schemas.generate import all_schemas
from swimlane.analysis.schedule.waits import CAUSES
from swimlane.cli.app import build_app
from swimlane.model.catalogue import FindingKind
from swimlane.pipeline import arguments
from swimlane.timeline.options import View
from tests.support.captures import EXAMPLES, read


def signature(function):
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            kind = re.fullmatch(r"Unpack\[(\w+)\]", parameter.annotation)[1]
            yield from (f"keyword {name}" for name in getattr(arguments, kind).__annotations__)
        elif parameter.name != "self":
            place = (
                "keyword"
                if parameter.kind is parameter.KEYWORD_ONLY
                else f"argument {list(inspect.signature(function).parameters).index(parameter.name)}"
            )
            yield f"{place} {parameter.name}" + (
                "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
            )


def python_names():
    for module in (swimlane, swimlane.compat):
        for name in module.__all__:
            value = getattr(module, name)
            classes = [each for each in getattr(value, "__mro__", ()) if each.__module__.startswith("swimlane")]
            members = {f"{name}.{key}": each for own in classes for key, each in vars(own).items() if key[0] != "_"}
            for path, member in ({name: value} | members).items():
                yield f"{module.__name__}.{path}"
                yield from (
                    f"{module.__name__}.{path}: {line}"
                    for line in (signature(member) if inspect.isfunction(member) else ())
                )


def columns(folder):
    capture = swimlane.load(EXAMPLES / "tuned")
    runs = swimlane.batch(capture.path, folder)
    frames = {"batch": runs, "batch_kernels": swimlane.batch_kernels(runs)}
    for result in (capture, swimlane.analyze(capture), swimlane.compare(capture, capture)):
        frames |= {
            f"{type(result).__name__}.{name}": value
            for name, value in inspect.getmembers(result)
            if isinstance(value, pd.DataFrame)
        }
    return [f"column {name}: {column}" for name, frame in frames.items() for column in frame]


def commands():
    for name, command in get_command(build_app()).commands.items():
        yield f"command {name}: {' '.join(each.metavar for each in command.params if each.opts[0][0] != '-')}"
        yield from (f"command {name}: {option}" for each in command.params for option in each.opts if option[0] == "-")
    yield from (f"choice --arrows {mode}" for mode in get_args(arguments.ArrowMode))
    yield from (f"choice --view {view.option}: pid {view.pid}" for view in View)
    yield from (f"wait cause {cause}" for cause in CAUSES)
    yield from (f"finding {kind.code}" for kind in FindingKind)


def json_keys():
    def walk(node, definitions, path, entered):
        if (name := node.get("$ref", "").rpartition("/")[2]) and name not in entered:
            yield from walk(definitions[name], definitions, path, {*entered, name})
        for key, child in node.get("properties", {}).items():
            yield f"{path}.{key}"
            yield from walk(child, definitions, f"{path}.{key}", entered)
        for child in [*node.get("anyOf", []), node.get("items")]:
            yield from walk(child, definitions, path, entered) if child else ()

    for name, schema in all_schemas().items():
        if "-output" in name:
            yield from walk(schema, schema.get("$defs"), f"json {name.partition('-')[0]}", set())


def trace_layout(folder):
    events = read(swimlane.convert(EXAMPLES / "tuned", folder / "t.json", overhead=True).path)["traceEvents"]
    for event in events:
        if event["name"] == "process_name":
            yield f"trace pid {event['pid']}: {event['args']['name']}"
        elif event["ph"] in "XC":
            kind = "argument" if event["ph"] == "X" else f"counter {event['name']}"
            yield from (f"trace pid {event['pid']}: {kind} {key}" for key in event.get("args", ()))


def test_the_public_surface_is_the_pinned_one(tmp_path):
    surface = {*python_names(), *columns(tmp_path), *commands(), *json_keys(), *trace_layout(tmp_path)}
    pinned = set(Path(__file__).with_name("public_surface.txt").read_text().splitlines())
    assert pinned - surface == set(), "this breaks programs"
    assert surface - pinned == set(), "add these to public_surface.txt, or make them private"
