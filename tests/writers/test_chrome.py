import json
from decimal import Decimal

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from swimlane.writers import chrome


@given(
    st.lists(st.tuples(st.text() | st.sampled_from(['",\n  "', '","', "\\"]), st.integers(0, 10**15 - 1)), max_size=20)
)
def test_records_parse_back_with_exact_nanoseconds(pairs):
    texts, ns = [text for text, _ in pairs], np.array([ns for _, ns in pairs], np.int64)
    encoded = chrome.records(len(pairs), b",[", chrome.strings(texts).tolist(), b",", chrome.microseconds(ns), b"]")
    parsed = json.loads(b"[" + encoded[1:] + b"]", parse_float=Decimal)
    assert [(text, micros * 1000) for text, micros in parsed] == pairs


def test_text_is_raw_utf8():
    assert chrome.strings(["\u77e9\u9635"]).tolist() == ['"\u77e9\u9635"'.encode()]
