"""`pmu.csv`: which row or kernel a line goes to, and what is said of those that go nowhere."""

import shutil

import pytest

import swimlane
from examples.synthetic.counters import write_counters
from swimlane.analysis.figures.kernels import kernel_costs
from tests.support.captures import SHARED, make_raw, needs_real_captures, read, records_file, save
from tests.support.models import DENSE, Step, model, schedule_of
from tests.support.ranks import late_pair

REAL = SHARED / "runs" / "sparse-attn-pmu"
BUSY = {"mlp": {"mte2_busy_cycles": 0.9, "cube_busy_cycles": 0.5}, "attention": {"cube_busy_cycles": 0.3}}


@pytest.fixture
def counted(tmp_path):
    model(tmp_path / "counted", [DENSE] * 2, jitter=0.2)
    write_counters(tmp_path / "counted", tmp_path / "counted" / "pmu.csv", BUSY)
    return tmp_path / "counted"


def counters_of(capture, **options):
    return {each["kernel"]: each["counters"] for each in swimlane.analyze(capture, **options).to_dict()["kernels"]}


def findings_of(capture, **options):
    findings = swimlane.load(capture, **options).findings
    return {each.code: each.count for each in findings if each.code.startswith(("pmu", "unreadable"))}


def edit(capture, change):
    header, *lines = (capture / "pmu.csv").read_text().splitlines()
    (capture / "pmu.csv").write_text("\n".join([header, *change(lines)]) + "\n")


def with_cell(line, column, value):
    cells = line.split(",")
    cells[column] = value
    return ",".join(cells)


@needs_real_captures
@pytest.mark.parametrize("left_out", ["nothing", "deps.json"])
def test_the_real_run_has_its_reference_sums(tmp_path, left_out):
    capture = shutil.copytree(REAL, tmp_path / "run", ignore=shutil.ignore_patterns(left_out))
    counters = counters_of(capture)
    names = ("pmu_total_cycles", "l1_write_req", "ub_read_req", "main_read_req")
    assert [counters["proj_a_mm"]["sums"][name] for name in names] == [1617912, 278528, 0, 140064]
    assert [counters["qk_pv_aiv"]["sums"][name] for name in names] == [580544, 0, 23437, 2096]
    assert sum(each["rows"] for each in counters.values()) == 229
    assert counters["proj_a_mm"]["ratios"]["clock_mhz"] == pytest.approx(1850, rel=0.01)
    assert "Group 2 would tell" in counters["proj_a_mm"]["sentence"]
    assert findings_of(capture) == {"pmu_on": 1}


def test_each_row_has_its_own_line_in_the_frame_and_the_trace(counted, drawn):
    frame = swimlane.load(counted).counters
    assert len(frame) == len(swimlane.load(counted).rows)
    assert list(frame.pmu_total_cycles) == [round(1850 * each) for each in frame.duration_us]
    bars = drawn(counted).on_cores()
    assert [bar.args["pmu_total_cycles"] for bar in bars] == [
        round((bar.end - bar.start) / 1000 * 1850) for bar in bars
    ]


def test_the_text_and_the_report_say_what_bounds_a_kernel(counted, tmp_path):
    text = " ".join(str(swimlane.analyze(counted)).split())
    assert "mlp: bound by mte2 (loads from device memory), busy in 90% of its cycles." in text
    assert "attention: no pipe bounds it" in text
    assert "No file from real hardware has confirmed" in text
    assert "bound by mte2" in swimlane.report(counted, tmp_path / "report.html").read_text()
    assert swimlane.analyze(counted).kernel_counters.set_index("kernel").cube_share["mlp"] == pytest.approx(
        0.5, abs=1e-4
    )


