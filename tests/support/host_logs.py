"""Host logs and identity files, made to order. Times are microseconds."""

from tests.support.captures import make_raw, save

WALL = "chip.run.runner_run.device_wall"


def span(name, start, duration, *, pid=40, inv=1, **extras):
    words = {"v": 1, "pid": pid, "inv": inv, "name": name, "ts": start * 1000, "dur": duration * 1000, **extras}
    return "[TIMING] [STRACE] " + " ".join(f"{key}={value}" for key, value in words.items()) + "\n"


def call(start, *, wait=130, wall=110, sched=(10, 100), pid=40, inv=1, **ids):
    """A call that binds for 500 us, then waits for the device. By default 100 us of records are placed to 20 us."""
    own = {"pid": pid, "inv": inv}
    return "".join(
        [
            span("chip.run.bind", start - 500, 500, **own),
            span("chip.run.runner_run", start, wait, **own),
            span(WALL, 0, wall, clk="dev", **own),
            span(f"{WALL}.sched", *sched, clk="dev", **own) if sched else "",
            span("chip.run", start - 500, wait + 600, **own, **ids),
        ]
    )


def write_log(folder, *calls, name="host.40.log"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text("".join(["[INFO] runtime ready\n", *calls]))
    return folder / name


def identify(folder, **keys):
    save(folder / "dispatch_identity.json", {"run_id": 1, "task_slot": 5, "group_size": 2, **keys})
    return folder


def launch(folder, lasts=100, epoch=1):
    """One kernel from time 0 on."""
    return make_raw(folder, [[0, 0, 1, 5000, 5000 + lasts, 0, epoch]])
