import json
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

import swimlane
from swimlane.cli import run
from tests.support.traces import read_trace

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty working folder."""
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")

    def invoke(*arguments):
        capfd.readouterr()
        return Result(run([str(argument) for argument in arguments]), *capfd.readouterr())

    return invoke


@pytest.fixture(params=["json", "pftrace"])
def suffix(request):
    return request.param


@pytest.fixture
def drawn(tmp_path, suffix):
    """Converts a capture, in each format, and returns what the real trace processor reads."""

    def convert(capture, **options):
        return read_trace(swimlane.convert(capture, tmp_path / f"drawn.{suffix}", **options).path)

    return convert
