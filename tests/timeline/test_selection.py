import pytest

import swimlane
from tests.support.captures import EXAMPLES

CAPTURE = EXAMPLES / "level4"


def test_a_window_keeps_whole_slices_at_their_own_times_and_no_dangling_arrow(drawn):
    whole, cut = drawn(CAPTURE), drawn(CAPTURE, from_time="100us", to_time="0.25ms")
    inside = [each for each in whole.slices if each.end > 100_000 and each.start < 250_000]
    assert cut.slices == inside
    assert cut.arrows == [arrow for arrow in whole.arrows if set(arrow) <= set(inside)]
    busy = cut.counters["Worker View", "busy_cores AIV"]
    assert busy[0] == (
        100_000,
        [value for at, value in whole.counters["Worker View", "busy_cores AIV"] if at <= 100_000][-1],
    )
    closed_at, last_value = busy[-1]
    assert closed_at <= 250_000
    assert last_value == 0


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"kernels": "attention"}, lambda each: each.name.startswith("attention_")),
        ({"kernels": ["rope", "*_norm"]}, lambda each: each.args["kernel"] in ("rope", "rms_norm", "residual_norm")),
        ({"cores": "aic"}, lambda each: each.lane.startswith("AIC")),
        ({"cores": [0, "aiv_7", "10-11"]}, lambda each: each.lane in ("AIC_0", "AIV_7", "AIV_10", "AIV_11")),
    ],
)
def test_kernels_and_cores_select_rows(drawn, options, wanted):
    whole, cut = drawn(CAPTURE), drawn(CAPTURE, **options)
    for view in ("Worker View", "Scheduler View"):
        assert cut.group(view)
        assert cut.group(view) == list(filter(wanted, whole.on_cores(view)))
    assert set(cut.arrows) < set(whole.arrows)


def test_views_select_groups(drawn):
    trace = drawn(CAPTURE, views="worker,critical")
    assert {each.group for each in trace.slices} | {group for group, _ in trace.counters} == {
        "Worker View",
        "Critical Path",
    }


def test_the_summary_accounts_for_what_was_left_out(tmp_path, cli):
    whole, cut = (
        swimlane.convert(CAPTURE, tmp_path / "t.json", **options) for options in ({}, {"to_time": 100, "cores": "aic"})
    )
    assert cut.slices + cut.slices_left_out == whole.slices
    assert cut.arrows + cut.arrows_left_out == whole.arrows
    printed = cli("convert", CAPTURE, "-o", "t.json", "--to", "100us", "--core", "aic").out
    assert f"left out {cut.slices_left_out:,} slices and {cut.arrows_left_out:,} arrows" in printed


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--from", "250"], 2, "unit"),
        (["--from", "2ms", "--to", "1ms"], 2, "later than"),
        (["--view", "cores"], 2, "worker"),
        (["--from", "5s"], 1, "Nothing is left"),
        (["--kernel", "gate_prj"], 1, "gate_proj"),
        (["--kernel", "rope", "--core", "aic"], 1, "None of the chosen"),
        (["--view", "graphs"], 1, "nothing for these views"),
        (["--core", "99"], 1, "No core '99'"),
    ],
)
def test_a_bad_selection_writes_nothing(cli, tmp_path, arguments, code, words):
    result = cli("convert", CAPTURE, "-o", tmp_path / "t.json", *arguments)
    assert result.code == code
    assert words in result.err
    assert not (tmp_path / "t.json").exists()
