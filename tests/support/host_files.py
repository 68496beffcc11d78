"""A capture whose orchestrator ran on the host."""

from tests.support.captures import make_raw


def host_file(folder, **metadata):
    submits = [[{"submit_idx": 0, "task_id": 0, "start_host_ns": 1_010_000, "end_host_ns": 1_020_000}]]
    uploads = [{"phase": "sm_h2d", "start_host_ns": 1_030_000, "end_host_ns": 1_040_000, "detail": 64}]
    blocks = {"aicpu_tasks": [[0, 1, 1500, 1900]], "host_orchestrator_phases": submits, "host_device_uploads": uploads}
    return make_raw(folder, [[0, 0, 1, 1600, 1800, 0]], level=2, metadata=metadata, **blocks)


def anchors(last_tick):
    def sample(position, host_ns, round_trip, ticks, error=None):
        return {
            "position": position,
            "host_before_ns": host_ns - round_trip // 2,
            "host_after_ns": host_ns + round_trip // 2,
            "device_cycles": ticks,
            "error": error,
        }

    samples = [
        sample("pre_host_orchestration", *each)
        for each in ((900_000, 5000, 1), (1_000_000, 80, 1000), (5, 0, 2, {"code": 1}))
    ]
    samples.append(sample("post_device_execution", 2_001_000, 200, last_tick))
    return {
        "device_timestamp_unit": "syscnt_cycles",
        "raw_device_timestamp_unit": "device_uptime_us",
        "samples": samples,
    }
