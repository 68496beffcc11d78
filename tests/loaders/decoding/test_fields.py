import pytest

from swimlane.loaders.decoding.fields import plain_table


@pytest.mark.parametrize(
    "text",
    [
        "[[1, 2],\n [3, 18446744073709551614]]",
        "[[1,2],[3]]",
        "[[1,2.5]]",
        "[[1,-2]]",
        '[[1,"2"]]',
        "[[1,1e3]]",
        "[[1,18446744073709551616]]",
        "[[[1,2]]]",
        "[[],[]]",
        "[1,2]",
        "null",
    ],
)
def test_the_quick_reader_of_tables_takes_only_what_it_reads_exactly(text):
    table = plain_table(text.encode())
    assert (None if table is None else table.tolist()) == ([[1, 2], [3, 2**64 - 2]] if "\n" in text else None)
