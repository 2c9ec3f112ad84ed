"""What the user can do with a good result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from wizard.base import paths
from wizard.base.errors import InputError, WizardError
from wizard.deliver import using
from wizard.model.instruction import NO_FIX, Instruction
from wizard.probes.maven_settings import local_repository
from wizard.running.status import Result
from wizard.session.verifying import check_user_path
from wizard.system.host import Host
from wizard.verify import Verification


@dataclass(frozen=True)
class FollowUp:
    # The letter that takes it.
    key: str
    label: str
    # It asks for one folder, which is also the consent to write there.
    question: str
    suggested: str
    # From the folder as it was typed. It may take a while.
    carry_out: Callable[[str], Instruction | Verification]


def next_command(host: Host, result: Result) -> Instruction:
    if result.status != "succeeded" or not result.artifacts:
        return NO_FIX
    try:
        return using.next_step(host, result.folder)
    except WizardError as error:
        return Instruction(str(error))


def follow_ups(host: Host, result: Result) -> list[FollowUp]:
    folder = result.folder
    if result.status != "succeeded" or not folder or not using.is_dependency(folder):
        return []
    return [
        FollowUp(
            "s",
            "Make a starter project",
            "Which new folder should the Maven project go into?",
            paths.join(host.cwd, "tensorflow-starter"),
            lambda typed: using.make_starter(host, folder, host.typed_path(typed)),
        ),
        FollowUp(
            "i",
            "Install it for Maven",
            "The jars will be copied into this local Maven repository:",
            _suggested_repository(host),
            lambda typed: using.install(host, folder, host.typed_path(typed)),
        ),
        FollowUp(
            "a",
            "Check my application",
            "Name its jar, or its project's folder. For a project, this runs its build.",
            host.cwd,
            partial(check_user_path, host),
        ),
        FollowUp(
            "m",
            "Check my model",
            "Name the folder of your SavedModel, which holds saved_model.pb.",
            "",
            lambda typed: check_user_path(host, folder, model=typed),
        ),
    ]


def _suggested_repository(host: Host) -> str:
    """Return Maven's own, or nothing if its settings cannot be read."""
    try:
        return local_repository(host)
    except InputError:
        return ""
