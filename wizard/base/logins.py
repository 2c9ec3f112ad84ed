"""Finds the login in an address as people type it, where a password may hold any character."""

import re
from dataclasses import dataclass, field

_SCHEME = re.compile(r"[A-Za-z][\w+.-]*://|")
_SERVER = re.compile(r"(?P<host>[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::(?P<port>[0-9]{1,5}))?(?=/|\Z)")
_FULL_HOST = re.compile(r"localhost|[\w-]+(\.[\w-]+)+\.?|\[.*\]")


@dataclass(frozen=True)
class Address:
    """The three parts, with an "@" after a login, add up to what was typed."""

    # With its "://", or empty.
    scheme: str
    login: str = field(repr=False)
    rest: str = field(repr=False)
    # Whether the last "@" could also belong to a path. The login then runs up to it.
    is_ambiguous: bool = False

    @property
    def server(self) -> str:
        """The host with any port. It is empty if there is no valid one."""
        found = _SERVER.match(self.rest)
        return found[0] if found else ""


def split_login(typed: str) -> Address:
    """Take an address apart.

    URL parsers end the login at the first "/", "?" or "#", and so take half of such a password
    for the host. But a path may hold an "@" too, so the reading with the likelier host wins.
    """
    scheme = _SCHEME.match(typed)
    assert scheme
    body = typed[scheme.end() :]
    login, at, rest = body.rpartition("@")
    to_last_at = Address(scheme[0], login, rest)
    if "/" not in login:
        return to_last_at

    before_path = body.partition("/")[0]
    early_login, at, early_server = before_path.rpartition("@")
    early, late = _SERVER.fullmatch(early_server), _SERVER.match(rest)
    if not early:
        return to_last_at
    is_early_likely = bool(_FULL_HOST.fullmatch(early["host"]))
    is_late_likely = bool(late and (late["port"] or _FULL_HOST.fullmatch(late["host"])))
    if is_late_likely and not is_early_likely:
        return to_last_at
    has_no_password = not at and not early["port"]
    if has_no_password or (is_early_likely and not is_late_likely):
        return Address(scheme[0], early_login, body[len(early_login + at) :])
    return Address(scheme[0], login, rest, is_ambiguous=True)
