import pytest

from tests.support.captures import HOSTILE_NAME, make, row


@pytest.mark.parametrize("command", [["convert", "-v"], ["info"], ["analyze", "-v"], ["graph", "--fold"]])
def test_a_kernel_name_cannot_control_the_terminal_or_forge_a_line(cli, tmp_path, command):
    folder = make(tmp_path, [row(0, 0, 1, 4), row(1, 0, 4, 5)], [(0, 1)], names=[f"{HOSTILE_NAME}\nTOTAL 9 9 9"])
    printed = cli(*command, folder).out
    assert "<img src=x" in printed
    assert "\u77e9\u9635" in printed
    assert "\x1b" not in printed
    assert "\nTOTAL 9" not in printed
