import gzip
import tracemalloc

import pytest

import swimlane
from swimlane.loaders.decoding.files import SizeLimit, read_bytes
from tests.support.captures import make, row


def peak_of_refusal(read, words):
    tracemalloc.start()
    try:
        with pytest.raises(swimlane.SwimlaneError, match=words):
            read()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_huge_kernel_config_is_refused_unread(tmp_path):
    load, config = swimlane.load, make(tmp_path, [row(0, 0, 0, 1)]) / "config.py"
    with config.open("wb") as file:
        file.truncate(2**30)
    assert peak_of_refusal(lambda: load(tmp_path, kernel_config=config), "limit of 16 MiB") < 2**24


def test_a_gzip_bomb_is_refused_for_its_expansion_long_before_the_size_limit(tmp_path):
    (tmp_path / "r.json.gz").write_bytes(gzip.compress(b" " * 2**24) * 100)
    assert peak_of_refusal(lambda: read_bytes(tmp_path / "r.json.gz"), "expands more than") < 2**24


def test_gzip_data_beyond_the_limit_is_not_kept_while_it_is_measured(tmp_path):
    (tmp_path / "r.json.gz").write_bytes(gzip.compress(b" " * 2**24) * 4)
    limit = SizeLimit(48 * 2**20, "Shorten it")
    assert peak_of_refusal(lambda: read_bytes(tmp_path / "r.json.gz", limit), "limit of 48 MiB") < 2**24
