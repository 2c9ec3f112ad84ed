"""`python -m wizard` on a Python that is not ready for it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
RUN_AS_MODULE = "import runpy; runpy.run_module('wizard', run_name='__main__')"


def python(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=ROOT,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr
    return done.returncode, done.stderr


def test_after_a_failed_install_it_says_how_to_install():
    # -S leaves out everything that pip has installed.
    code, said = python("-S", "-m", "wizard")
    assert code == 1
    assert "is not installed in this Python" in said and "pip install ." in said


def test_a_library_that_only_one_command_needs_is_told_of_too():
    hidden = "import sys; sys.modules['daachorse'] = None"
    code, said = python("-c", f"{hidden}; {RUN_AS_MODULE}", "explain", "README.md")
    assert (code, "daachorse is missing" in said) == (1, True)


def test_a_library_that_the_system_blocks_is_told_of_in_the_systems_words(tmp_path):
    (tmp_path / "click.py").write_text("raise ImportError('DLL load failed: blocked by policy')")
    code, said = python("-m", "wizard", PYTHONPATH=str(tmp_path))
    assert (code, "blocked by policy" in said) == (1, True)


def test_an_old_python_is_told_of_the_oldest_that_will_do():
    code, said = python("-c", f"import sys; sys.version_info = (3, 9, 0); {RUN_AS_MODULE}")
    assert (code, "needs Python 3.11 or newer, and this is Python 3.9" in said) == (1, True)


@pytest.mark.parametrize("is_on_path", [True, False])
def test_it_says_what_to_type_where_its_command_is_not_on_path(tmp_path, is_on_path):
    if is_on_path:
        name = "tf-jni-wizard.exe" if os.name == "nt" else "tf-jni-wizard"
        (tmp_path / name).touch(0o755)
    at_a_terminal = "import sys; sys.stderr.isatty = lambda: True"
    code, said = python("-c", f"{at_a_terminal}; {RUN_AS_MODULE}", "history", PATH=str(tmp_path))
    assert (code, "python -m wizard" in said) == (0, not is_on_path)
