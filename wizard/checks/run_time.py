"""Can a ready-made TensorFlow run on these cards, with this driver?"""

from collections.abc import Callable, Iterator

from wizard.base.versions import Version, dotted, parse_version
from wizard.checks import installs
from wizard.checks.objections import card_name
from wizard.model.check import Check, Status
from wizard.model.instruction import NO_FIX, Instruction
from wizard.model.prebuilt import (
    SERVED,
    Fit,
    driver_compiles_ptx,
    driver_for_ptx,
    driver_is_too_old,
    oldest_driver,
)
from wizard.model.setup import Setup
from wizard.planning.supplies import is_for_this_machine, known_cards


def check_cards(
    setup: Setup, title: str, fit: Callable[[Version], Fit], fix: Instruction
) -> Iterator[Check]:
    """`fix` is for a card that is not served."""
    cards = known_cards(setup)
    # Beside a card that is served, one that was only detected may be there for the display.
    is_spare = any(fit(card) in SERVED for card in cards) and not setup.choices.card
    for index, card in enumerate(setup.cards):
        if card.capability not in cards:
            continue
        name = card_name(setup, card)
        verdicts: dict[Fit, tuple[Status, str]] = {
            "runs": ("ok", f"{title} has GPU code for {name}."),
            "compiles": (
                "warn",
                f"{title} has no code made for {name}. The driver translates it at the first "
                "start, which can take 30 minutes.",
            ),
            "too-new": (
                "warn",
                f"{title} and its CUDA are older than {name}, and are not known to work on it.",
            ),
            "partial": (
                "warn" if is_spare else "fail",
                f"{title} cannot run Add, Mul and many other ops on {name}, with any driver.",
            ),
            "too-old": ("warn" if is_spare else "fail", f"{title} cannot run on {name}."),
        }
        found = fit(card.capability)
        status, summary = verdicts[found]
        yield Check(
            f"covers-{index}", "capabilities", status, summary, NO_FIX if found in SERVED else fix
        )


def check_driver(setup: Setup, cuda: Version, for_ptx: Version | None = None) -> Iterator[Check]:
    """Yield the verdict on this machine's driver.

    `for_ptx` is the CUDA whose PTX the driver must compile: empty for none, None if not known.
    """
    report = setup.machine.gpu
    if not (setup.choices.gpu and report.gpus and cuda and is_for_this_machine(setup)):
        return
    driver, system = report.gpus[0].driver, setup.system
    shipped = driver_for_ptx(cuda, system)
    if driver_is_too_old(report, cuda, system):
        needed = oldest_driver(cuda, system) or "a newer one"
        summary = f"Driver {driver} is too old for CUDA {dotted(cuda)}, which needs {needed}."
        fix = installs.driver(setup)
        yield Check("cuda-driver", "cuda", "fail", summary, fix, needs_install=True)
    elif for_ptx and not driver_compiles_ptx(report, for_ptx, system):
        summary = (
            f"Driver {driver} is too old to compile this TensorFlow's GPU code for this card, "
            f"which needs {driver_for_ptx(for_ptx, system) or 'a newer one'}."
        )
        fix = installs.driver(setup)
        yield Check("cuda-driver", "cuda", "fail", summary, fix, needs_install=True)
    elif for_ptx is None and parse_version(driver) < parse_version(shipped):
        summary = (
            f"Driver {driver} runs CUDA {dotted(cuda)}, but the few ops that it has to compile "
            f"itself may need {shipped}."
        )
        yield Check("cuda-driver", "cuda", "warn", summary, installs.driver(setup))
    else:
        yield Check("cuda-driver", "cuda", "ok", f"Driver {driver} runs CUDA {dotted(cuda)}.")
