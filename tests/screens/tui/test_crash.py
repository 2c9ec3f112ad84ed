import pytest

from tests.doubles.machines import linux_machine
from tests.doubles.pilot import app_on

TOKEN = "s3cret"


async def test_a_crash_shows_its_traceback_and_no_variables(capsys):
    def crash(token=TOKEN):
        raise RuntimeError("A fault of the wizard's own")

    app = app_on(linux_machine())
    with pytest.raises(RuntimeError):
        async with app.run_test() as pilot:
            app.call_later(crash)
            await pilot.pause()
    shown = " ".join("".join(capsys.readouterr()).split())
    assert "in crash" in shown and "A fault of the wizard's own" in shown
    assert TOKEN not in shown
