import pytest

import swimlane
from tests.support.models import DENSE, EXPERTS, PROLOGUE, model, slowed


def layers_in(capture, **options):
    return swimlane.analyze(capture, **options).to_dict()["layers"]


@pytest.mark.parametrize("graph", [True, False])
@pytest.mark.parametrize(("kernel", "waves"), [("attention", 1), ("mlp", 2), ("add", 1)])
def test_an_outlier_names_the_kernel_behind_it(tmp_path, kernel, waves, graph):
    layers = [DENSE] * 5 + [EXPERTS] * 7
    layers[3] = slowed(DENSE, kernel, 100)
    model(tmp_path, layers, jitter=0.05, graph=graph)
    [outlier] = layers_in(tmp_path)["outliers"]
    assert (outlier["layer"], outlier["kernel"], outlier["cause"]) == (3, kernel, "kernel")
    assert outlier["excess_us"] == pytest.approx(100 * waves, rel=0.1)


def test_a_stall_is_not_put_down_to_a_slow_kernel(tmp_path):
    model(tmp_path, [DENSE] * 9, stalls={len(PROLOGUE) + 4 * len(DENSE) + 2: 150})
    [outlier] = layers_in(tmp_path)["outliers"]
    assert (outlier["layer"], outlier["kernel"], outlier["cause"]) == (4, "attention", "wait")
    assert outlier["cause_us"] == pytest.approx(150)


def test_the_text_and_the_frame_tell_of_the_outlier_and_the_kinds(tmp_path):
    model(tmp_path, [DENSE, slowed(DENSE, "attention", 80), DENSE, *[EXPERTS] * 5])
    analysis = swimlane.analyze(tmp_path)
    text = " ".join(str(analysis).split())
    assert "Layer 1 80.00 us too long: attention runs 80.00 us longer than usual" in text
    assert "Kind 0 5 layers (3-7)" in text
    assert analysis.layers["excess_us"].dropna().to_dict() == {1: 80}


def test_a_kernels_wall_time_is_that_within_a_layer(tmp_path):
    model(tmp_path, [DENSE] * 5)
    wall = swimlane.analyze(tmp_path).kernels.set_index("kernel")["wall_us"]
    assert wall[["attention", "mlp", "head"]].tolist() == [50, 82, 90]


def test_marking_the_layers_leaves_a_loaded_capture_as_it_was(tmp_path):
    model(tmp_path, [DENSE] * 4)
    capture = swimlane.load(tmp_path)
    assert layers_in(capture, layer_by="attention")["marker"] == "attention"
    assert layers_in(capture)["marker"] == "norm"
