"""Names for unfinished files and folders, and clearing those that a killed process left."""

import os
import re
import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path

# The first release put no process id in the name.
_UNFINISHED = re.compile(r"\.(?:(?P<process>[0-9]{1,9})-)?[0-9a-f]{12}\.part")
_ABANDONED_AFTER_SECONDS = 600
# Process ids have up to seven digits.
LONGEST_UNFINISHED_NAME = len(".1234567-0123456789ab.part")


def unfinished_path(folder: str | Path, prefix: str = "") -> Path:
    """Return a new name in the folder, and clear what earlier runs left under such names.

    With no prefix the name is hidden. A folder that other programs share needs one.
    """
    clear_leftovers(folder, prefix)
    return Path(folder, f"{prefix}.{os.getpid()}-{uuid.uuid4().hex[:12]}.part")


def clear_leftovers(folder: str | Path, prefix: str = "") -> None:
    try:
        names = os.listdir(folder)
    except OSError:
        return
    endings = (name.removeprefix(prefix) for name in names if name.startswith(prefix))
    for found in filter(None, map(_UNFINISHED.fullmatch, endings)):
        path = Path(folder, prefix + found[0])
        with suppress(OSError):
            if not _is_abandoned(path, found["process"]):
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()


def _is_abandoned(path: Path, process: str | None) -> bool:
    if process is None:
        return time.time() - path.lstat().st_mtime > _ABANDONED_AFTER_SECONDS
    import psutil

    return not psutil.pid_exists(int(process))
