"""Runs every benchmark, or those named."""

import compileall
import os
import sys
import sysconfig
import tempfile
from pathlib import Path

from benchmarks import applications, explain_speed, fetching, long_build, responsiveness

BENCHMARKS = {
    "first-screen": responsiveness.first_screen,
    "verdict": responsiveness.path_verdict,
    "doctor": responsiveness.doctor,
    "overhead": long_build.overhead,
    "flood": long_build.flood,
    "setup": fetching.first_setup,
    "unpacking": fetching.with_downloads_at_hand,
    "application": applications.measure,
    "explain": lambda folder: explain_speed.measure(),
}

if __name__ == "__main__":
    # As pip does. uv does not, and a Textual that is compiled at each start flatters the ratios.
    root = Path(__file__).parents[1]
    for code in (root / "wizard", root / "screens", sysconfig.get_path("purelib")):
        compileall.compile_dir(code, quiet=2)
    for name in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TF_JNI_WIZARD_HOME"] = f"{folder}/home"
            for label, figure in BENCHMARKS[name](Path(folder)).items():
                print(f"{name:<13}{label:<52}{figure:>12,.3f}", flush=True)
