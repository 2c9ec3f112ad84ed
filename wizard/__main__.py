"""Starts the wizard, or says why this Python cannot.

It imports nothing but the standard library at first, and an old Python can still read it.
"""

import os
import shutil
import sys

COMMAND = "tf-jni-wizard"
OLDEST_PYTHON = (3, 11)
_EXIT_FAILED = 1


def main() -> int:
    if sys.version_info < OLDEST_PYTHON:
        running = ".".join(map(str, sys.version_info[:2]))
        return _refuse(
            f"{COMMAND} needs Python 3.11 or newer, and this is Python {running}. "
            "Get the newest from https://www.python.org/downloads/ and install the wizard with it."
        )
    try:
        from wizard import cli

        return cli.main()
    # Commands import their libraries on use, so this can come at any time.
    except ImportError as error:
        if (error.name or "").partition(".")[0] in ("wizard", "screens"):
            raise
        return _refuse(_why_not_imported(error))


def _why_not_imported(error: ImportError) -> str:
    if isinstance(error, ModuleNotFoundError):
        return (
            f"{COMMAND} is not installed in this Python, {sys.executable}: the library "
            f"{error.name} is missing. If pip has just failed, its own message above says why.\n"
            "Install it from the folder that holds pyproject.toml:\n"
            "  python -m pip install .\n"
            "If pip refuses to change the system's Python, install it apart:\n"
            "  pipx install ."
        )
    blocked = (
        "\nIf Windows blocked the file, Smart App Control or your company's policy did that. "
        "The wizard then cannot run on Windows itself, but it can in WSL2."
    )
    return (
        f"{COMMAND} could not load one of its libraries: {error}\n"
        f"Installing it again may help.{blocked if os.name == 'nt' else ''}"
    )


def _refuse(reason: str) -> int:
    print(f"Error: {reason}", file=sys.stderr)
    return _EXIT_FAILED


def _tell_how_to_call() -> None:
    """Messages name the command, but Windows' Pythons leave pip's scripts folder off PATH."""
    if sys.stderr.isatty() and not shutil.which(COMMAND):
        print(
            f'The command {COMMAND} is not on PATH here. Type "python -m wizard" in its place.',
            file=sys.stderr,
        )


if __name__ == "__main__":
    code = main()
    if "wizard.cli" in sys.modules:
        _tell_how_to_call()
    sys.exit(code)
