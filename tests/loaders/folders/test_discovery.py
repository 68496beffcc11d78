import os

import pytest

import swimlane
from tests.support.captures import findings, make, records_file, row, save, troubles


def test_without_a_capture_the_newest_is_taken_and_named(cli, tmp_path):
    assert "none under outputs/ or build_output/" in cli("info").err
    old, new = (
        make(tmp_path / "cwd" / folder, [row(0, 0, 0, 1)])
        for folder in ("outputs/z_case", "build_output/prog/dfx_outputs")
    )
    os.utime(records_file(old), (0, 0))
    assert "Using the newest capture: build_output/prog/dfx_outputs/l2_perf_records.json" in cli("convert").err
    assert not (old / "merged_swimlane.json").exists()
    assert (new / "merged_swimlane.json").exists()


def test_a_folder_of_unrelated_captures_points_to_batch(tmp_path):
    for name in ("a", "b"):
        make(tmp_path / name, [row(0, 0, 0, 1)])
    with pytest.raises(swimlane.SwimlaneError, match=r"swimlane\.batch"):
        swimlane.convert(tmp_path)


@pytest.fixture
def ranks(tmp_path):
    """Rank 10 is slow in `b`; the ranks number tasks and kernels differently."""
    for rank, first, names, end in ((0, 0, ["a", "b"], 5), (2, 10, ["a", "b"], 6), (10, 20, ["b", "a"], 9)):
        rows = [row(first, 0, 0, 2, kernel=names.index("a")), row(first + 1, 0, 2, end, kernel=names.index("b"))]
        make(tmp_path / f"dfx_outputs/rank{rank}/d0", rows, [(first, first + 1)], names=names)
    return tmp_path


def test_ranks_share_one_trace_with_their_own_names_and_graphs(ranks, drawn, suffix):
    trace = drawn(ranks)
    for rank, first in ((0, 0), (2, 10), (10, 20)):
        assert [(source.name, target.name) for source, target in trace.between(f"rank{rank} Worker View")] == [
            (f"a(t{first})", f"b(t{first + 1})")
        ]
    if suffix == "json":
        assert [trace.pids[f"rank{rank} Worker View"] for rank in (0, 2, 10)] == [4, 14, 24]
    assert "ranks_not_aligned" in findings(ranks)


def test_the_slowest_rank_and_its_kernel_are_named(ranks, cli):
    result = cli("analyze", ranks, "--json").json
    assert [(line["rank"], line["makespan_us"]) for line in result["ranks"]["lines"]] == [
        ("rank0", 5),
        ("rank2", 6),
        ("rank10", 9),
    ]
    assert result["ranks"]["slowest"] == "rank10"
    assert result["makespan_us"] == 9
    assert result["ranks"]["kernels"][0] == {"kernel": "b", "slowest_us": 7, "others_us": 3.5, "difference_us": 3.5}
    assert "The slowest is rank10" in cli("analyze", ranks).out


def test_one_unreadable_rank_costs_only_itself(ranks):
    records_file(ranks / "dfx_outputs/rank2/d0").write_text("{")
    assert findings(ranks)["unreadable_rank"] == ("error", 1)
    assert swimlane.load(ranks).rows["rank"].unique().tolist() == ["rank0", "rank10"]
    with pytest.raises(swimlane.SwimlaneError, match=r"(?s)lacks a rank(?!.*Going on)"):
        swimlane.compare(ranks, ranks)


@pytest.mark.parametrize(("domains", "gap_us"), [(("boot", "boot"), 250), (("boot", "other"), 0)])
def test_ranks_are_aligned_only_on_one_host_clock(tmp_path, drawn, domains, gap_us):
    for rank, domain in enumerate(domains):
        alignment = {"status": "bounded", "device_anchor_cycles": 1600, "host_anchor_ns": 10**9 + rank * 250_000}
        metadata = {
            "clock_freq_hz": 10**6,
            "core_types": ["aic"],
            "clock_alignment": alignment,
            "host_clock_domain_id": domain,
        }
        save(
            tmp_path / f"rank{rank}/d0/swimlane-0/records_e1.json",
            {"metadata": metadata, "aicore_tasks": [[0, 0, 1, 1600, 1700, 0]]},
        )
    assert swimlane.load(tmp_path).rows["start_us"].tolist() == [0, gap_us]
    kernels = [each for each in drawn(tmp_path).slices if each.group.endswith("Worker View")]
    assert [(each.start / 1000, each.args["receive_us"]) for each in kernels] == [(0, 0), (gap_us, gap_us)]


def test_a_collectors_empty_file_is_no_error_and_keeps_its_loss_counters(tmp_path):
    for epoch, rows in ((1, [[0, 0, 1, 5, 6]]), (2, [])):
        metadata = {"clock_freq_hz": 10**6, "core_types": ["aic"], "collection": {"dropped": 0 if rows else 500}}
        save(tmp_path / f"swimlane-0/records_e{epoch}.json", {"metadata": metadata, "aicore_tasks": rows})
    assert troubles(tmp_path) == {"records_dropped": ("warning", 500)}
