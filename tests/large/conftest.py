"""Runs of several gigabytes each. Only .ci/large collects them."""

import os

import pytest

from tests.large.gpu_machine import save_models
from tests.real.conftest import (  # noqa: F401
    bazel_prefix,
    build_python,
    cuda,
    cudnn,
    cut_down_tree,
    debian,
    offline_flags,
    program,
    runtime,
    tensorflow_source,
    tools,
    wizard,
)

collect_ignore_glob = [] if os.environ.get("TF_JNI_WIZARD_LARGE") else ["test_*.py"]


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return save_models(tmp_path_factory.mktemp("models"))
