"""Turns the libraries' errors into a `SourceError` that says what to do, and that holds no secret of the address."""

import errno
import math
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager

import av
import httpx

from gesturewire_client.frames import SourceError
from gesturewire_client.tls import ANY, fetch_fingerprint

NETWORK_TIMEOUT_S = 10.0
WRONG_LOGIN = "it refused the login (401): check the user and the password"

_NO_ANSWER = "it did not answer in time"
_TRUST = "`trust` (`--trust` for `stream`)"


def unreadable(name: str, reason: str) -> SourceError:
    return SourceError(f"Cannot read {name} as video: {reason}.")


@contextmanager
def ffmpeg_errors(name: str, timeout_at: float = math.inf) -> Iterator[None]:
    """An error after `timeout_at` is called a timeout, which FFmpeg's RTSP client would report as invalid data."""
    try:
        yield
    except av.FFmpegError as error:
        if isinstance(error, av.error.ExitError) or time.monotonic() >= timeout_at:
            reason = _NO_ANSWER
        elif isinstance(error, av.error.HTTPUnauthorizedError):
            reason = f"{WRONG_LOGIN}. If they are right, set the camera's RTSP digest to MD5 alone, and not SHA-256"
        elif error.errno == errno.EIO and _is_local_name(name):  # FFmpeg has no other error for an unknown name.
            reason = _not_found(name)
        else:
            reason = str(error.strerror)
        error.args = error.args[:2]  # The rest holds the whole address, and stays reachable as `__context__`.
        raise unreadable(name, reason) from None


@contextmanager
def connection_errors(name: str, host: str, port: int) -> Iterator[None]:
    """For httpx and for sockets. httpx's own words can quote the request or the answer, so they are never shown."""
    try:
        yield
    except (httpx.HTTPError, OSError, UnicodeError) as error:
        reason = _explain(error, name, host, port)
        error.args = ()
        raise unreadable(name, reason) from None


def _explain(error: BaseException, name: str, host: str, port: int) -> str:
    if isinstance(error, httpx.TimeoutException | TimeoutError):
        return _NO_ANSWER
    if isinstance(error, ssl.SSLCertVerificationError):
        return _untrusted(error, fetch_fingerprint(host, port, NETWORK_TIMEOUT_S))
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason}). Check the port. For a camera with old ciphers, set {_TRUST} to `{ANY}`"
    if isinstance(error, socket.gaierror | UnicodeError):
        return _not_found(name)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if cause := error.__cause__ or error.__context__:
        return _explain(cause, name, host, port)
    return "the connection ended without a proper answer"


def _untrusted(error: ssl.SSLCertVerificationError, fingerprint: str | None) -> str:
    return (
        f"its certificate is not trusted ({error.verify_message.rstrip('.')}), so no password was sent. "
        f"To trust the certificate that it shows now, set {_TRUST} to `{fingerprint or 'sha256:FINGERPRINT'}`. "
        f"Or set it to your authority's PEM file, or to `{ANY}` to turn the check off"
    )


def _not_found(name: str) -> str:
    advice = ". A `.local` name does not resolve in a container, so give the camera's address"
    return "its name was not found" + (advice if _is_local_name(name) else "")


def _is_local_name(name: str) -> bool:
    """`name` has a scheme, a host and perhaps a port."""
    return name.partition("://")[2].partition(":")[0].lower().endswith(".local")
