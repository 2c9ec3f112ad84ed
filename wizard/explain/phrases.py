"""Finds the lines that hold any of hundreds of phrases, even if a line break lies inside one."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from itertools import accumulate

from daachorse import DoubleArrayAhoCorasick

# The search's table grows with its alphabet, so bytes beyond ASCII keep only their last four bits.
# That halves the table, and a phrase is long enough to be known by what is left.
_FOLDED = bytes(range(128)).lower() + bytes(128 + code % 16 for code in range(128))
_IGNORED = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) != "\n")
# The table also grows with the phrases' length, so it holds only their starts.
_START_LENGTH = 22


def squeeze(text: str) -> bytes:
    """Only the letters, digits and line feeds, in lower case."""
    return as_written(text).translate(_FOLDED, _IGNORED)


def as_written(text: str) -> bytes:
    return text.encode(errors="ignore")


class PhraseSearch:
    """Compares text and phrases after `spell` has been applied to both."""

    def __init__(self, phrases: Iterable[str], spell: Callable[[str], bytes]) -> None:
        by_start: dict[bytes, dict[str, bytes]] = defaultdict(dict)
        for phrase in phrases:
            by_start[spell(phrase)[:_START_LENGTH]][phrase] = spell(phrase)
        self._groups = list(by_start.values())
        self._spell = spell
        self._automaton = DoubleArrayAhoCorasick(list(by_start))

    def lines_by_phrase(self, text: str, skip: Container[str] = ()) -> dict[str, list[int]]:
        """For each phrase that occurs, the indexes of the lines it starts in, in order."""
        lines = self._spell(text).split(b"\n")
        joined = b"".join(lines)
        starts = defaultdict(list)
        for start, _, number in self._automaton.find_overlapping(joined):
            starts[number].append(start)
        ends = list(accumulate(map(len, lines))) if starts else []
        found = {
            phrase: [bisect_right(ends, at) for at in offsets if joined.startswith(spelt, at)]
            for number, offsets in starts.items()
            for phrase, spelt in self._groups[number].items()
            if phrase not in skip
        }
        return {phrase: list(dict.fromkeys(found[phrase])) for phrase in found if found[phrase]}
