"""Access control: checks of a request's token, host name and origin."""

import hmac
import ipaddress
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from gesturewire.server.settings import Settings

# Nobody can register a name under these domains, so they cannot be used for DNS rebinding.
_LOCAL_DOMAINS = ".localhost", ".local", ".internal", ".home.arpa", ".svc"

FROM_ELSEWHERE = "This page's origin is not allowed: start the server with --allow-origin ORIGIN, or with --token."


class AccessMiddleware:
    """Refuses an HTTP request for any but the open paths, unless it passes the checks below, and answers for CORS.

    A page whose origin is allowed can read every answer. Any other page can read why it was refused.
    """

    def __init__(self, app: ASGIApp, settings: Settings, open_paths: Collection[str]) -> None:
        self._app, self._settings, self._open_paths = app, settings, open_paths
        self._readable = CORSMiddleware(
            self._guard,
            allow_origins=["*"],
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
            expose_headers=["Retry-After"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_http = scope["type"] == "http"
        readable = is_http and (self._is_guarded(scope) or origin_is_allowed(self._settings, Headers(scope=scope)))
        await (self._readable if readable else self._app)(scope, receive, send)

    def _is_guarded(self, scope: Scope) -> bool:
        return scope["path"] not in self._open_paths

    async def _guard(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if self._is_guarded(scope) else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        if not has_token(self._settings, headers):
            detail = "The token is missing or wrong: send it as `Authorization: Bearer TOKEN`."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        if not host_is_allowed(self._settings, headers):
            detail = "This host name is not allowed: start the server with --allow-origin http://NAME, or with --token."
            return JSONResponse({"detail": detail}, 403)
        if not origin_is_allowed(self._settings, headers):
            return JSONResponse({"detail": FROM_ELSEWHERE}, 403)
        return None


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


def has_token(settings: Settings, headers: Headers, offered: str | None = None) -> bool:
    """Whether the client gave the right token, as `offered` or as a bearer token. True if the server has none."""
    if settings.token is None:
        return True
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    offered = offered or (bearer if scheme.lower() == "bearer" else "")
    # A header cannot hold every character, so a token may come percent-encoded.
    return any(hmac.compare_digest(form.encode(), settings.token.encode()) for form in (offered, unquote(offered)))


def host_is_allowed(settings: Settings, headers: Headers) -> bool:
    """Guards a server with no token against DNS rebinding, in which a web page points its own domain at the server."""
    host = _hostname("//" + headers.get("host", "localhost"))
    if settings.token or (host and host in map(_hostname, settings.allowed_origins)):
        return True
    with suppress(ValueError):
        return bool(ipaddress.ip_address(host))
    return bool(host) and ("." not in host or host.endswith(_LOCAL_DOMAINS))


def origin_is_allowed(settings: Settings, headers: Headers) -> bool:
    """Whether the page that opened this socket, or sent this request, may use the server.

    Any web page can open a socket to localhost, so without a token only loopback and listed origins are allowed.
    """
    origin = headers.get("origin")
    if settings.token or origin is None or origin in settings.allowed_origins:
        return True
    return is_loopback(_hostname(origin))


def _hostname(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""
