"""What the user must agree to first. Each function gives no question where none is due."""

from wizard.base import paths
from wizard.base.text import counted, size
from wizard.flow.actions import Question
from wizard.flow.review import Review
from wizard.model.downloads import DownloadSummary
from wizard.planning.folders import destination
from wizard.planning.installers import Installer


def overriding(found: Review) -> tuple[Question, ...]:
    if not found.failures:
        return ()
    failed = (f"- {check.summary}" for check in found.failures)
    lines = ("These are known to break the build:", *failed)
    return (Question("Build anyway?", lines, "Build anyway", consent="--force", is_cautious=True),)


def editing(found: Review) -> tuple[Question, ...]:
    if not found.edits:
        return ()
    opening = 'These steps change the checkout. The command "tf-jni-wizard undo" takes them back.'
    lines = (opening, *(f"- {edit}" for edit in found.edits))
    return (Question("Allow these changes?", lines, "Allow them"),)


def installing_bazel(found: Review) -> tuple[Question, ...]:
    setup = found.setup
    lines = (
        f"Bazel {setup.bazel_range} will go into {setup.machine.tools_folder}.",
        "Nothing outside that folder changes.",
    )
    return (Question("Install Bazel?", lines, "Install"),)


def running_installer(installer: Installer) -> tuple[Question, ...]:
    question = Question(
        f"Install Microsoft's {installer.name}?",
        (installer.facts, "By installing it you accept Microsoft's licence:"),
        "Accept and install",
        consent="--accept-licenses",
        links=(installer.licence,),
        is_cautious=True,
    )
    return (question,)


def downloading(found: Review, summary: DownloadSummary) -> tuple[Question, ...]:
    if not summary.pins:
        return ()
    amount = size(summary.download_bytes)
    if summary.unsized:
        amount = f"more than {amount}"
    titles = ", ".join(
        each.title for each in summary.packages if set(each.pins) & set(summary.pins)
    )
    where, result = found.setup.machine.wizard_home, destination(found.setup)
    if summary.result_bytes and where not in paths.lineage(result):
        where = f"{where} and {result}"
    lines = (
        f"The wizard will download {amount}, and needs {size(summary.disk_bytes)} of disk space "
        f"in {where}. It changes no setting of this machine.",
        "",
        f"It downloads: {titles}.",
        "",
        *_licence_lines(summary),
    )
    licences = summary.to_accept
    question = Question(
        "Accept the licences, and download?" if licences else "Download these?",
        lines,
        "Accept and download" if licences else "Download",
        consent="--accept-licenses",
        links=tuple(each.url for each in licences),
        is_cautious=bool(licences),
    )
    return (question,)


def _licence_lines(summary: DownloadSummary) -> list[str]:
    others = sum(not each.needs_consent for each in summary.licences)
    if summary.accepted_before and not summary.to_accept:
        return [
            "All of it is free. You have accepted these licences before:",
            *(f"- {each.name}" for each in summary.accepted_before),
        ]
    if not summary.to_accept:
        return ["All of it is free, and none of its licences needs your consent."]
    rest = f" Besides {counted(others, 'open-source licence')}," if others else ""
    must = "you must" if others else "You must"
    return [
        f"All of it is free.{rest} {must} accept these:",
        *(f"- {each.name}" for each in summary.to_accept),
    ]
