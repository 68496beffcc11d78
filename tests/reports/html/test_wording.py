import pytest

from swimlane.model.values import TIMES_IN_US, Code, Command, Text, Time
from swimlane.reports.html.wording import cell_html, duration, sentence_html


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


@pytest.mark.parametrize(("time_us", "written"), [(2650, "+2.65 ms"), (-4, "-4.00 µs"), (0, "+0.00 µs"), (None, "-")])
def test_a_cell_keeps_its_sign(time_us, written):
    assert cell_html(Time(time_us, signed=True)) == written


def test_only_times_change_in_a_sentence():
    sentence = Text("{} ran from {} to {}{}", "spin 20 us", Time(5, bare=True), Time(2650.12), TIMES_IN_US)
    assert str(sentence) == "spin 20 us ran from 5.00 to 2650.12 us (times in us)"
    assert sentence_html(sentence) == "spin 20 us ran from 5.00\xa0µs to 2.65\xa0ms"


def test_commands_are_set_as_code_and_names_stay_text():
    sentence = Text("Try {} on {}.  {}", Code("a <b>"), "`<k>`", Command(["--scale", "<i>=2"]))
    assert sentence_html(sentence) == (
        "Try <code>a &lt;b&gt;</code> on `&lt;k&gt;`.  <code>--scale &#39;&lt;i&gt;=2&#39;</code>"
    )


def test_an_estimate_gains_no_digit():
    assert sentence_html(Text("about {}", Time(-81.3, decimals=0))) == "about -81\xa0µs"


def test_a_long_sentence_is_cut_however_many_parts_it_has():
    assert sentence_html(Text("{}{}{}", "aaaa", "<<<<<<<<", "cccc"), room=10) == "aaaa&lt;&lt;&lt;..."
