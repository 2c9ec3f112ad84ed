"""Passwords with every awkward character, any piece of which can be recognised in a text."""

import string

from hypothesis import strategies as st

_MARK = "Qzj"
# Parsers stumble over these most, so they come up more often.
_TRAPS = ("/", "@", "#", "?", ":", "[", "]", " ", "'", '"', "\\", "%2F", "://", "ä", "€")
_GAPS = st.lists(st.sampled_from(_TRAPS) | st.sampled_from(string.punctuation), max_size=3)


@st.composite
def _passwords(draw):
    first, *others = ("".join(gap) for gap in draw(st.lists(_GAPS, min_size=2, max_size=4)))
    # Digits at the start look like a port.
    start = draw(st.sampled_from(["", "", "8080"])) + first
    return (start + "".join(_MARK + gap for gap in others)).strip()


PASSWORDS = _passwords()


def shows_password(text):
    """In any case, since a piece that is taken for a host's name loses its capitals."""
    return _MARK.lower() in text.lower()
