"""Turns the answers into a preset: what the user meant, without what is peculiar to one machine."""

from dataclasses import replace

from wizard.base import paths
from wizard.base.errors import InputError
from wizard.base.owned import NotOursError, create
from wizard.base.versions import dotted
from wizard.model.answers import Answers
from wizard.model.capabilities import spell
from wizard.model.choices import OPTIONS, Choices
from wizard.model.option import Answer
from wizard.model.setup import Setup
from wizard.saved.drift.records import Records, baseline_of, resolved_paths
from wizard.saved.presets.library import Library, checked_name
from wizard.saved.presets.preset import CHOICE_KEYS, HINT_KEYS, Preset, secrets_note
from wizard.saved.presets.storable import anchored, without_secrets
from wizard.saved.presets.writing import preset_text
from wizard.session.settled import settled
from wizard.session.tools import TOOLS
from wizard.system.host import Host


def save_preset(host: Host, name: str, setup: Setup, description: str = "") -> Preset:
    """Save the choices, and record the machine beside them. The probes must have ended."""
    library, now = Library(host), capture(host, setup, checked_name(name))
    if library.is_saved(name):
        earlier = library.load(name)
        tensorflow = now.tensorflow or earlier.tensorflow
        now = replace(earlier, answers=now.answers, tensorflow=tensorflow, notes=now.notes)
    saved = library.save(replace(now, description=description or now.description))
    Records(setup.machine.wizard_home).save(baseline_of(host, setup, saved.name))
    return saved


def capture(host: Host, setup: Setup, name: str) -> Preset:
    choices, problems = setup.choices, setup.machine.named.problems
    readable = [key for key in CHOICE_KEYS if key not in problems]
    chosen = {
        key: choices.answer(key)
        for key in readable
        if key in ("gpu", "cpu") or choices.answer(key) != Choices().answer(key)
    }
    typed = {key: anchored(host, key, str(choices.answer(key))) for key in HINT_KEYS}
    resolved = {key: path for key, path in resolved_paths(setup).items() if key in HINT_KEYS}
    hints = portable(host, typed | resolved)
    answers, left_out = without_secrets({**_detected(setup), **chosen, **_named(setup), **hints})
    unread = (f"Left out: {problems[key]}" for key in CHOICE_KEYS if key in problems)
    for_one_run = (
        f"A preset never holds {option.flag}, so give it each time."
        for key, option in OPTIONS.items()
        if not option.in_presets and choices.answer(key)
    )
    notes = (*unread, *for_one_run, *secrets_note(left_out))
    return Preset(name, answers, tensorflow=dotted(setup.source.tensorflow), notes=notes)


def portable(host: Host, answers: Answers) -> dict[str, Answer]:
    """Paths in the user's own folder start with ~, which names nobody and holds for a teammate."""
    home = host.home.rstrip("/") + "/"
    return {
        key: f"~/{str(answer).removeprefix(home)}"
        if key in HINT_KEYS and home != "/" and str(answer).startswith(home)
        else answer
        for key, answer in answers.items()
    }


def exported_text(preset: Preset, *, hints: bool = True) -> str:
    kept = {key: each for key, each in preset.answers.items() if hints or key not in HINT_KEYS}
    if "runtime" in preset.answers and not hints:
        # Only that hint may say that this is no full build.
        kept.setdefault("route", "quick")
    return preset_text(replace(preset, answers=kept))


def export_preset(host: Host, preset: Preset, typed: str, *, hints: bool = True) -> str:
    """Write it to a new file, or into a folder, and give the file's path."""
    if not (target := host.typed_path(typed)):
        raise InputError("Name the file to write.")
    target = paths.join(target, f"{preset.name}.toml") if host.is_dir(target) else target
    try:
        create(target, exported_text(preset, hints=hints))
    except NotOursError as error:
        raise InputError(str(error)) from error
    return target


def _detected(setup: Setup) -> dict[str, str]:
    """What detection settled soundly, so that the preset gives the same library elsewhere."""
    found: dict[str, str] = {}
    if setup.route in ("official", "quick"):
        found["route"] = setup.route
    if setup.fetches_runtime:
        found["runtime_version"] = settled(setup, "runtime_version")
    for tool in TOOLS:
        install = tool.chosen(setup) if tool.version_key else None
        # With no checkout, nothing says that the version found is the one needed.
        if install and setup.source.root and tool.is_sound(setup, install):
            found[tool.version_key] = dotted(install.version[:2])
    if not setup.choices.card and any(card.capability for card in setup.cards):
        found["capabilities"] = spell(setup.capabilities)
    return found


def _named(setup: Setup) -> dict[str, str]:
    """What to look for where a named path is missing."""
    named = setup.machine.named
    installs = {tool.version_key: tool.named(named) for tool in TOOLS if tool.version_key}
    found = {key: dotted(each.version[:2]) for key, each in installs.items() if each}
    return found | ({"compiler": named.compiler.kind} if named.compiler else {})
