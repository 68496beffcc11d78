import pytest

from swimlane.reports.html.wording import duration, time_cell, with_code, with_readable_times


@pytest.mark.parametrize(
    ("time_us", "written"),
    [
        (0, "0.00 µs"),
        (0.78, "0.78 µs"),
        (43.06, "43.1 µs"),
        (99.99, "100 µs"),
        (956.98, "957 µs"),
        (999.7, "1.00 ms"),
        (-2650.12, "-2.65 ms"),
        (3_200_000, "3.20 s"),
    ],
)
def test_a_time_is_written_in_its_own_unit(time_us, written):
    assert duration(time_us) == written


@pytest.mark.parametrize(("cell", "written"), [("+2650.00", "+2.65 ms"), ("-4.00", "-4.00 µs"), ("-", "-")])
def test_a_cell_keeps_its_sign(cell, written):
    assert time_cell(cell) == written


def test_only_times_change_in_a_sentence():
    sentence = "k_20 us 3 users ran from 5.00 to 2650.12 us, 1,200 us in all"
    assert with_readable_times(sentence) == "k_20 us 3 users ran from 5.00\xa0µs to 2.65\xa0ms, 1.20\xa0ms in all"


def test_commands_are_set_as_code_and_names_stay_text():
    assert with_code("Try `a <b>`.  --scale <i>=2") == "Try <code>a &lt;b&gt;</code>.  <code>--scale &lt;i&gt;=2</code>"


def test_an_estimate_gains_no_digit():
    assert with_readable_times("about -81 us") == "about -81\xa0µs"
