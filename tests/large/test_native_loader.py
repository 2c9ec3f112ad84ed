"""The loader's two native libraries are exactly what their source compiles to."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_pinned_zig_makes_the_same_bytes(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path / "zig"]
    subprocess.run([*install, "ziglang==0.15.2"], check=True)
    (made := tmp_path / "made").mkdir()
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "zig")}
    script = ROOT / "tools/build_native_loader.py"
    subprocess.run([sys.executable, script, made], env=environment, check=True)
    for name in ("libtfjni_loader.so", "tfjni_loader.dll"):
        assert (made / name).read_bytes() == (ROOT / "wizard/data/native" / name).read_bytes()
