"""The checks of the routes that download TensorFlow. They need few of a build's tools."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from wizard.base.versions import dotted
from wizard.checks import jdk, routes, run_time
from wizard.model.check import Check
from wizard.model.choices import OPTIONS
from wizard.model.instruction import Instruction
from wizard.model.machine import Cudnn, Toolkit
from wizard.model.packages import Package
from wizard.model.prebuilt import PrebuiltRoute
from wizard.model.setup import Setup
from wizard.planning.supplies import OLDEST_COMPILER, cuda_for_ptx, is_new_enough, supplies

_RELEASED_IDS = {"compiler_path": "compiler", "output_root": "output-root"}


def _route(setup: Setup) -> PrebuiltRoute:
    return "official" if setup.route == "official" else "quick"


def _problem(setup: Setup, key: str) -> Check | None:
    if not (problem := setup.machine.named.problems.get(key)):
        return None
    option = OPTIONS[key]
    fix = Instruction("Correct that, or leave it to the wizard.", flags=(option.flag,))
    return Check(_RELEASED_IDS.get(key, key), option.step, "fail", problem, fix)


def check_route(setup: Setup) -> Iterator[Check]:
    # What concerns a card is said at that card's own check.
    found = [each for each in routes.objections(setup, _route(setup)) if not each.is_about_card]
    if found:
        summary = routes.sentences(found)
        yield Check("route", "source", "fail", summary, routes.way_round(setup, found))
    else:
        yield Check("route", "source", "ok", f"The published {setup.title} will be downloaded.")


def check_source(setup: Setup) -> Iterator[Check]:
    source, sources = setup.source, supplies(setup).release.sources
    if problem := _problem(setup, "source"):
        yield problem
    elif sources and source.root and not source.java and "has-java" not in source.traits:
        summary = f"{source.root} has no tensorflow/java folder to take the JNI sources from."
        fix = Instruction("Name a complete checkout, or none.", flags=("SOURCE",))
        yield Check("java-sources", "source", "fail", summary, fix)
    elif sources and source.root:
        yield Check("source", "source", "ok", f"The JNI sources come from {source.title}.")
    elif sources:
        yield Check("source", "source", "ok", f"{sources.title} will be downloaded.")


def check_cuda(setup: Setup) -> Iterator[Check]:
    chosen = supplies(setup)
    yield _library(setup, "cuda", chosen.toolkit, chosen.release.cuda_package)
    yield from run_time.check_driver(
        setup, chosen.cuda_version, cuda_for_ptx(setup, chosen.release)
    )


def check_cudnn(setup: Setup) -> Iterator[Check]:
    chosen = supplies(setup)
    yield _library(setup, "cudnn", chosen.cudnn, chosen.release.cudnn_package)


def _library(
    setup: Setup, key: Literal["cuda", "cudnn"], own: Toolkit | Cudnn | None, package: Package
) -> Check:
    name = "CUDA" if key == "cuda" else "cuDNN"
    if not setup.choices.gpu:
        summary = f"TensorFlow needs no {name} on the CPU alone."
    elif own:
        summary = f"Your {name} {dotted(own.version)} in {own.path} fits, and will be used."
    else:
        summary = f"The wizard provides {name} {package.version}."
    return _problem(setup, key) or Check(key, key, "ok", summary)


def check_capabilities(setup: Setup) -> Iterator[Check]:
    release = supplies(setup).release
    if problem := _problem(setup, "capabilities"):
        yield problem
    elif setup.choices.gpu:
        first, last = (
            release.oldest_card or release.capabilities[0].version,
            release.capabilities[-1],
        )
        summary = f"{release.title} serves capabilities {dotted(first)} to {last.version[0]}.x."
        yield Check("capabilities", "capabilities", "ok", summary)
        yield from run_time.check_cards(setup, release.title, release.fit, routes.for_card(setup))
    else:
        yield Check("capabilities", "capabilities", "ok", "The CPU alone needs no capabilities.")


def check_tools(setup: Setup) -> Iterator[Check]:
    yield _problem(setup, "jdk") or _jdk(setup)
    if setup.compiler:
        yield _problem(setup, "compiler_path") or _compiler(setup)
    if problem := _problem(setup, "output_root"):
        yield problem


def _jdk(setup: Setup) -> Check:
    if package := supplies(setup).package_of("jdk"):
        return Check("jdk", "toolchain", "ok", f"The wizard provides {package.title}.")
    verdict = next(jdk.check(setup))
    if verdict.status not in ("warn", "fail"):
        return verdict
    text = "Name another JDK, or name none and let the wizard provide one."
    fix = Instruction(text, flags=("--jdk",), edits={"jdk": ""})
    return replace(verdict, fix=fix, needs_install=False)


def _compiler(setup: Setup) -> Check:
    chosen = supplies(setup)
    compiler = chosen.compiler
    assert compiler is not None
    name = f"{compiler.kind} {dotted(compiler.version)}"
    fix = Instruction(
        "Name another compiler, or name none and let the wizard choose.",
        flags=("--compiler-path",),
        edits={"compiler": "", "compiler_path": ""},
    )
    if setup.target != "windows" and setup.choices.compiler not in ("", compiler.kind):
        summary = f"No {setup.choices.compiler} {OLDEST_COMPILER} or newer was found."
        return Check("compiler", "toolchain", "fail", summary, fix)
    if chosen.package_of("zig") or chosen.package_of("compiler"):
        return Check("compiler", "toolchain", "ok", f"The wizard provides the compiler {name}.")
    if not setup.machine.is_preview and not is_new_enough(compiler):
        summary = f"{name} cannot compile this C++, which needs version {OLDEST_COMPILER} or newer."
        return Check("compiler", "toolchain", "fail", summary, fix)
    return Check("compiler", "toolchain", "ok", f"The compiler is {name}.")


def check_unused(setup: Setup) -> Iterator[Check]:
    if unused := routes.unused_choices(setup, _route(setup)):
        flags = tuple(OPTIONS[key].flag for key in unused)
        fix = Instruction("Leave those answers out, or take the full route.", flags=flags)
        summary = routes.unused_sentence(setup.route, unused)
        yield Check("unused-choices", "optimization", "warn", summary, fix)
    else:
        yield Check("cpu", "optimization", "ok", "The published build runs on any CPU with AVX.")
