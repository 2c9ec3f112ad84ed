"""What another driver or another card means for a library that is already built."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from wizard.base.versions import Version, dotted, parse_version
from wizard.checks import capabilities, gpu, installs
from wizard.checks.objections import FIRST_BLACKWELL
from wizard.model.capabilities import Capability, compiles_on, parse_capabilities, runs_on
from wizard.model.instruction import Instruction
from wizard.model.prebuilt import Kernels, driver_compiles_ptx, driver_for_ptx, driver_is_too_old
from wizard.model.setup import Setup
from wizard.planning.supplies import supplies
from wizard.saved.drift.change import Change
from wizard.saved.drift.delivered import Delivered, kernels_of
from wizard.saved.drift.facts import Facts
from wizard.saved.drift.new_card import replacement

_STATES = {
    "found": "working",
    "no-card": "no card",
    "no-driver": "not running",
    "reboot-needed": "awaiting a reboot",
}


def gpu_changes(before: Facts, now: Facts, setup: Setup, delivered: Delivered) -> Iterator[Change]:
    if "gpu_state" not in before or "gpu_state" not in now:
        return
    if "driver" not in now:
        if before["gpu_state"] != now["gpu_state"]:
            yield _lost(before, now, setup)
        return
    has_new_driver = before.get("driver") != now["driver"]
    has_new_cards = before.get("cards") != now["cards"]
    if not has_new_driver and not has_new_cards:
        return
    kernels = kernels_of(delivered)
    built = _capabilities_of(kernels) or _code_on_record(before, setup)
    if has_new_driver:
        change = _driver(_driver_text(before), now["driver"].value, setup, built)
        yield _unless_ptx_is_too_new(change, setup, kernels)
    if has_new_cards:
        yield _unless_ptx_is_too_new(_cards(before, now, setup, built), setup, kernels)


def _capabilities_of(kernels: Kernels) -> tuple[Capability, ...]:
    # Family code reaches as far as plain machine code does.
    return tuple(
        Capability(each.capability, each.is_ptx, each.suffix.removesuffix("f"))
        for each in sorted(kernels.hand_written)
    )


def _unless_ptx_is_too_new(change: Change, setup: Setup, kernels: Kernels) -> Change:
    """A card with machine code for some kernels may still need its driver to compile the others."""
    report = setup.machine.gpu
    needed = max(
        (kernels.cuda_for_ptx(card.capability) for card in report.gpus if card.capability),
        default=(),
    )
    is_harmless = change.effect == "nothing" and _is_for_this_system(setup)
    if not is_harmless or driver_compiles_ptx(report, needed, setup.system):
        return change
    opening = "The driver is too old to compile the library's GPU code for this card."
    remedy = installs.driver(setup).after(opening)
    return replace(change, effect="reconfigure", remedy=remedy, steps=("gpu",), needs_user=True)


def _code_on_record(before: Facts, setup: Setup) -> tuple[Capability, ...]:
    runtime = setup.machine.named.runtime
    if "capabilities" in before:
        return parse_capabilities(before["capabilities"].value)
    if setup.release:
        return setup.release.capabilities
    return parse_capabilities(runtime.capabilities) if runtime else ()


def _cuda_of(setup: Setup) -> Version:
    """The CUDA that the library runs on; empty if that is not known."""
    if setup.fetches_runtime:
        return supplies(setup).cuda_version
    if runtime := setup.machine.named.runtime:
        return runtime.cuda
    return capabilities.compiling_toolkit(setup).version


def _is_for_this_system(setup: Setup) -> bool:
    return setup.choices.gpu and setup.target == setup.system


def _unused(setup: Setup, what: str) -> Instruction:
    library = f"A library for {setup.target.title()}" if setup.choices.gpu else "A CPU build"
    return Instruction(f"{library} does not use this {what}.")


def _driver_text(facts: Facts) -> str:
    state = facts["gpu_state"].value
    return facts["driver"].value if "driver" in facts else _STATES.get(state, state)


def _lost(before: Facts, now: Facts, setup: Setup) -> Change:
    change = partial(Change, "gpu_state", "Driver", _driver_text(before), _driver_text(now))
    if not _is_for_this_system(setup):
        return change("nothing", _unused(setup, "driver"))
    problem = next(check for check in gpu.check(setup) if check.status != "ok")
    remedy = problem.fix.after(problem.summary)
    return change("reconfigure", remedy, ("gpu",), needs_user=True)


def _driver(before: str, after: str, setup: Setup, built: Sequence[Capability]) -> Change:
    change = partial(Change, "driver", "Driver", before, after)
    if not _is_for_this_system(setup):
        return change("nothing", _unused(setup, "driver"))
    report, cuda = setup.machine.gpu, _cuda_of(setup)
    translates = any(_must_translate(built, card.capability) for card in report.gpus)
    # A driver translates only code from a CUDA that is no newer than itself.
    shipped = driver_for_ptx(cuda, setup.system)
    cannot_translate = translates and parse_version(after) < parse_version(shipped)
    if cannot_translate or driver_is_too_old(report, cuda, setup.system):
        opening = f"It is too old for the library's CUDA {dotted(cuda)}. Rebuilding will not help."
        update = installs.driver(setup).after(opening)
        return change("reconfigure", update, ("gpu", "cuda"), needs_user=True)
    if parse_version(after) > parse_version(before):
        remedy = "This needs no rebuild: a driver runs programs built with any older CUDA."
    elif cuda:
        remedy = "This needs no rebuild: this driver is older, but still new enough."
    else:
        text = "Could not check that this older driver runs the library. Verify it to find out."
        return change("reconfigure", Instruction(text), ("gpu",), is_doubt=True)
    if translates:
        remedy += " It translates the library's GPU code once more, so the next start is slow."
    return change("nothing", Instruction(remedy))


def _has_code(built: Sequence[Capability], card: Version) -> bool:
    return any(runs_on(each, card) for each in built)


def _must_translate(built: Sequence[Capability], card: Version) -> bool:
    """Whether the library serves the card, but only through its PTX."""
    return not _has_code(built, card) and any(compiles_on(each, card) for each in built)


def _serves(setup: Setup, built: Sequence[Capability], card: Version) -> bool:
    if setup.release and card < setup.release.oldest_card:
        return False
    # TensorFlow is not known to work on the newest cards through PTX alone.
    may_translate = card < FIRST_BLACKWELL or setup.route == "sample"
    return _has_code(built, card) or (may_translate and _must_translate(built, card))


def _cards(before: Facts, now: Facts, setup: Setup, built: Sequence[Capability]) -> Change:
    change = partial(Change, "cards", "Card", str(before.get("cards", "none")), str(now["cards"]))
    if not _is_for_this_system(setup):
        return change("nothing", _unused(setup, "card"))
    here = replace(setup, cards=setup.machine.gpu.gpus)
    cards = [card.capability for card in here.cards]
    if not built or not all(cards):
        text = "Could not check that the library runs on this card. Verify it to find out."
        return change("reconfigure", Instruction(text), ("gpu",), is_doubt=True)
    if all(_serves(setup, built, card) for card in cards):
        text = "This needs no rebuild: the library has machine code that runs on it."
        if not all(_has_code(built, card) for card in cards):
            text = (
                "This needs no rebuild: the driver translates the library's GPU code at the first "
                "start, which can take 30 minutes."
            )
        return change("nothing", Instruction(text))
    if setup.choices.card and not any(_serves(setup, built, card) for card in _cards_then(before)):
        text = (
            f"The library does not run on this card. It was made for {setup.choices.card.strip()}, "
            "which this machine did not have then either."
        )
        return change("reconfigure", Instruction(text), ("gpu",), is_doubt=True)
    return replacement(change, here, is_patched="with edits" in str(now.get("revision", "")))


def _cards_then(before: Facts) -> list[Version]:
    numbers = re.findall(r"\((\d+\.\d+)\)", str(before.get("cards", "")))
    return [parse_version(number) for number in numbers]
