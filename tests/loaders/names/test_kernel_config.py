import pytest

import swimlane
from tests.support.captures import findings, make, row

ROWS = [row(0, 0, 0, 1), row(1, 0, 1, 2, kernel=1)]


def kernels(capture, **options):
    return swimlane.load(capture, **options).rows["kernel"].tolist()


def test_computed_kernel_names_are_reported(tmp_path):
    config = make(tmp_path, ROWS) / "kernel_config.py"
    config.write_text('KERNELS = [{"func_id": 0, "name": "a"}, {"func_id": 1, "name": "b".upper()}]')
    assert kernels(tmp_path) == ["a", "func_1_b"]
    assert findings(tmp_path)["computed_names"] == ("warning", 1)
    config.write_text("KERNELS = [make(n) for n in range(2)]")
    with pytest.raises(swimlane.SwimlaneError, match="line 1: KERNELS is computed"):
        swimlane.load(tmp_path, kernel_config=config)


def test_a_config_is_read_in_order_and_conditional_entries_are_not_guessed(tmp_path):
    lines = [
        'N = "a"',
        'KERNELS = [{"func_id": 0, "name": N}]',
        'N = "b"',
        'KERNELS = KERNELS + [{"func_id": 1, "name": N}]',
    ]
    lines.append('if DEBUG: KERNELS.append({"func_id": 1, "name": "debug"})')
    (make(tmp_path, ROWS) / "kernel_config.py").write_text("\n".join(lines))
    assert kernels(tmp_path) == ["a", "b"]
    assert findings(tmp_path)["computed_names"] == ("warning", 1)
