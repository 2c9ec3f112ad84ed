"""Compiles wizard/data/native/loader.c for Linux and Windows.

    python -m pip install ziglang==0.15.2
    python tools/build_native_loader.py [FOLDER]

It runs on Linux, with a JDK's javac on PATH. That release of zig makes the same bytes on every
machine. The libraries go beside the source, or into FOLDER.
"""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "wizard/data/native/loader.c"
# glibc 2.17 is the oldest that any published TensorFlow loads with.
TARGETS = {"libtfjni_loader.so": "x86_64-linux-gnu.2.17", "tfjni_loader.dll": "x86_64-windows-gnu"}


def build(folder: Path) -> None:
    javac = shutil.which("javac") or sys.exit("A JDK's javac must be on PATH, for its jni.h.")
    include = Path(javac).resolve().parents[1] / "include"
    sha256 = hashlib.sha256(SOURCE.read_bytes()).hexdigest()
    for name, target in TARGETS.items():
        with tempfile.TemporaryDirectory() as scratch:
            command = [
                *(sys.executable, "-m", "ziglang", "cc", "-target", target),
                *("-shared", "-Os", "-s", "-Wall", f'-DSOURCE_SHA256="{sha256}"'),
                # JNI's types have the same sizes on both systems.
                *(f"-I{include}", f"-I{include}/linux"),
                *(str(SOURCE.resolve()), "-o", name),
            ]
            subprocess.run(command, cwd=scratch, check=True)
            shutil.copyfile(Path(scratch, name), folder / name)


if __name__ == "__main__":
    build(Path(sys.argv[1]) if len(sys.argv) > 1 else SOURCE.parent)
