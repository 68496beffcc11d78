import io

import matplotlib
import pytest

import swimlane
from tests.support.captures import make, row

matplotlib.use("agg")


@pytest.fixture(params=[swimlane.load, swimlane.analyze])
def result(request, tmp_path):
    rows = [row(0, 0, 0, 5), row(1, 1, 0, 2, kernel=1), row(2, 10, 8, 10, kernel=1)]
    return request.param(make(tmp_path, rows, [(0, 2)], names=["$\\broken{$", "_b"]))


def drawn(axes):
    axes.figure.savefig(io.BytesIO())
    matplotlib.pyplot.close(axes.figure)
    return axes


def test_the_lanes_are_as_busy_as_the_cores(result):
    axes = drawn(result.plot())
    assert [label.get_text() for label in axes.get_yticklabels()] == ["Critical path", "AIC_0", "AIC_1", "AIV_10"]
    assert axes.images[0].get_array()[-3:, :, 3].mean(axis=1).tolist() == pytest.approx([0.5, 0.2, 0.2])


def test_utilisation_averages_to_the_busy_share(result):
    assert [curve.get_data().values.mean() for curve in drawn(result.plot_utilization()).patches] == pytest.approx(
        [0.35, 0.2]
    )


def test_kernels_are_ranked_by_busy_time(result):
    assert [bar.get_width() for bar in drawn(result.plot_kernels()).patches] == [5, 4]


def test_a_rank_that_has_finished_does_not_wait(tmp_path):
    for rank, end in enumerate((10, 5)):
        make(tmp_path / f"rank{rank}/d0", [row(0, 0, 0, end)], [])
    opacity = drawn(swimlane.load(tmp_path).plot()).images[0].get_array()[:, :, 3].mean(axis=1)
    assert opacity.tolist() == pytest.approx([1, 0, 1, 0.5, 0, 0.5])
