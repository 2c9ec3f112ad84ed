"""Builds with Bazel, from an empty home, on tools that the wizard fetches."""

import os
import shutil

import pytest


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fetched")
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def build(wizard, home):
    def run(*arguments):
        folders = os.environ["PATH"].split(os.pathsep)
        tools = ("bazel", "bazelisk", "nvcc")
        plain = [f for f in folders if not any(os.path.exists(f"{f}/{name}") for name in tools)]
        flags = ("--card", "8.6", "--yes", "--accept-licenses")
        code, result = wizard(home, *arguments, *flags, env={"PATH": os.pathsep.join(plain)})
        assert (code, result["status"]) == (0, "succeeded"), result
        return result

    return run


def summaries(result):
    return {check["id"]: check["summary"] for check in result["checks"]}


def test_the_sample_passes(build, home):
    result = build("build", "sample", "--cuda-version", "12.2")
    assert f"{home}/tools/toolkit-12.2-linux" in summaries(result)["cuda"]
    assert "sm_86" in result["capabilities"]


def test_the_full_route_passes(build, home, cut_down_tree):
    versions = ("--cuda-version", "12.2", "--cudnn-version", "8.9")
    result = build("setup", cut_down_tree, "--route", "full", *versions)
    assert f"{home}/tools/toolkit-12.2-linux" in summaries(result)["cuda"]
    assert f"{home}/tools/cudnn-8.9-linux" in summaries(result)["cudnn"]
    verified = {check["id"]: check["status"] for check in result["verification"]}
    assert {verified[name] for name in ("load", "cpu-run", "capabilities-asked")} == {"ok"}
    assert "sm_86" in result["capabilities"]
