"""The one door through which probes see the operating system. Tests put a double in its place."""

import atexit
import fnmatch
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wizard.base import paths
from wizard.base.text import decode
from wizard.system.code_page import unreadable_letter

if TYPE_CHECKING:
    from wizard.model.machine import GpuReport, Resources, System

PROBE_TIMEOUT = 5.0
MAX_READ_BYTES = 1 << 20
# Every Java repeats these variables as it starts, and they may hold a proxy's password.
_JAVAS_OPTIONS = re.compile(r"(?m)^(NOTE: )?Picked up \w*JAVA\w*_OPTIONS: .*\n?")


@dataclass(frozen=True)
class Outcome:
    """What a short program said. `code` is None if it did not start or did not end in time."""

    code: int | None
    output: str = ""
    timed_out: bool = False


class Host:
    def __init__(self) -> None:
        systems: dict[str, System] = {"win32": "windows", "darwin": "macos"}
        self.system = systems.get(sys.platform, "linux")
        self.environ: Mapping[str, str] = os.environ
        self.home = paths.tidy(os.path.expanduser("~"))
        self.cwd = paths.tidy(os.getcwd())
        self.python_prefix = paths.tidy(sys.base_prefix)

    def getenv(self, name: str) -> str:
        return self.environ.get(name.upper() if self.system == "windows" else name, "")

    def typed_path(self, text: str) -> str:
        path = paths.from_typed(text, self.system, self.getenv, self.home)
        return path if not path or paths.is_absolute(path) else paths.join(self.cwd, path)

    def data_folder(self) -> str:
        from platformdirs import user_data_dir

        return paths.tidy(user_data_dir("tf-jni-wizard", appauthor=False))

    def is_file(self, path: str) -> bool:
        return os.path.isfile(path)

    def is_dir(self, path: str) -> bool:
        return os.path.isdir(path)

    def may_make_folder_in(self, folder: str) -> bool:
        from wizard.system.access import may_make_folder_in

        return may_make_folder_in(folder)

    def java_can_read(self, path: str) -> bool:
        return not unreadable_letter(path)

    def real_path(self, path: str) -> str:
        return paths.tidy(os.path.realpath(path))

    def modified(self, path: str) -> float:
        with suppress(OSError):
            return os.path.getmtime(path)
        return 0

    def list_dir(self, path: str) -> list[str]:
        with suppress(OSError):
            return sorted(os.listdir(path))
        return []

    def read_bytes(self, path: str, limit: int = MAX_READ_BYTES) -> bytes:
        """The start of a file; empty if it cannot be read."""
        if self.is_file(path):
            with suppress(OSError), open(path, "rb") as file:
                return file.read(limit)
        return b""

    def read_text(self, path: str, limit: int = MAX_READ_BYTES) -> str:
        return decode(self.read_bytes(path, limit)).replace("\r\n", "\n")

    def glob(self, folder: str, pattern: str) -> list[str]:
        """Paths under the folder. Only the pattern has wildcards, so any folder name is safe."""
        found = [folder] if folder else []
        for part in filter(None, pattern.split("/")):
            if any(wildcard in part for wildcard in "*?["):
                found = [
                    paths.join(base, name)
                    for base in found
                    for name in self.list_dir(base)
                    if fnmatch.fnmatchcase(name.lower(), part.lower())
                ]
            else:
                found = [paths.join(base, part) for base in found]
        return [path for path in found if self.is_file(path) or self.is_dir(path)]

    def search_path(self, variable: str = "PATH") -> list[str]:
        entries = self.getenv(variable).split(";" if self.system == "windows" else ":")
        return list(dict.fromkeys(paths.tidy(paths.unquote(entry)) for entry in entries if entry))

    def program(self, name: str) -> str:
        return f"{name}.exe" if self.system == "windows" else name

    def which_all(self, name: str) -> list[str]:
        files = (paths.join(folder, self.program(name)) for folder in self.search_path() if folder)
        return [file for file in files if self.is_file(file)]

    def run(
        self,
        argv: Sequence[str],
        *,
        timeout: float = PROBE_TIMEOUT,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
    ) -> Outcome:
        """Run a short program with no shell and no input. `env` adds to the environment."""
        # A file, not a pipe: a grandchild that keeps the pipe open would outlast the timeout.
        with tempfile.TemporaryFile() as output:
            try:
                process = subprocess.Popen(
                    argv,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    env={**self.environ, **(env or {})},
                    cwd=cwd,
                    start_new_session=True,
                )
            except OSError as error:
                return Outcome(None, error.strerror or str(error))
            _running.add(process)
            try:
                code: int | None = process.wait(timeout)
            except subprocess.TimeoutExpired:
                code = None
                _kill(process)
            _running.discard(process)
            output.seek(0)
            text = decode(output.read(MAX_READ_BYTES)).replace("\r\n", "\n")
        return Outcome(code, _JAVAS_OPTIONS.sub("", text), timed_out=code is None)

    def registry_keys(self, key: str) -> list[str]:
        """Subkeys of a key written as `HKLM/SOFTWARE/...`."""
        if sys.platform == "win32":
            import winreg

            with suppress(OSError), _open_key(key) as handle:
                return [winreg.EnumKey(handle, i) for i in range(winreg.QueryInfoKey(handle)[0])]
        return []

    def registry_value(self, key: str, name: str) -> str:
        if sys.platform == "win32":
            import winreg

            with suppress(OSError), _open_key(key) as handle:
                return str(winreg.QueryValueEx(handle, name)[0])
        return ""

    def nvml(self) -> "GpuReport | None":
        from wizard.system.nvml import read_nvml

        return read_nvml()

    def resources(self) -> "Resources":
        from wizard.system.resources import read_resources

        return read_resources()

    def free_mib(self, path: str) -> int | None:
        """Free space on the volume that holds the path, or will hold it."""
        import psutil

        for folder in filter(self.is_dir, paths.lineage(path)):
            with suppress(OSError):
                return psutil.disk_usage(folder).free >> 20
        return None


_running: set[subprocess.Popen[bytes]] = set()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait(1)


@atexit.register
def _kill_hung_probes() -> None:
    for process in list(_running):
        _kill(process)


if sys.platform == "win32":

    def _open_key(key: str) -> Any:
        import winreg

        hive, _, rest = key.partition("/")
        root = winreg.HKEY_LOCAL_MACHINE if hive == "HKLM" else winreg.HKEY_CURRENT_USER
        return winreg.OpenKey(root, rest.replace("/", "\\"))
