"""Colours in a protobuf trace.

The UI takes no colour, but derives one from a slice's correlation id. So ids are chosen by the colour that they will
get: waits are pale red, and work is darker and of another hue. A UI that derives its colours in another way still
shows equal texts alike.
"""

from functools import lru_cache
from itertools import count
from zlib import crc32

_WAIT = "wait"  # the colour text of waits
_WAIT_ID = 99727  # hue 11, which is red, and lightness 79; the UI's go from 40 to 79
_HUES_OF_WORK = range(45, 330)
_LIGHTEST_OF_WORK = 66
_IDS = 1 << 21  # three bytes on the wire


@lru_cache(4096)
def colour_id(text: str) -> int:
    if text == _WAIT:
        return _WAIT_ID
    ids = (each % _IDS for each in count(crc32(text.encode())))
    return next(each for each in ids if _looks_like_work(each))


def _looks_like_work(correlation_id: int) -> bool:
    """By the hue and lightness, in HSLuv, of `getColorForSlice` in Perfetto v52."""
    name = f"tp:#{correlation_id}"
    return _ui_hash(name) % 360 in _HUES_OF_WORK and 40 + _ui_hash(name + "x") % 40 <= _LIGHTEST_OF_WORK


def _ui_hash(text: str) -> int:
    """FNV-1a as JavaScript computes it: the product is rounded to a double, and then cut to 32 signed bits."""
    state = 0x011C9DC5
    for byte in text.encode():
        state = (int(float(state ^ byte) * 16777619) + 2**31) % 2**32 - 2**31
    return abs(state)
