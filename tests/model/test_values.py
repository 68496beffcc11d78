import pytest

from swimlane.model.values import PercentChange, Time


@pytest.mark.parametrize(
    ("value", "text"),
    [(PercentChange(-0.04), "+0.0%"), (PercentChange(-0.06), "-0.1%"), (Time(-0.001, signed=True), "+0.00 us")],
)
def test_what_rounds_to_nothing_has_no_minus(value, text):
    assert str(value) == text
