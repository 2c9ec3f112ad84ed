"""The folder that the last good build left: whether it is still whole, and what code it holds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wizard.base import paths
from wizard.base.errors import InputError
from wizard.base.text import counted
from wizard.deliver.delivery import is_cuda_library
from wizard.deliver.manifest import Manifest, read_manifest
from wizard.model.instruction import Instruction
from wizard.model.prebuilt import Kernels
from wizard.model.setup import Setup
from wizard.saved.drift.change import Change
from wizard.saved.history import History

_AGAIN = "Otherwise make it again, which reuses whatever is still there of the earlier work."


@dataclass(frozen=True)
class Delivered:
    # Where the build left it. Empty if the history does not say.
    recorded: str
    # Where it is now, with its manifest. Empty and None if it was not found.
    folder: str = ""
    manifest: Manifest | None = None


def find_delivered(setup: Setup, was_named: bool) -> Delivered:
    """The result's folder among the answers is where the user says that it went."""
    kind = (setup.source.location, setup.route, "succeeded")
    records = History(setup.machine.wizard_home).records()
    recorded = next((r.folder for r in records if (r.source, r.route, r.outcome) == kind), "")
    answered = setup.machine.named.folders.get("out", "")
    for folder in filter(None, (answered, recorded) if was_named else (recorded, answered)):
        with suppress(InputError):
            if manifest := read_manifest(folder):
                return Delivered(recorded, folder, manifest)
    return Delivered(recorded)


def result_changes(delivered: Delivered, earlier_answer: str, setup: Setup) -> Iterator[Change]:
    if not delivered.recorded:
        return
    change = partial(Change, "result", "Result", delivered.recorded, steps=("toolchain",))
    lost = partial(change, effect="reconfigure", needs_user=True, is_doubt=True)
    if delivered.manifest is None:
        text = f"If you moved it, name its new folder. {_AGAIN}"
        yield lost("not found", remedy=Instruction(text, flags=("--out",)))
    elif missing := _missing(delivered.folder, delivered.manifest, setup):
        more = f" and {counted(len(missing) - 1, 'other')}" if len(missing) > 1 else ""
        remedy = Instruction(f"Put back what is missing. {_AGAIN}")
        yield lost(f"without {missing[0]}{more}", remedy=remedy)
    elif delivered.folder not in (delivered.recorded, earlier_answer):
        remedy = Instruction("The library is whole there.", edits={"out": delivered.folder})
        yield change(delivered.folder, "reconfigure", remedy)


def _missing(folder: str, manifest: Manifest, setup: Setup) -> list[str]:
    """Only what Java loads counts: the example and the guides are the user's to delete."""
    loaded = (name for name in manifest.files if name.endswith(".jar") or _is_native(name))
    missing = [name for name in loaded if not Path(folder, name).exists()]
    # A full build's toolkit and cuDNN are compared as tools, which also finds where they went.
    if setup.route != "full" and setup.target == setup.system:
        outside = filter(paths.is_absolute, manifest.library_folders)
        missing += [each for each in outside if not Path(each).is_dir()]
    return missing


def _is_native(name: str) -> bool:
    return bool({".dll", ".so", ".dylib"} & set(Path(name).suffixes))


def kernels_of(delivered: Delivered) -> Kernels:
    """Empty if none could be read, as when the libraries are packed in a jar."""
    # Imported late, as only a changed card or driver needs these slow imports.
    from wizard.verify.fatbin import read_kernels
    from wizard.verify.reader import read_binary

    names = delivered.manifest.files if delivered.manifest else ()
    ours = [name for name in names if _is_native(name) and not is_cuda_library(paths.name(name))]
    try:
        return read_kernels(read_binary(paths.join(delivered.folder, name)) for name in ours)
    except InputError:
        return Kernels()
