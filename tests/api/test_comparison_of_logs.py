import gzip
import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import swimlane
from examples.synthetic.bench_log import bench_log, write_bench_logs
from tests.support.captures import EXAMPLES, copy_example, make, row

PASSED = "[RUN]   'out' PASS  shape=(4,)\n[RUN] PASS (4.00s)\n"


def headline(median, low=1.0):
    return f"[RUN]   effective_us (100 rounds) min={low} median={median} mean=777.7 max=9999.0\n"


def rank(process, median):
    return f"[RUN]     rank {process}: eff_us min=1.0 median={median} mean=777.7 max=9999.0\n"


def side(folder, *texts):
    folder.mkdir(parents=True)
    for at, text in enumerate(texts):
        content = text if isinstance(text, str | bytes) else headline(text) + PASSED
        (folder / f"run{at}.log").write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.fixture
def base(tmp_path):
    return side(tmp_path / "base", 99, 100, 101)


@pytest.mark.parametrize("times", [(119, 120, 121), (99.5, 100, 101), (79, 80, 81), (80, 110, 140), (110,)])
def test_logs_get_the_verdict_and_the_gate_of_captures_with_the_same_times(cli, tmp_path, base, times):
    for name, own in {"before": (99, 100, 101), "after": times}.items():
        for at, time in enumerate(own):
            make(tmp_path / name / f"run{at}", [row(0, 0, 0, time)])
    logs = cli("compare", base, side(tmp_path / "new", *times), "--json", "--fail-above", 5)
    captures = cli("compare", tmp_path / "before", tmp_path / "after", "--json", "--fail-above", 5)
    assert logs.code == captures.code
    assert all(logs.json[key] == captures.json[key] for key in ("verdict", "makespan_change_pct", "interval_pct"))
    assert (logs.json["measure"], logs.json["new"]["times_us"]) == ("effective_time", list(times))
    schema = Path(__file__).parents[2] / "schemas/compare-output.schema.json"
    jsonschema.validate(logs.json, json.loads(schema.read_text()))


def test_a_process_is_one_repeat_however_many_rounds_it_has(tmp_path, base):
    raw = headline(90) + "[RUN]   rank 7 raw n=3 eff_us=[89.9, 90.0, 90.1]\n" + PASSED
    comparison = swimlane.compare(base / "run1.log", side(tmp_path / "new", raw))
    assert (comparison.verdict, comparison.makespan_change_pct) == ("unknown", -10)
    assert str(comparison).startswith("Comparison: one run a side\n  The effective time went from 100.00 us to 90.00")


def test_a_side_is_a_folder_a_list_or_a_glob_and_a_copy_counts_once(tmp_path):
    base, new = write_bench_logs(tmp_path / "base", 500), write_bench_logs(tmp_path / "new", 450, seed=1)
    (new / "notes.md").write_text("Tried 24 blocks.")
    whole = swimlane.compare(base, new)
    assert whole.verdict == "faster"
    assert swimlane.compare(base / "*.log", list(new.glob("*.log"))).to_dict() == whole.to_dict()
    (new / "run9.log").write_bytes((new / "run1.log").read_bytes())
    again = swimlane.compare(base, new)
    assert again.interval_pct == whole.interval_pct
    assert "repeated_run" in again.to_markdown()
    assert "The effective time" in whole._repr_html_()
    assert whole.kernels.empty


@pytest.mark.parametrize("flawed_side", [0, 1])
@pytest.mark.parametrize(
    ("text", "said"),
    [
        (bench_log(50, passes=False), "run1.log, line 3: the results failed validation"),
        (headline(50) + "[RUN]   'a' FAIL  shape=(4,)\n" + PASSED, "line 2: the results failed validation"),
        ("[RUN]   effective_us unavailable: simulator\n" + PASSED, "line 1: there is no usable timing"),
        (headline(0.0, 0.0) + PASSED, "no usable timing"),
        (headline("50,5") + PASSED, "no usable timing"),
        (headline(50) + rank(1, 50) + "[RUN]     rank 2: (no timing)\n" + PASSED, "no usable timing"),
        (PASSED, "run1.log: there is no usable timing"),
        ("Segmentation fault\n", "run1.log: there is no usable timing"),
        ("", "run1.log: there is no usable timing"),
        (headline(50), "no PASS follows the timing"),
    ],
)
def test_a_wrong_or_untimed_run_fails_the_gate_on_either_side(cli, tmp_path, base, text, said, flawed_side):
    sides = [base, base]
    sides[flawed_side] = side(tmp_path / "flawed", 99, text, 101)
    result = cli("compare", *sides, "--fail-above", 5, "--json")
    assert (result.code, result.json["verdict"]) == (1, "unknown")
    assert any(said in doubt for doubt in result.json["doubts"])
    assert "went from" not in str(swimlane.compare(*sides))


