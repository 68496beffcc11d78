from swimlane.analysis.stretches.outline import layered_by, outline_of
from tests.support.models import DENSE, model, schedule_of, slowed


def test_the_notable_layers_are_the_typical_one_and_then_the_slowest(tmp_path):
    layers = [DENSE] * 10
    layers[3], layers[6] = slowed(DENSE, "attention", 40), slowed(DENSE, "attention", 90)
    model(tmp_path, layers)
    outline = outline_of(schedule_of(tmp_path))
    assert outline.notable_layers == [outline.stages.layer, 6, 3]


def test_a_given_marker_leaves_the_launchs_own_outline_alone(tmp_path):
    model(tmp_path, [DENSE] * 4)
    schedule = schedule_of(tmp_path)
    found = outline_of(schedule)
    assert outline_of(layered_by(schedule, "qkv")).layers.marker == "qkv"
    assert outline_of(schedule) is found
    assert found.layers.marker == "norm"
