"""Says what blocks a build and what can be done next. The three fronts only show that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from wizard.base.text import counted
from wizard.flow import questions
from wizard.flow.actions import Action, ActionId
from wizard.flow.pages import TITLES, checks_of
from wizard.flow.review import Review
from wizard.flow.start import caution_of
from wizard.model.choices import OPTIONS, key_of_flag
from wizard.model.downloads import summarise
from wizard.model.instruction import Instruction
from wizard.planning.folders import destination
from wizard.planning.installers import build_tools
from wizard.session.session import Session

if TYPE_CHECKING:
    from wizard.running.pipeline import Build
    from wizard.running.status import Result


def verdict(found: Review) -> str:
    if found.setup.machine.pending:
        return "The wizard is still checking this machine..."
    if count := len(found.failures):
        verb = "blocks" if count == 1 else "block"
        return f"{counted(count, 'failed check')} {verb} the build."
    if found.plan is None:
        return "Nothing has been chosen to build."
    if found.setup.fetches_runtime:
        return f"Ready to set it up. {found.estimate()}"
    return f"Ready to build. {found.estimate()}"


def step_actions(found: Review, step: str) -> list[Action]:
    checks = checks_of(found, step)
    wanted = {check.fix.installs for check in checks if check.status == "fail"}
    if installs := [action for action in install_actions(found) if action.installs in wanted]:
        return installs[:1]
    edits = next((check.fix.edits for check in checks if check.fix.edits), None)
    return [Action("fix", "Apply the fix", edits=edits, step=step)] if edits else []


def install_actions(found: Review) -> list[Action]:
    """What the wizard can install to fix failed checks, in the order in which to do it."""
    wanted = {check.fix.installs for check in found.failures}
    actions = []
    if "download" in wanted and (packages := found.cures):
        asked = questions.downloading(found, summarise(packages, found.setup.machine.fetched))
        # These downloads come before the review, which would tell of it.
        if caution := caution_of(found.setup):
            asked = tuple(replace(each, lines=(caution, "", *each.lines)) for each in asked)
        actions.append(Action("install", "Download what is missing", asked, installs="download"))
    if "bazel" in wanted:
        asked = questions.installing_bazel(found)
        actions.append(Action("install", "Install Bazel", asked, installs="bazel"))
    if "build-tools" in wanted and (installer := build_tools(found.setup)):
        asked = questions.running_installer(installer)
        actions.append(Action("install", "Install Build Tools", asked, installs="build-tools"))
    return actions


def review_actions(found: Review) -> list[Action]:
    """The first is the one to take unless the user picks another."""
    if found.setup.machine.pending:
        return []
    actions = _openings(found)
    install = install_actions(found)[:1]
    actions = install + actions if found.only_lacks_tools else actions + install
    if found.plan is None:
        return actions or [Action("open", f"Go to {TITLES['source']}", step="source")]
    overriding = questions.overriding(found)
    before_building = (
        *overriding,
        *questions.editing(found),
        *questions.downloading(found, found.downloads),
    )
    if found.failures:
        actions.append(Action("build-anyway", "Build anyway", before_building))
    else:
        actions.append(
            Action(
                "build", "Set it up" if found.setup.fetches_runtime else "Build", before_building
            )
        )
    if found.plan.rehearsal:
        actions.append(
            Action(
                "rehearse",
                "Rehearse",
                (*overriding, *questions.downloading(found, found.downloads)),
            )
        )
    return actions


def result_actions(result: "Result") -> list[Action]:
    if result.status == "succeeded":
        return [] if result.artifacts else [Action("review", "Back to the review")]
    retry = Action("retry", "Try again")
    finding = next(iter(result.findings), None)
    if finding is None or finding.step is None:
        return [retry]
    key = _field_of(finding.edits, finding.fix.flags)
    step = OPTIONS[key].step if key else finding.step
    label = f"Fix in {TITLES[step]}"
    if jobs := finding.edits.get("jobs"):
        label = f"Retry with {counted(int(jobs), 'job')}"
    return [Action("fix", label, edits=finding.edits, step=step, key=key), retry]


def among(actions: Sequence[Action], *ids: ActionId) -> Action | None:
    return next((action for action in actions if action.id in ids), None)


def new_build(
    session: Session,
    found: Review,
    action: Action,
    *,
    rehearse: bool = True,
    echo: Callable[[str], None] = lambda _: None,
) -> "Build":
    """For an action that starts a build, once each of its questions has had a yes."""
    # Imported on use, so that the first page need not wait for it.
    from wizard.running.pipeline import Build

    assert found.plan is not None
    return Build(
        session.host,
        found.setup,
        found.plan,
        session.answers,
        destination=destination(found.setup),
        rehearse=rehearse,
        rehearse_only=action.id == "rehearse",
        echo=echo,
        accepted=[licence.id for licence in found.downloads.to_accept],
    )


def _openings(found: Review) -> list[Action]:
    """One for each step at fault, which opens it at the field of its first failure."""
    first_fixes: dict[str, Instruction] = {}
    for check in found.failures:
        first_fixes.setdefault(check.step, check.fix)
    return [
        Action("open", f"Go to {TITLES[step]}", step=step, key=_field_of(fix.edits, fix.flags))
        for step, fix in first_fixes.items()
    ]


def _field_of(edits: Mapping[str, str], flags: Sequence[str]) -> str:
    return next(iter([*edits, *map(key_of_flag, flags)]), "")
