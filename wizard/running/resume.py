"""Keeps a full build's compiled work usable from any terminal, and says what would discard it.

Bazel compiles everything again when PATH or LD_LIBRARY_PATH changes. A fixed, short PATH would
break compilers that need the user's, so a build keeps the values that it began with.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import msgspec

from wizard.base.files import short_name
from wizard.base.text import listed
from wizard.base.versions import dotted
from wizard.model.answers import flag_groups
from wizard.model.capabilities import spell
from wizard.model.check import Check
from wizard.model.instruction import Instruction
from wizard.model.plan import Plan
from wizard.model.setup import Setup
from wizard.session.baseline import Baseline, read_baseline, write_baseline

# Visual Studio's own prompt sets the last two, and Bazel can copy them into its toolchain.
_SEARCH_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "INCLUDE", "LIB")
# Options that change how or where Bazel works, but not what it makes.
_HARMLESS = re.compile(
    r"--(no)?(jobs|local_|ram_|remote_|bes_|disk_cache|repository_cache|distdir|spawn_strategy"
    r"|keep_going|verbose_|subcommands|announce_rc|show_|color|curses|explain|profile|build$"
    r"|build_event_|symlink_prefix|experimental_downloader_config)|-[jks]\b"
)
_HARMLESS_VARIABLES = ("JAVA_HOME", "USE_BAZEL_VERSION")
# How shells, the loader and Bazel's repository rules say that a search came up empty.
# The whole log is searched, and one pattern of them all would be slow enough to delay keys.
_NOT_FOUND = (
    "(Exit 127)",
    ": command not found",
    "error while loading shared libraries",
    "is not recognized as an internal or external command",
    "in PATH",
    "on PATH",
    "on the PATH",
)
_NO_INTERPRETER = re.compile(r"/env: .{1,80}: No such file")
_TOOL_LABELS = {
    "cuda": "the CUDA toolkit",
    "cudnn": "cuDNN",
    "compiler_path": "the compiler",
    "python": "Python",
}


def search_paths(setup: Setup, plan: Plan, environment: Mapping[str, str]) -> dict[str, str]:
    """The values to build with. They are the terminal's own unless that would discard work."""
    baseline = _read(setup, plan)
    # A new tool compiles everything again anyway, and may need the new values.
    if baseline and not baseline.lacked_something and baseline.tools == _tools(setup):
        return baseline.search_paths
    return {name: environment[name] for name in _SEARCH_VARIABLES if name in environment}


def with_search_paths(environment: Mapping[str, str], kept: Mapping[str, str]) -> dict[str, str]:
    others = {name: value for name, value in environment.items() if name not in _SEARCH_VARIABLES}
    return {**others, **kept}


def record_baseline(setup: Setup, plan: Plan, kept: Mapping[str, str]) -> None:
    if setup.route == "full":
        write_baseline(plan.output_base, _baseline(setup, plan, kept))


def says_not_found(output: str) -> bool:
    return any(phrase in output for phrase in _NOT_FOUND) or bool(_NO_INTERPRETER.search(output))


def release_search_paths(setup: Setup, plan: Plan) -> None:
    """Let the next build take its terminal's values: a changed PATH may be the user's fix."""
    if baseline := _read(setup, plan):
        write_baseline(plan.output_base, msgspec.structs.replace(baseline, lacked_something=True))


def rebuild_checks(setup: Setup, plan: Plan) -> list[Check]:
    """A warning, if this build would not go on from the work that the last one compiled."""
    before = _read(setup, plan)
    if not before:
        return []
    now = _baseline(setup, plan, search_paths(setup, plan, setup.machine.environment))
    changes = [
        f"{name} (was {was or 'none'}, now {now.settings.get(name) or 'none'})"
        for name, was in before.settings.items()
        if was != now.settings.get(name, "")
    ]
    if not changes and before.others != now.others:
        changes.append("the options given to Bazel")
    if not changes and before.search_paths != now.search_paths:
        changes.append("this terminal's search paths, such as PATH")
    if not changes:
        return []
    summary = (
        "Expect TensorFlow to be compiled again, which takes hours. Changed since the last "
        f"build: {listed(changes)}."
    )
    earlier_tools = {
        key: path
        for key, path in before.tools.items()
        if path and now.tools.get(key) not in ("", path) and Path(path).exists()
    }
    fix = Instruction("To keep what is compiled, go back to what it was.", edits=earlier_tools)
    return [Check("rebuild", "optimization", "warn", summary, fix)]


def _read(setup: Setup, plan: Plan) -> Baseline | None:
    return read_baseline(plan.output_base) if setup.route == "full" else None


def _tools(setup: Setup) -> dict[str, str]:
    chosen = (setup.toolkit, setup.cudnn, setup.compiler, setup.python)
    return {key: tool.path if tool else "" for key, tool in zip(_TOOL_LABELS, chosen, strict=True)}


def _baseline(setup: Setup, plan: Plan, kept: Mapping[str, str]) -> Baseline:
    chosen = (setup.toolkit, setup.cudnn, setup.compiler, setup.python)
    settings = {
        label: f"{dotted(tool.version)} at {tool.path}" if tool else ""
        for label, tool in zip(_TOOL_LABELS.values(), chosen, strict=True)
    }
    settings |= {
        "TensorFlow": plan.tensorflow,
        "Bazel": dotted(setup.bazel_version),
        "the compute capabilities": spell(setup.capabilities),
        "the CPU level": setup.choices.cpu,
    }
    return Baseline(
        tools=_tools(setup),
        settings=settings,
        others=_digest(setup, plan.to_run),
        search_paths=dict(kept),
    )


def _digest(setup: Setup, plan: Plan) -> str:
    options = [
        *(line.partition(" ")[2].lstrip("'\"") for line in plan.bazelrc.splitlines()[1:]),
        *(f"{option.name}={option.value}" for option in setup.source.user_options),
        *(" ".join(words) for words in flag_groups(plan.command[len(plan.bazel) :])),
    ]
    variables = [item for item in plan.environment.items() if item[0] not in _HARMLESS_VARIABLES]
    relevant = [option for option in options if not _HARMLESS.match(option)]
    return short_name(ascii((relevant, sorted(variables), plan.path_prefix)), 16)