@pytest.mark.parametrize(
    ("platform", "group", "per_cycle", "ratios"),
    [
        ("a2a3", 1, {"cube_fp16_exec": 0.5}, {}),
        (
            "a2a3",
            2,
            {"vec_busy_cycles": 0.5, "icache_miss": 0.1, "icache_req": 0.4},
            {"vec_share": 0.5, "icache_miss_rate": 0.25},
        ),
        ("a2a3", 4, {"main_read_req": 0.1}, {"main_read_max_gb_per_s": 0.1 * 1.85 * 512}),
        ("a2a3", 5, {"l0a_read_req": 0.5}, {}),
        ("a2a3", 6, {"bank_stall_cycles": 0.1, "bankgroup_stall_cycles": 0.2}, {"bank_stall_share": 0.3}),
        ("a2a3", 7, {"ub_read_bw_mte": 1, "main_mem_write_bw": 0.1}, {"main_write_max_gb_per_s": 0.1 * 1.85 * 512}),
        (
            "a2a3",
            8,
            {"r0_read_cache_hit": 0.1, "r1_read_cache_hit": 0.2, "r1_read_cache_miss_allocate": 0.1},
            {"l2_read_hit_rate": 0.75},
        ),
        ("a5", 1, {"cube_fp_instr_busy": 0.5}, {}),
        ("a5", 2, {"cube_instr_busy": 0.5, "pmu_fix_instr_busy": 0.8}, {"cube_share": 0.5, "fix_share": 0.8}),
        ("a5", 4, {"bif_sc_pmu_read_main_instr_core": 0.5}, {}),
        ("a5", 5, {"pmu_wr_l0a_instr": 0.5}, {}),
        ("a5", 6, {"stu_pmu_wctl_ub_cflt": 0.5}, {"bank_stall_share": 0.5}),
        ("a5", 7, {"pmu_fix_wr_ub_instr": 0.5}, {}),
        (
            "a5",
            8,
            {"bif_sc_pmu_ar_close_l2_hit_core": 0.1, "bif_sc_pmu_ar_close_l2_miss_core": 0.3},
            {"l2_read_hit_rate": 0.25},
        ),
    ],
)
def test_every_group_of_both_platforms(tmp_path, platform, group, per_cycle, ratios):
    model(tmp_path, [DENSE])
    write_counters(tmp_path, tmp_path / "pmu.csv", {"mlp": per_cycle}, group=group, names=tuple(per_cycle))
    mlp = next(each.counters for each in kernel_costs(schedule_of(tmp_path)) if each.kernel == "mlp")
    assert (mlp.platform, mlp.group) == (platform, group)
    assert mlp.ratios == pytest.approx(ratios | {"clock_mhz": 1850})
    assert set(mlp.unconfirmed) == (set() if group in (4, 7) else set(ratios))


def test_early_a5_wrote_group_4_two_columns_to_the_right(tmp_path):
    make_raw(tmp_path, [[0, 7, 1, 10, 20]], names=["mm"])
    header = "thread_id,core_id,task_id,func_id,core_type,pmu_total_cycles,bif_sc_pmu_read_main_instr_core,event_type"
    (tmp_path / "pmu.csv").write_text(f"{header}\n0,0,0x7,0,0,18500,0,0,33,4\n")
    assert counters_of(tmp_path)["mm"]["sums"]["bif_sc_pmu_read_main_instr_core"] == 33


def test_lost_rows_leave_untold_how_many_cores_ran_a_kernel_at_once(counted):
    assert counters_of(counted)["mlp"]["cores_at_once"] >= 1
    records = read(records_file(counted))
    save(records_file(counted), records | {"tasks": records["tasks"][::2]})
    assert {each["cores_at_once"] for each in counters_of(counted).values() if each} == {None}


def test_a_task_that_lost_one_of_its_lines_on_a_core_is_not_guessed(tmp_path):
    make_raw(tmp_path, [[0, 7, 1, 10, 20], [0, 7, 2, 30, 40], [0, 8, 3, 50, 60]], names=["mm"])
    header = "core_id,task_id,func_id,core_type,pmu_total_cycles,main_read_req"
    (tmp_path / "pmu.csv").write_text(f"{header}\n0,0x7,0,0,18500,1\n0,0x8,0,0,18500,2\n")
    assert list(swimlane.load(tmp_path).counters.main_read_req) == [2]
    assert findings_of(tmp_path) == {"pmu_on": 1, "pmu_unjoined": 2}


@pytest.mark.parametrize(
    ("change", "lost", "findings"),
    [
        (lambda lines: lines[:-3], 3, {"pmu_unjoined": 3}),
        (lambda lines: [*lines[:-1], lines[-1][:25]], 1, {"pmu_damaged": 1, "pmu_unjoined": 1}),
        (lambda lines: [with_cell(lines[0], 7, "-1"), *lines[1:]], 1, {"pmu_damaged": 1, "pmu_unjoined": 1}),
        (lambda lines: [*lines[:9], *(with_cell(line, 5, "0") for line in lines[9:])], 48, {"pmu_suspect": 48}),
        (lambda lines: [with_cell(line, 5, "1000") for line in lines], 57, {"pmu_suspect": 57}),
        (lambda lines: [], 57, {"unreadable_companion": 1}),
    ],
    ids=["dropped", "truncated", "negative", "stopped", "meaningless", "empty"],
)
def test_damage_costs_only_its_own_figures(counted, change, lost, findings):
    edit(counted, change)
    capture = swimlane.load(counted)
    assert (len(capture.rows), len(capture.rows) - len(capture.counters)) == (57, lost)
    assert findings_of(counted) == {"pmu_on": 1, **findings}