def test_the_fastest_rank_is_the_least_median_of_each_process(tmp_path, base):
    def process(first, *medians):
        slot = "[RUN]       slot 0 (decode): eff_us min=1.0 median=2.0 mean=3.0 max=4.0\n"
        return (
            headline(max(medians)) + "".join(rank(first + at, each) + slot for at, each in enumerate(medians)) + PASSED
        )

    before = side(tmp_path / "before", process(10, 100, 300), process(20, 280, 102))
    after = side(tmp_path / "after", process(30, 150, 110), process(40, 112, 140))
    assert swimlane.compare(before, after).to_dict()["base"]["times_us"] == [300, 280]
    fastest = swimlane.compare(before, after, rank="fastest").to_dict()
    assert (fastest["base"]["times_us"], fastest["new"]["times_us"]) == ([100, 102], [110, 112])
    assert "fewer ranks" in swimlane.compare(before, base).to_dict()["doubts"][0]
    assert "`rank='fastest'` has no effect" in str(swimlane.compare(base, base, rank="fastest"))


def test_the_programs_of_a_process_are_added_up_and_listed(tmp_path, base):
    before = side(tmp_path / "before", headline(100) + PASSED + headline(10) + PASSED)
    comparison = swimlane.compare(before, side(tmp_path / "after", headline(101) + PASSED + headline(20) + PASSED))
    assert comparison.makespan_change_pct == 10
    assert comparison.programs["change_pct"].tolist() == [1, 100]
    assert "several_programs" in str(comparison)
    assert "fewer programs" in swimlane.compare(before, base).to_dict()["doubts"][0]


def test_logs_that_were_all_cut_down_to_their_timings_are_compared_with_a_warning(tmp_path):
    before, after = (side(tmp_path / str(time), *map(headline, (time - 1, time, time + 1))) for time in (100, 80))
    result = swimlane.compare(before, after).to_dict()
    assert (result["verdict"], [each["code"] for each in result["findings"]]) == ("faster", ["not_validated"])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (headline(90) + "[RUN] benchmark kernel=moe rounds=100 fallback_flattened=1\n", "rough_timing"),
        (headline(90, low=0.0), "rough_timing"),
        (headline(90) + "[RUN] benchmark kernel=attention rounds=100\n", "different_programs"),
    ],
)
def test_what_weakens_a_figure_is_named(tmp_path, text, code):
    before = side(tmp_path / "before", headline(100) + "[RUN] benchmark kernel=moe rounds=100\n" + PASSED)
    findings = swimlane.compare(before, side(tmp_path / "after", text + PASSED)).to_dict()["findings"]
    assert [finding["code"] for finding in findings] == [code]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("[RUN]", "\x1b[1m[\x1b[32mRUN\x1b[0m]").replace("PASS", "\x1b[32mPASS\x1b[0m"),
        lambda text: text.replace("[RUN]", "bench\t2026-01-02T03:04:05.678Z [RUN]"),
        lambda text: text.encode("utf-16"),
        lambda text: b"compiling \xb5\xff\n" + text.encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: '{"config": 1}\n' + text,
    ],
)
def test_a_log_is_read_as_people_save_it(tmp_path, base, saved):
    new = side(tmp_path / "new", saved(headline(90.5) + PASSED))
    result = swimlane.compare(base, new / "run0.log").to_dict()
    assert (result["new"]["times_us"], result["doubts"]) == ([90.5], [])


def test_what_logs_cannot_answer_is_refused(cli, tmp_path, base):
    for said, *arguments in [
        ("cannot be compared with a capture", "compare", base, EXAMPLES / "level4"),
        ("cannot be compared with a capture", "compare", EXAMPLES / "level4", base / "run0.log"),
        ("no such file", "compare", base, tmp_path / "mistyped.log"),
        ("--rank fastest", "compare", base, base, "--rank", "rank1"),
        ("no tasks", "compare", base, base, "--task", "mm"),
        ("no rows to draw", "compare", base, base, "-o", tmp_path / "pair.json"),
        ("no rows to report on", "report", EXAMPLES / "level4", "--base", base, "-o", tmp_path / "report.html"),
    ]:
        result = cli(*arguments)
        assert result.code
        assert said in " ".join(result.err.split())


def test_a_log_past_the_limit_is_refused(tmp_path, base):
    with (tmp_path / "huge.log").open("wb") as file:
        file.truncate(64 * 2**20 + 1)
    with pytest.raises(swimlane.SwimlaneError, match="limit of 64 MiB"):
        swimlane.compare(base, tmp_path / "huge.log")


def test_a_capture_with_a_log_beside_it_is_a_capture(tmp_path):
    capture = copy_example("level4", tmp_path / "run")
    (capture / "run.log").write_text(bench_log(100))
    assert swimlane.compare(capture, EXAMPLES / "tuned").to_dict()["measure"] == "makespan"


def test_logs_of_different_crashes_are_no_copies(cli, tmp_path, base):
    said = cli("compare", base, side(tmp_path / "new", 100, "Segmentation fault\n", "Traceback\n"))
    assert "given twice" not in said.out + said.err


def test_a_folder_of_logs_is_known_however_much_the_compiler_printed_first(tmp_path, base):
    texts = ("compiling\n" * 2**17 + headline(time) + PASSED for time in (119, 120, 121))
    assert swimlane.compare(base, side(tmp_path / "new", *texts)).makespan_change_pct == pytest.approx(20)


@pytest.mark.parametrize("name", ["", "run0.log"])
def test_another_command_says_what_logs_are_for(cli, base, name):
    assert "`swimlane compare`" in cli("analyze", base / name).err


def test_a_switch_may_come_from_a_data_frame(tmp_path, base):
    assert swimlane.compare(base, side(tmp_path / "new", 119, 120, 121), paired=np.True_).to_dict()["paired"] is True
