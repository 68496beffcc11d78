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


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ('if A5:\n    KERNELS = [dict(func_id=0, name="a"), dict(func_id=1, name="z")]', ["a", "func_1_b"]),
        ("try:\n    KERNELS = load()\nexcept OSError:\n    pass", ["func_0_a", "func_1_b"]),
        ('if A5:\n    KERNELS = KERNELS + [dict(func_id=1, name="z")]', ["a", "func_1_b"]),
        ('for each in KERNELS:\n    each["name"] += "_v2"', ["func_0_a", "func_1_b"]),
        (
            'N = "y"\nif A5:\n    N = "z"\nKERNELS = [dict(func_id=0, name="a"), dict(func_id=1, name=N)]',
            ["a", "func_1_b"],
        ),
    ],
)
def test_names_that_a_condition_may_change_are_not_used(tmp_path, change, names):
    config = f'KERNELS = [dict(func_id=0, name="a"), dict(func_id=1, name="b")]\n{change}\n'
    (make(tmp_path, ROWS) / "kernel_config.py").write_text(config)
    assert kernels(tmp_path) == names
    assert findings(tmp_path)["computed_names"] == ("warning", 1)
