"""The package works away from its checkout."""

import json
import os
import shutil
import subprocess
import sys

from tests.support.captures import EXAMPLES, ROOT


def test_a_wheel_built_from_a_git_url_runs_outside_the_checkout(tmp_path):
    clone, site = tmp_path / "clone", tmp_path / "site"
    shutil.copytree(ROOT / "swimlane", clone / "swimlane", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, clone)
    for command in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "test"],
    ):
        subprocess.run(["git", *command], cwd=clone, check=True)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, f"git+{clone.as_uri()}"],
        check=True,
    )
    shutil.rmtree(clone)

    def output(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)

    assert output(sys.executable, "-c", "import swimlane; print(swimlane.__file__)").startswith(str(site))
    assert json.loads(output(site / "bin" / "swimlane", "info", EXAMPLES / "level4", "--json"))["rows"] == 134
    assert "Wrote" in output(site / "bin" / "swimlane", "report", EXAMPLES / "level4", "-o", "report.html")
    assert (site / "swimlane" / "py.typed").exists()
    assert list(site.glob("swimlane_perfetto-*.dist-info"))
