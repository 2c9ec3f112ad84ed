"""Tells how a build is going, one whole line at a time."""

from wizard.base.text import clock
from wizard.console.downloads import download_figures
from wizard.running.status import Status

# Seldom enough for a screen reader to finish one line before the next.
_LEAST_SECONDS, _MOST_SECONDS, _PERCENT_STEP = 5, 120, 5


class Narrator:
    """Speaks at each new phase, warning and twentieth of the work, and after a long silence."""

    def __init__(self, *, tells_phases: bool = True) -> None:
        """Where the log itself is printed, it tells the phases well enough."""
        self._tells_phases = tells_phases
        self._last: Status | None = None
        self._warned = False

    def lines(self, status: Status) -> list[str]:
        warning = status.load.warning
        lines = [f"Warning: {warning}"] if warning and not self._warned else []
        self._warned = bool(warning)
        is_told = self._tells_phases or (status.phase == "Fetch" and status.fetch.total > 0)
        if is_told and self._is_news(status):
            self._last = status
            lines.append(_progress_line(status))
        return lines

    def _is_news(self, status: Status) -> bool:
        if self._last is None or status.phase != self._last.phase:
            return True
        silence = status.elapsed - self._last.elapsed
        gain = (status.fraction - self._last.fraction) * 100
        return silence >= _MOST_SECONDS or (gain >= _PERCENT_STEP and silence >= _LEAST_SECONDS)


def _progress_line(status: Status) -> str:
    progress = status.progress
    parts = [f"[{clock(status.elapsed)}] {status.phase}"]
    if status.phase == "Fetch" and status.fetch.total:
        parts.append(download_figures(status.fetch).removesuffix("."))
    if status.phase == "Compile" and progress.total:
        parts.append(f"{progress.fraction:.0%}, {progress.done} of {progress.total} actions")
    if status.time_left and status.phase == "Compile":
        parts.append(f"{status.time_left} left")
    return ". ".join(filter(None, [*parts, progress.activity]))
