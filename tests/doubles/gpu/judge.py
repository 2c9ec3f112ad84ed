"""judge.py IMAGE VERDICT: decides whether the driver would load a fatbin, a cubin or PTX.

Machine code is judged by NVIDIA's published rule, and PTX by a real ptxas in the place of the
driver's own compiler. It shares no code with the wizard, whose reading of GPU code it checks.
The verdict is one line: the driver's error code, the kind of code, its target, and the reason.
"""

import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

# The driver's error codes.
LOADED = 0
INVALID_IMAGE = 200
NO_BINARY_FOR_GPU = 209
INVALID_PTX = 218
UNSUPPORTED_PTX_VERSION = 222

FATBIN_MAGIC = struct.pack("<I", 0xBA55ED50)
PTX_ENTRY, CUBIN_ENTRY = 1, 2
ONE_ARCHITECTURE_FLAG = 1 << 20

CARD = int(os.environ["STAND_IN_GPU_CAPABILITY"])
DRIVER_CUDA = divmod(int(os.environ["STAND_IN_GPU_CUDA"]) // 10, 100)


class Verdict(NamedTuple):
    code: int
    kind: str
    target: str = ""
    reason: str = ""


class Entry(NamedTuple):
    """What the header of one image in a fatbin says."""

    kind: int
    capability: int
    one_architecture: bool


def judge(file):
    image = file.read_bytes()
    if image.startswith(FATBIN_MAGIC):
        return judge_fatbin(file, list(fatbin_entries(image)))
    if image.startswith(b"\x7fELF"):
        return judge_cubin(image)
    return judge_ptx(image.decode(errors="replace"))


def machine_code_runs(capability):
    """Machine code runs within its major version, from its own minor version upwards."""
    return capability // 10 == CARD // 10 and capability <= CARD


def judge_cubin(header):
    abi_version, (flags,) = header[8], struct.unpack_from("<I", header, 48)
    capability = (flags >> 8 if abi_version >= 8 else flags) & 0xFF
    code = LOADED if machine_code_runs(capability) else NO_BINARY_FOR_GPU
    return Verdict(code, "cubin", f"sm_{capability}")


def fatbin_entries(image):
    (position,) = struct.unpack_from("<H", image, 6)
    while position < len(image):
        kind, header_bytes, body_bytes = struct.unpack_from("<H2xIQ", image, position)
        capability, flags = struct.unpack_from("<I8xQ", image, position + 28)
        yield Entry(kind, capability, bool(flags & ONE_ARCHITECTURE_FLAG))
        position += header_bytes + body_bytes


def judge_fatbin(file, entries):
    """The driver takes machine code that runs, or else the newest PTX that the card can have."""
    usable = [
        entry
        for entry in entries
        if entry.capability == CARD or (entry.capability < CARD and not entry.one_architecture)
    ]
    cubins = [
        entry.capability
        for entry in usable
        if entry.kind == CUBIN_ENTRY and machine_code_runs(entry.capability)
    ]
    if cubins:
        return Verdict(LOADED, "cubin", f"sm_{max(cubins)}")
    if usable_ptx := [entry for entry in usable if entry.kind == PTX_ENTRY]:
        all_ptx = [entry for entry in entries if entry.kind == PTX_ENTRY]
        return judge_ptx(extract_ptx(file)[all_ptx.index(max(usable_ptx))])
    targets = sorted({entry.capability for entry in entries})
    return Verdict(NO_BINARY_FOR_GPU, "fatbin", ",".join(f"sm_{target}" for target in targets))


def extract_ptx(fatbin):
    """Return the text of each PTX image, in the fatbin's order. They are often compressed."""
    command = [os.environ["STAND_IN_GPU_CUOBJDUMP"], "--dump-ptx", fatbin]
    listing = subprocess.check_output(command, text=True, env={})
    sections = re.split(r"^Fatbin (?=\w+ code:$)", listing, flags=re.MULTILINE)
    return [text[text.index("\n.version") :] for text in sections if text.startswith("ptx")]


def judge_ptx(text):
    version = re.search(r"^\s*\.version\s+(\d+)\.(\d+)", text, re.MULTILINE)
    target = re.search(r"^\s*\.target\s+(\w+)", text, re.MULTILINE)
    if not (version and target):
        return Verdict(INVALID_IMAGE, "unknown")

    # A driver before CUDA 11.7 has a later ptxas for its judge. CUDA 11.x reads up to PTX 7.x.
    if DRIVER_CUDA < (11, 7) and (int(version[1]), int(version[2])) > (7, DRIVER_CUDA[1]):
        reason = f"PTX {version[1]}.{version[2]} is newer than the driver's 7.{DRIVER_CUDA[1]}"
        return Verdict(UNSUPPORTED_PTX_VERSION, "ptx", target[1], reason)

    # PTX for sm_90a compiles on a card of 9.0, but only if ptxas is given that very name.
    architecture = target[1] if target[1] == f"sm_{CARD}a" else f"sm_{CARD}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "module.ptx").write_text(text)
        # Optimising would take several times as long, and refuses nothing more.
        command = [os.environ["STAND_IN_GPU_PTXAS"], f"-arch={architecture}", "-O0", "module.ptx"]
        done = subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True)
    if done.returncode == 0:
        return Verdict(LOADED, "ptx", target[1])
    # ptxas 12.0 crashes after it has refused a version, which is still a refusal.
    if done.returncode < 0 and "fatal" not in done.stderr:
        sys.exit(f"ptxas was ended by signal {-done.returncode}, which is no verdict.")
    code = UNSUPPORTED_PTX_VERSION if "Unsupported .version" in done.stderr else INVALID_PTX
    return Verdict(code, "ptx", target[1], " ".join(done.stderr.split())[:500])


if __name__ == "__main__":
    image_file, verdict_file = map(Path, sys.argv[1:])
    # Renamed into place, since another program may be reading the same verdict.
    draft = image_file.with_name(image_file.name + ".verdict")
    draft.write_text("\t".join(map(str, judge(image_file))))
    draft.replace(verdict_file)
