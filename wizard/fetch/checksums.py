"""The SHA-256 that Bazel publishes beside each release, for the versions that have no pin."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wizard.model.packages import Pin

SUFFIX = ".sha256"
_MAX_BYTES = 4096


def checksum_pin(pin: Pin) -> Pin:
    """The checksum's file stays among the downloads, so that a copy of them works offline."""
    return replace(pin, file=pin.file + SUFFIX, location=pin.location + SUFFIX, bytes=_MAX_BYTES)


def published_in(file: Path) -> str:
    """The SHA-256 that the file begins with; empty if there is none, or no such file."""
    with suppress(OSError), file.open("rb") as stream:
        if found := re.match(rb"[0-9a-f]{64}", stream.read(_MAX_BYTES).lower()):
            return found[0].decode()
    return ""
