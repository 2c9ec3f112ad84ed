"""The end of a build: its files go into the result's folder, and a JVM tries them."""

from dataclasses import replace
from functools import partial

from wizard.base.errors import WizardError
from wizard.deliver import Delivery, using
from wizard.model.machine import GpuReport
from wizard.model.setup import Setup
from wizard.running.acceptance import is_for_other_cards, judged, leaves_gpu_unused
from wizard.running.status import Result
from wizard.session.verifying import trial_of
from wizard.system.host import Host
from wizard.verify import hand_over
from wizard.verify.handover import UNWATCHED, Watcher
from wizard.verify.trial import DEFAULT_TIMEOUT


def deliver_and_verify(
    host: Host,
    setup: Setup,
    delivery: Delivery,
    destination: str,
    watcher: Watcher = UNWATCHED,
    timeout: float = DEFAULT_TIMEOUT,
) -> Result:
    trial = replace(trial_of(setup), timeout=timeout)
    if setup.target != setup.system:
        delivery = replace(delivery, is_for_this_machine=False)
    elif trial.jdk:
        delivery = replace(delivery, java_home=trial.jdk.path)
    if is_for_other_cards(setup) or leaves_gpu_unused(setup) or setup.target != setup.system:
        trial = replace(trial, gpu=GpuReport())
    handed = hand_over(host, delivery, destination, trial, partial(judged, setup), watcher)
    ending = ", but it failed verification." if handed.failed else "."
    done = "Set up" if setup.fetches_runtime else "Built"
    return Result(
        "failed" if handed.failed else "succeeded",
        f"{done} {setup.title}{ending}",
        folder=handed.folder,
        artifacts=handed.written,
        findings=handed.verification.findings,
        verification=handed.verification.checks,
        capabilities=handed.verification.capabilities,
        notes=(*handed.notes, *([] if handed.failed else _publish(host, handed.folder))),
    )


def _publish(host: Host, folder: str) -> list[str]:
    """Let this user's programs find the result. Returns a note on whatever would still hide it."""
    notes = []
    try:
        using.make_findable(host, folder)
    except WizardError as error:
        notes.append(
            f"{error} So a program that Maven, Gradle or an IDE starts will find the result only "
            "if the variable TF_JNI_CUDA names its folder."
        )
    if hidden := using.past_mirror(host, folder):
        notes.append(str(hidden))
    return notes
