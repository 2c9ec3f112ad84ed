"""Lines in other rc files that work against the chosen settings."""

import re
from collections.abc import Iterator
from functools import partial

from wizard.base import paths
from wizard.base.bazelrc import RcOption
from wizard.base.text import listed
from wizard.checks import flags
from wizard.model.answers import join_flags
from wizard.model.check import Check
from wizard.model.instruction import Instruction
from wizard.model.secrets import masked_url
from wizard.model.setup import Setup
from wizard.planning import settings, tuning

# The wizard's file is read last, so it overrides a variable. It cannot take these back.
_GPU_CONFIGS = ("cuda", "cuda_clang", "win-cuda", "nvcc_clang", "rocm")
_OTHER_CONFIGS = ("tensorrt", "mkl", "opt")
_UNPINNED = ("TF_CUBLAS_VERSION", "TF_NCCL_VERSION", "TF_TENSORRT_VERSION", "TF_CUDA_CONFIG_REPO")
_NO_REMOTE_CACHE = "--remote_cache="
_CPU_FLAG = re.compile(r"-march=|-mavx|/arch:")


def check(setup: Setup) -> Iterator[Check]:
    if setup.route != "full":
        return
    yield from _conflict(setup)
    yield from _remote_cache(setup)


def _conflict(setup: Setup) -> Iterator[Check]:
    verdict = partial(Check, "rc-conflict", "source")
    left = [option for option in setup.source.user_options if _always_applies(option)]
    breaking = [option for option in left if _breaks(setup, option)]
    overridden = (each.value.partition("=")[0] for each in left if _is_overridden(setup, each))
    if found := breaking or [option for option in left if _interferes(setup, option)]:
        first = found[0]
        more = f", and {len(found) - 1} more" if len(found) > 1 else ""
        yield verdict(
            "fail" if breaking else "warn",
            f"Line {first.line} of {paths.name(first.file)} has an earlier setting that goes "
            f"against these choices: {first.name}={first.value}{more}.",
            Instruction(f"Delete that line, or rename {first.file}. The wizard does not need it."),
        )
    elif names := dict.fromkeys(overridden):
        yield verdict(
            "warn",
            f"Your own settings files for Bazel set {listed(names)} otherwise. These choices win.",
            Instruction(
                "Delete those lines if you also run Bazel by hand and want the same build."
            ),
        )


def _always_applies(option: RcOption) -> bool:
    return option.command in ("build", "common") and not option.config


def _breaks(setup: Setup, option: RcOption) -> bool:
    if flags.breaks_on_windows(setup, f"{option.name}={option.value}"):
        return True
    if option.name != "--config" or option.value not in _GPU_CONFIGS:
        return False
    return not setup.choices.gpu or option.value not in (
        "cuda",
        "win-cuda",
        settings.cuda_config(setup),
    )


def _interferes(setup: Setup, option: RcOption) -> bool:
    if option.name == "--config":
        return option.value in _OTHER_CONFIGS and not (option.value == "mkl" and setup.choices.mkl)
    if option.name in ("--copt", "--cxxopt"):
        return bool(_CPU_FLAG.match(option.value)) and option.value not in tuning.cpu_flags(setup)
    name, _, value = option.value.partition("=")
    return option.name.endswith("_env") and name in _UNPINNED and bool(value)


def _is_overridden(setup: Setup, option: RcOption) -> bool:
    name, _, value = option.value.partition("=")
    ours = settings.python_variables(setup) | settings.cuda_variables(setup)
    return option.name.endswith("_env") and ours.get(name, value) != value


def _remote_cache(setup: Setup) -> Iterator[Check]:
    named = (
        o for o in setup.source.own_options if o.name == "--remote_cache" and _always_applies(o)
    )
    option = next(named, None)
    replaced = setup.choices.remote_cache or any(
        f.startswith(_NO_REMOTE_CACHE) for f in setup.choices.flags
    )
    if option and option.value and not replaced:
        yield Check(
            "checkout-remote-cache",
            "source",
            "warn",
            f"This checkout downloads compiled files from {masked_url(option.value)}, where it "
            "finds them.",
            Instruction(
                "To compile everything yourself, turn that off with an extra flag.",
                flags=(f"--flag={_NO_REMOTE_CACHE}",),
                edits={"flags": join_flags((*setup.choices.flags, _NO_REMOTE_CACHE))},
            ),
        )
