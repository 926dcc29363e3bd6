"""Who may use the server."""

import hmac
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from gesturewire.server.settings import Settings


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


def has_token(settings: Settings, headers: Headers, offered: str | None = None) -> bool:
    if settings.token is None:
        return True
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    offered = offered or (bearer if scheme.lower() == "bearer" else "")
    return hmac.compare_digest(offered.encode(), settings.token.encode())


def origin_is_allowed(settings: Settings, headers: Headers) -> bool:
    """Any web page can open a socket to localhost, so without a token only known pages may."""
    origin = headers.get("origin")
    if settings.token or origin is None or origin in settings.allowed_origins:
        return True
    with suppress(ValueError):
        return is_loopback(urlsplit(origin).hostname)
    return False
