"""On Windows a virus scanner keeps a new file from being renamed or deleted."""

import os

import pytest

from wizard.base import files


@pytest.fixture
def scanner(monkeypatch):
    """Holds every file for some seconds, on a clock that only pauses move."""
    real_replace, pauses = os.replace, []
    monkeypatch.setattr(files.time, "sleep", pauses.append)

    def hold(seconds, code=32):
        def replace(source, target):
            if sum(pauses) < seconds:
                error = PermissionError(13, "The file is being used by another process")
                error.winerror = code
                raise error
            real_replace(source, target)

        monkeypatch.setattr(os, "replace", replace)
        return pauses

    return hold


def test_a_long_scan_is_waited_for(tmp_path, scanner):
    scanner(seconds=12)
    files.write_atomically(tmp_path / "cudnn.dll", "new")
    assert (tmp_path / "cudnn.dll").read_text() == "new"


@pytest.mark.parametrize(("code", "waits"), [(32, True), (None, False)])
def test_a_lasting_refusal_is_reported_and_loses_nothing(tmp_path, scanner, code, waits):
    (tmp_path / "cudnn.dll").write_text("old")
    pauses = scanner(seconds=3600, code=code)
    with pytest.raises(files.WizardError, match="Cannot write"):
        files.write_atomically(tmp_path / "cudnn.dll", "new")
    assert ((tmp_path / "cudnn.dll").read_text(), bool(pauses)) == ("old", waits)
