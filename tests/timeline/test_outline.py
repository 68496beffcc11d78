import pytest

import swimlane
from tests.support.captures import EXAMPLES
from tests.support.models import DENSE, model, slowed
from tests.support.traces import read_trace


@pytest.fixture
def begins(tmp_path):
    return model(tmp_path, [*[DENSE] * 6, slowed(DENSE, "mlp", 60), DENSE])


def test_layers_are_drawn_with_the_stages_of_the_typical_one_and_the_outlier(tmp_path, begins, drawn):
    trace = drawn(tmp_path)
    layers = sorted(trace.group("Layers"), key=lambda each: each.start)
    assert [each.start / 1000 for each in layers] == begins[:-1]
    assert layers[6].name == "layer 6 (slow)"
    assert layers[6].args["excess_us"] == 120
    assert {each.args["layer"] for each in trace.group("Stages")} == {0, 6}


def test_a_trace_of_one_layer_has_its_kernels_and_its_stages(tmp_path, begins):
    trace = read_trace(swimlane.convert(tmp_path, layer=3).path)
    assert [each.name for each in trace.group("Layers")] == ["layer 3"]
    assert len(trace.on_cores()) == sum(step.tasks for step in DENSE)
    assert min(each.start for each in trace.group("Stages")) == begins[3] * 1000


def test_a_trace_has_the_stages_of_the_analysis(tmp_path):
    trace = read_trace(swimlane.convert(EXAMPLES / "level4", tmp_path).path)
    drawn = sorted((each.start / 1000, each.name) for each in trace.group("Stages"))
    stages = swimlane.analyze(EXAMPLES / "level4").stages
    assert drawn == list(zip(stages["start_us"], "stage: " + stages["name"], strict=True))
    assert trace.group("Layers") == []
