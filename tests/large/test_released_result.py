"""A result that the second release made, in the hands of today's wizard."""

import io
import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.large.bare import statuses
from tests.large.gpu_machine import PROJECT, GpuMachine, Project

RELEASE = "4c4138d"


@pytest.fixture
def released_wizard(pytestconfig, tmp_path):
    """The command of that release. What it needs and today's does not is installed beside it."""
    command = ["git", "archive", RELEASE, "wizard", "screens"]
    archive = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs a clone with the commit {RELEASE}: run git fetch --unshallow")
    folder = tmp_path / "released"
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder]
    subprocess.run([*pip, "ahocorasick-rs"], check=True)
    start = f"import sys; sys.path.insert(0, {str(folder)!r}); import wizard.cli as cli"
    return (sys.executable, "-c", f"{start}; sys.exit(cli.main())")


@pytest.fixture
def machine(models, tmp_path):
    yield GpuMachine(tmp_path / "machine", models, "RTX 3060", 560)
    shutil.rmtree(tmp_path)


def test_it_still_verifies_and_runs_and_setup_upgrades_it(machine, released_wizard):
    made = machine.run(*released_wizard, "setup", "--yes", "--accept-licenses", "--json")
    assert made.returncode == 0, made.stdout + made.stderr
    assert "gpu-kernels" not in statuses(json.loads(made.stdout))
    folder = Path(json.loads(made.stdout)["folder"])

    checks = {check["id"]: check["status"] for check in machine.wizard("verify", folder)["checks"]}
    assert (checks["gpu-run"], checks["gpu-kernels"]) == ("ok", "ok")
    machine.assert_workload_ran(machine.start(folder / "run-java", PROJECT / "Workload.java"))

    (folder / "notes.txt").write_text("The user's own file.")
    upgraded = machine.set_up()
    assert Path(upgraded["folder"]) == folder
    assert statuses(upgraded)["gpu-kernels"] == "ok"
    assert (folder / "notes.txt").read_text() == "The user's own file."
    assert list(folder.parent.iterdir()) == [folder]
    # On the released result, half of the ops failed when Java was started in this way.
    machine.assert_workload_ran(Project(machine, folder).class_path())