@pytest.mark.parametrize("lies_beside", [False, True])
def test_counters_of_another_run_join_by_kernel(counted, tmp_path, lies_beside):
    model(tmp_path / "clean", [DENSE] * 2, jitter=0.2, seed=1)
    options = {"pmu": counted / "pmu.csv"}
    if lies_beside:  # there, only other cores show that it is another run
        edit(counted, lambda lines: [with_cell(line, 1, "3") for line in lines])
        shutil.copy(options.pop("pmu"), tmp_path / "clean")
    mlp = counters_of(tmp_path / "clean", **options)["mlp"]
    assert (mlp["same_run"], mlp["rows"], mlp["busiest_pipe"]) == (False, 16, "mte2")
    assert findings_of(tmp_path / "clean", **options) == {"pmu_by_kernel": 1}
    assert swimlane.load(tmp_path / "clean", **options).counters.empty


def test_counters_of_another_program_are_not_used(counted, tmp_path):
    model(tmp_path / "other", [DENSE[::-1]] * 2, prologue=[])
    (counted / "name_map.json").unlink()
    assert not any(counters_of(tmp_path / "other", pmu=counted / "pmu.csv").values())
    assert findings_of(tmp_path / "other", pmu=counted / "pmu.csv") == {"pmu_unjoined": 57}


def test_nor_are_those_of_a_program_that_shares_a_few_kernels(counted, tmp_path):
    model(tmp_path / "larger", [[*DENSE, *(Step(name, 5) for name in "abcdefghijkl")]])
    assert findings_of(tmp_path / "larger", pmu=counted / "pmu.csv") == {"pmu_unjoined": 57}


def test_the_names_beside_the_counters_follow_kernels_that_an_edit_renumbered(counted, tmp_path):
    model(tmp_path / "edited", [[Step("new", 5), *DENSE]] * 2)
    counters = counters_of(tmp_path / "edited", pmu=counted / "pmu.csv")
    assert (counters["new"], counters["mlp"]["busiest_pipe"], counters["mlp"]["rows"]) == (None, "mte2", 16)


def test_a_file_as_a_spreadsheet_saves_it(counted):
    clean = counters_of(counted)
    lines = (counted / "pmu.csv").read_text().replace(",", ";").splitlines()
    (counted / "pmu.csv").write_text("".join(f"{line};remarks\r\n" for line in lines), encoding="utf-16")
    assert counters_of(counted) == clean


def test_a_trace_remembers_that_its_run_counted(counted, tmp_path):
    assert findings_of(swimlane.convert(counted, tmp_path / "trace.json").path) == {"pmu_on": 1}


def test_a_default_name_does_not_lose_counters(counted, tmp_path):
    elsewhere = (counted / "pmu.csv").rename(tmp_path / "pmu.csv")
    assert swimlane.convert(counted, pmu=elsewhere).path != swimlane.convert(counted).path


def test_a_file_past_the_limit_is_refused(counted):
    with (counted / "pmu.csv").open("ab") as file:
        file.truncate(2**28 + 1)
    with pytest.raises(swimlane.SwimlaneError, match="limit of 256 MiB"):
        swimlane.load(counted, pmu=counted / "pmu.csv")


def test_each_launch_has_the_lines_of_its_epoch(tmp_path):
    make_raw(tmp_path, [[0, 7, 1, 10, 20, 0, 1], [0, 7, 1, 110, 130, 0, 2]], names=["mm"])
    header = "core_id,task_id,func_id,core_type,pmu_total_cycles,main_read_req,run_epoch"
    lines = ["0,0x7,0,0,37000,2,2", "0,0x7,0,0,18500,1,1", "0,0x7,0,0,500,3,3"]
    (tmp_path / "pmu.csv").write_text("\n".join([header, *lines]))
    assert swimlane.load(tmp_path).counters[["launch", "main_read_req"]].to_numpy().tolist() == [[0, 1], [1, 2]]
    assert findings_of(tmp_path) == {"pmu_on": 1}


def test_a_kernel_that_waits_for_other_ranks_is_none_to_tune(tmp_path):
    early = late_pair(tmp_path) / "rank0/d0"
    write_counters(early, early / "pmu.csv", {"mm": BUSY["mlp"], "all_reduce": {"scalar_busy_cycles": 0.9}})
    text = str(swimlane.analyze(tmp_path, rank="rank0"))
    assert "mm: bound by mte2" in text
    assert "all_reduce: bound by" not in text


def test_counting_is_named_in_a_comparison_and_without_a_graph(tmp_path):
    model(tmp_path, [[Step("mm", 500, first_core=core) for core in range(4)]])
    write_counters(tmp_path, tmp_path / "pmu.csv", BUSY)
    assert [each["code"] for each in swimlane.compare(tmp_path, tmp_path).to_dict()["findings"]] == ["pmu_on"]
    (tmp_path / "deps.json").unlink()
    assert "with counters on" in swimlane.analyze(tmp_path).verdict[0]


def test_the_tables_of_a_capture_and_of_its_analysis_share_a_folder(counted, tmp_path):
    written = [*swimlane.load(counted).export(tmp_path / "out"), *swimlane.analyze(counted).export(tmp_path / "out")]
    assert len(set(written)) == len(written)
