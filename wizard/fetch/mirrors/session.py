"""Puts the user's logins, headers and proxy on each request, and only where they belong."""

import base64
from collections.abc import Mapping
from typing import Any

import requests
from requests.utils import get_environ_proxies, select_proxy

from wizard.base.logins import Address, split_login
from wizard.fetch.errors import UnavailableError
from wizard.fetch.place import NO_PROXY, Access, Place, quoted_login, unquoted_login


class AccessSession(requests.Session):
    """Decides anew for each hop of a redirect, which may lead to another company's server."""

    def __init__(self, access: Access) -> None:
        super().__init__()
        self._access = access

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        access, url = self._access, request.url or ""
        proxy = _proxy_url(_proxy_for(access, url))
        options["proxies"] = {"all": proxy} if proxy else {}
        for name, _ in access.headers:
            request.headers.pop(name, None)
        if not self._is_trusted(url):
            return super().send(request, **options)
        *earlier, last = _credentials(access)
        for headers in earlier:
            request.headers.update(headers)
            response = super().send(request, **options)
            if response.status_code != requests.codes.unauthorized:
                return response
            response.close()
        request.headers.update(last)
        return super().send(request, **options)

    def _is_trusted(self, url: str) -> bool:
        trusted = self._access.trusted_address
        return bool(trusted) and not self.should_strip_auth(trusted, url)  # type: ignore[no-untyped-call]

    def rebuild_proxies(self, prepared_request: Any, proxies: Any) -> dict[str, str]:
        """Leave it to `send`. The library's own way fails on many a password."""
        return {}


def shown_proxy(place: Place) -> str:
    """Return the host and port of the proxy for a place, without its login; empty if none."""
    proxy = _proxy_for(place.access, place.address)
    return proxy.server if proxy else ""


def _proxy_for(access: Access, url: str) -> Address | None:
    if access.proxy == NO_PROXY:
        return None
    typed = access.proxy or select_proxy(url, get_environ_proxies(url))
    if not typed:
        return None
    address = split_login(typed.strip().strip("\"'"))
    # A proxy's address has no path, so its login always runs to the last "@".
    more, at, rest = address.rest.rpartition("@")
    login = "@".join(filter(None, (address.login, more))) if at else address.login
    return Address(address.scheme or "http://", login, rest)


def _proxy_url(proxy: Address | None) -> str:
    if proxy is None:
        return ""
    if not proxy.server:
        raise UnavailableError("could not be asked, as the proxy has no valid host and port")
    if not proxy.login:
        return proxy.scheme + proxy.server
    user, password = unquoted_login(proxy.login)
    if proxy.scheme.lower().startswith("http"):
        # The library sends a proxy's login in Latin-1, so give it the characters of those bytes.
        user, password = (_encodings(part)[0].decode("latin-1") for part in (user, password))
    return f"{proxy.scheme}{quoted_login(user, password)}@{proxy.server}"


def _credentials(access: Access) -> list[Mapping[str, Any]]:
    """List the sets of headers to try in turn, until the server accepts one."""
    headers = {name: _encodings(value)[0] for name, value in access.headers}
    if not access.login:
        return [headers]
    logins = (base64.b64encode(each).decode() for each in _encodings(":".join(access.login)))
    return [{"Authorization": f"Basic {login}", **headers} for login in logins]


def _encodings(text: str) -> list[bytes]:
    """HTTP leaves the encoding of a login open: pip and Maven send Latin-1, and mamba UTF-8."""
    utf_8 = text.encode(errors="surrogateescape")
    if text.isascii() or max(text) > "\xff":
        return [utf_8]
    return [text.encode("latin-1"), utf_8]
