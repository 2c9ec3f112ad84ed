"""Turns sightings into findings, in the most specific words that the known values allow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from string import Formatter

from wizard.base.redact import redact_secrets
from wizard.base.versions import parse_version
from wizard.explain.catalogue import Case, pattern
from wizard.explain.finding import MAX_COUNT, Context, Finding
from wizard.explain.scan import Sighting
from wizard.explain.values import system_of, values_of
from wizard.model.instruction import Instruction

_ONLY_A_WARNING = "This alone stops nothing, so it may not be the reason for the error below."


def advise(sightings: Sequence[Sighting], context: Context) -> list[Finding]:
    has_other_error = any(not seen.sign.says for seen in sightings)
    findings = []
    for seen in sightings:
        finding = _finding(_without_secrets(seen), context)
        if has_other_error and seen.sign.rank == "warning":
            finding = replace(finding, cause=f"{finding.cause} {_ONLY_A_WARNING}")
        findings.append(finding)
    return findings


def names_in(wordings: Iterable[str]) -> set[str]:
    """The {values} that they use."""
    fields = (field for wording in wordings for field in Formatter().parse(wording))
    return {name for _, name, _, _ in fields if name}


def wordings_of(case: Case) -> tuple[str, ...]:
    return (case.cause, case.fix, case.by_hand, *case.commands, *case.edits.values())


def _without_secrets(seen: Sighting) -> Sighting:
    """A finding quotes the log, and people pass findings on."""
    passages = tuple(map(redact_secrets, seen.passages))
    return replace(seen, line=redact_secrets(seen.line), passages=passages)


def _finding(seen: Sighting, context: Context) -> Finding:
    failure, values = seen.failure, values_of(seen, context)
    case = case_for(seen, system_of(seen, context), values)
    cause = case.cause or next(each for each in failure.cause if names_in([each]) <= set(values))
    return Finding(
        kind=failure.kind,
        title=case.title or failure.title,
        cause=cause.format_map(values),
        fix=instruction(case, values, by_hand=context.from_elsewhere),
        line=seen.line,
        line_number=seen.line_number,
        count=min(len(seen.line_numbers), MAX_COUNT),
        step=failure.step,
    )


def case_for(seen: Sighting, system: str, values: Mapping[str, str]) -> Case:
    return next(case for case in seen.failure.cases if _applies(case, seen, system, values))


def _applies(case: Case, seen: Sighting, system: str, values: Mapping[str, str]) -> bool:
    needed = {*names_in(wordings_of(case)), *case.below, *case.at_least}
    if case.on not in ("", system) or not needed <= set(values):
        return False
    for name, limit in case.below.items():
        if parse_version(values[name]) >= parse_version(limit):
            return False
    for name, limit in case.at_least.items():
        if parse_version(values[name]) < parse_version(limit):
            return False
    return bool(pattern(case.line).search(seen.line) and pattern(case.near).search(seen.near))


def instruction(case: Case, values: Mapping[str, str], *, by_hand: bool) -> Instruction:
    fix = Instruction(
        text=case.fix.format_map(values),
        commands=tuple(command.format_map(values) for command in case.commands),
        links=case.links,
        flags=case.flags,
        edits={name: wording.format_map(values) for name, wording in case.edits.items()},
    )
    if not by_hand:
        return fix
    # The flags belong to the sentences about the wizard, so they are written into those here.
    text = fix.prose(tuple(_with_value(flag, fix.edits) for flag in fix.flags))
    return replace(fix, text=f"{text} {case.by_hand.format_map(values)}".strip(), flags=())


def _with_value(flag: str, edits: Mapping[str, str]) -> str:
    key = flag.removeprefix("--").replace("-", "_")
    return f"{flag} {edits[key]}" if key in edits else flag
