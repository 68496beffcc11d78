import pytest

from tests.support.captures import make, phase, row


@pytest.mark.parametrize("counter", ["pop_hit", "pop_miss"])
def test_one_pop_counter_alone_gives_no_rate(cli, tmp_path, counter):
    phases = [[phase("dispatch", 0, 1, **{counter: 3})]]
    capture = make(tmp_path, [row(0, 0, 1, 2, 0, 3)], [], level=3, aicpu_scheduler_phases=phases)
    assert cli("analyze", capture).code == 0
    scheduler = cli("analyze", capture, "--json").json["scheduler"]
    assert scheduler["pop_hit_rate"] is None
    assert {scheduler["threads"][0][key] for key in ("pop_hits", "pop_misses")} == {3, None}


@pytest.mark.parametrize("question", [["--what-if", "prefill=0.5"], ["--task", "prefill"]])
def test_a_kernel_of_another_launch_is_said_to_be_there(cli, tmp_path, question):
    make(tmp_path / "run/rank0/d0", [row(0, 0, 0, 1)], [], names=["prefill"])
    make(tmp_path / "run/rank0/d1", [row(0, 0, 0, 9)], [], names=["decode"])
    asked = ["analyze", tmp_path / "run", *question]
    assert "ran in launch 0, but not in launch 1, which is the one described. Add --launch 0." in cli(*asked).err
    assert cli(*asked, "--launch", 0).code == 0
