"""Fetches video over HTTP on FFmpeg's behalf.

FFmpeg's own client verifies no certificate, has no SHA-256 digest, and sends passwords through `http_proxy`.
"""

import io
import ssl
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from http import HTTPStatus

import httpx

from gesturewire_client.failures import NETWORK_TIMEOUT_S, WRONG_LOGIN, connection_errors, unreadable
from gesturewire_client.frames import SourceError
from gesturewire_client.redaction import redact_url

_MAX_REDIRECTS = 8
_PORTS = {"http": 80, "https": 443}
_HEADERS = {"Accept": "*/*", "Accept-Encoding": "identity", "User-Agent": "gesturewire"}
_GONE = HTTPStatus.NOT_FOUND, HTTPStatus.GONE

_Origin = tuple[str, str, int]


class Missing(SourceError):
    """The server has no such file."""


class WebSession:
    """The requests for one source. A password goes only to the origin that it was given for, and only when asked for.

    It uses httpx's transport and not its client, which would log each whole address.
    """

    def __init__(self, tls: ssl.SSLContext) -> None:
        self._transport, self._cookies = httpx.HTTPTransport(verify=tls), httpx.Cookies()
        self._logins: dict[_Origin, tuple[str, str]] = {}

    def close(self) -> None:
        self._transport.close()

    def get(self, address: str, first_byte: int = 0, last_byte: int | None = None) -> httpx.Response:
        """Follow redirects to a successful answer, whose body is yet to be read. Raises `SourceError`."""
        url = _parse(httpx.URL(), address)
        headers = _HEADERS | {"Range": f"bytes={first_byte}-{'' if last_byte is None else last_byte}"}
        for _ in range(_MAX_REDIRECTS):
            if url.userinfo:
                self._logins[_origin(url)] = url.username, url.password
                url = url.copy_with(username=None, password=None)
            with _errors(url):
                response = self._send_with_login(httpx.Request("GET", url, headers=headers))
            if response.is_success:
                return response
            response.close()
            if not response.has_redirect_location:
                raise _refusal(response)
            previous, url = url, _parse(url, response.headers["Location"])
            is_upgrade = (previous.scheme, url.scheme) == ("http", "https") and previous.host == url.host
            if is_upgrade and (login := self._logins.get(_origin(previous))):
                self._logins[_origin(url)] = login
        raise unreadable(redact_url(address), "it redirects too many times")

    def _send_with_login(self, request: httpx.Request) -> httpx.Response:
        response, login = self._send(request), self._logins.get(_origin(request.url))
        if response.status_code == HTTPStatus.UNAUTHORIZED and login and _sign(request, response, *login):
            response.close()
            return self._send(request)
        return response

    def _send(self, request: httpx.Request) -> httpx.Response:
        request.extensions["timeout"] = httpx.Timeout(NETWORK_TIMEOUT_S).as_dict()
        request.headers.pop("Cookie", None)
        self._cookies.set_cookie_header(request)
        response = self._transport.handle_request(request)
        response.request = request
        self._cookies.extract_cookies(response)
        return response


def read_body(response: httpx.Response) -> Iterator[bytes]:
    """Yield the body as it arrives. Raises `SourceError`."""
    with _errors(response.url):
        yield from response.iter_bytes()


class WebFile:
    """What an address serves, as a file that FFmpeg can read. It can seek if the server takes ranges."""

    def __init__(self, session: WebSession, address: str) -> None:
        response = session.get(address)
        self._session, self._response = session, response
        self.content_type: str = response.headers.get("Content-Type", "").lower()
        self.name = str(response.url)
        """FFmpeg takes a hint of the format from it, and finds a playlist's files by it."""
        total = response.headers.get("Content-Range", "").rpartition("/")[2] or response.headers.get("Content-Length")
        self.size = int(total) if total and total.isdecimal() else 0
        takes_ranges = "Content-Range" in response.headers or response.headers.get("Accept-Ranges") == "bytes"
        self._seekable = takes_ranges and self.size > 0
        self._chunks, self._unread = read_body(response), b""
        self._position = self._body_position = 0
        self._failed = False

    def __iter__(self) -> Iterator[bytes]:
        return iter(lambda: self.read(sys.maxsize), b"")

    def peek(self) -> bytes:
        """Return the next bytes that arrive, and leave them to be read."""
        self._unread = self._unread or next(self._chunks, b"")
        return self._unread

    def seekable(self) -> bool:
        return self._seekable

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Nothing is fetched until the next read, since FFmpeg seeks to the end only to learn the size."""
        self._position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self.size}[whence]
        return self._position

    def read(self, count: int) -> bytes:
        """Return what has arrived, without waiting for `count` bytes."""
        if self._failed or (self._seekable and not 0 <= self._position < self.size):
            return b""
        try:
            if self._position != self._body_position:
                self._fetch_from_position()
            arrived = self.peek()
        except SourceError:
            self._failed = True  # FFmpeg reads again, and PyAV would print every error but the last.
            raise
        data, self._unread = arrived[:count], arrived[count:]
        self._position = self._body_position = self._position + len(data)
        return data

    def _fetch_from_position(self) -> None:
        self._response.close()
        self._response = self._session.get(self.name, self._position)
        if self._position and self._response.status_code != HTTPStatus.PARTIAL_CONTENT:
            raise unreadable(redact_url(self.name), "it stopped serving parts of the file")
        self._chunks, self._unread = read_body(self._response), b""


def _sign(request: httpx.Request, refusal: httpx.Response, user: str, password: str) -> bool:
    """Add the login to the request, as a digest if one is offered. Return False if no offer can be met."""
    offers = refusal.headers.get_list("WWW-Authenticate")
    for offer in (offer for offer in offers if offer.lower().startswith("digest ")):
        # httpx considers only the first offer, and raises one of these if it does not know its algorithm or form.
        with suppress(KeyError, ValueError, NotImplementedError, httpx.ProtocolError):
            flow = httpx.DigestAuth(user, password).auth_flow(request)
            next(flow)
            flow.send(httpx.Response(refusal.status_code, headers={"WWW-Authenticate": offer}, request=request))
            return True
    if any(offer.lower().startswith("basic") for offer in offers):
        next(httpx.BasicAuth(user, password).auth_flow(request))
        return True
    return False


def _refusal(response: httpx.Response) -> SourceError:
    status = response.status_code
    answered = f"it answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
    error = unreadable(redact_url(str(response.url)), WRONG_LOGIN if status == HTTPStatus.UNAUTHORIZED else answered)
    return Missing(*error.args) if status in _GONE else error


def _parse(base: httpx.URL, address: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):  # Their words quote the address.
        url = base.join(address) if base.host else httpx.URL(address)
        if url.scheme in _PORTS and url.host and 0 < _origin(url)[2] < 2**16:
            return url
    raise unreadable(redact_url(address), "it is not a valid http:// or https:// address")


def _origin(url: httpx.URL) -> _Origin:
    return url.scheme, url.host, url.port or _PORTS[url.scheme]


def _errors(url: httpx.URL) -> AbstractContextManager[None]:
    return connection_errors(redact_url(str(url)), *_origin(url)[1:])
