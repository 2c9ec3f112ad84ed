"""Keeps two wizards from making the same file or folder at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

LOCKS = ".locks"


def lock_for(path: Path) -> FileLock:
    folder = path.parent / LOCKS
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / path.name)


def was_locked(path: Path) -> bool:
    """Whether a wizard has ever set out to make the file. On Windows a lock leaves no trace."""
    return (path.parent / LOCKS / path.name).exists()


@contextmanager
def holding(path: Path, check_stopped: Callable[[], None]) -> Iterator[None]:
    lock = lock_for(path)
    while not lock.is_locked:
        check_stopped()
        with suppress(Timeout):
            lock.acquire(timeout=0.2)
    try:
        yield
    finally:
        lock.release()
