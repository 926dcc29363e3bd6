"""Which certificates a connection trusts."""

import hashlib
import re
import socket
import ssl
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

Trust = str | Path | None
"""Which certificate a camera may show.

By default it is one for the camera's name from the system's authorities, and with a PEM file one from those in the
file. `sha256:` and a fingerprint accepts only that certificate, whatever its name and dates. `any` accepts all.
"""

ANY = "any"

_FINGERPRINT = re.compile(r"(?:sha-?256[:= ]+)?((?:[0-9a-f]{2}[: ]?){32})", re.IGNORECASE)
_CHOICES = f"give `sha256:` and a certificate's fingerprint, a PEM file of authorities, or `{ANY}`"

_Context = TypeVar("_Context", bound=ssl.SSLContext)


def trusting(ca_file: Path | None) -> ssl.SSLContext:
    """A new context that verifies its peer against this file, or else against the system's authorities."""
    context = ssl.create_default_context(cafile=ca_file)
    if ca_file:
        # From Python 3.13 a certificate must have extensions that home-made ones lack, such as those of Mosquitto's
        # recipe. The signature, the dates and the name are still verified.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def names_file(trust: str | Path) -> bool:
    return isinstance(trust, Path) or not (trust == ANY or _FINGERPRINT.fullmatch(trust))


@cache  # Loading the authorities is slow, and a snapshot URL is connected to several times a second.
def camera_context(trust: Trust) -> ssl.SSLContext:
    """The context for a camera's connections. Raises `ValueError` if `trust` is none of its forms."""
    if trust is None:
        return trusting(None)
    if names_file(trust):
        try:
            return trusting(Path(trust))
        except OSError as error:
            reason = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise ValueError(f"cannot use this as a file ({reason}): {_CHOICES}") from None
    if match := _FINGERPRINT.fullmatch(str(trust)):
        pinned = _unverified(_PinnedContext)
        pinned.digest = bytes.fromhex(match[1].replace(":", ""))
        return pinned
    context = _unverified(ssl.SSLContext)
    # Old cameras have only old ciphers, and refusing those protects nothing when anyone may answer.
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    return context


def fetch_fingerprint(host: str, port: int, timeout_s: float) -> str | None:
    """The fingerprint of the certificate that a host shows, in the form of `Trust`. Nothing is sent but a handshake."""
    with (
        suppress(OSError),
        socket.create_connection((host, port), timeout_s) as plain,
        camera_context(ANY).wrap_socket(plain, server_hostname=host) as secure,
    ):
        return f"sha256:{_digest(secure).hex()}"
    return None


class _PinnedContext(ssl.SSLContext):
    """Accepts one certificate. Its sockets are checked before anything can be written to them."""

    digest: bytes

    def wrap_socket(self, *args: Any, **options: Any) -> ssl.SSLSocket:
        secure = super().wrap_socket(*args, **options)
        if _digest(secure) != self.digest:
            secure.close()
            error = ssl.SSLCertVerificationError()
            error.verify_message = "it is not the one whose fingerprint was given"
            raise error
        return secure


def _unverified(kind: type[_Context]) -> _Context:
    context = kind(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _digest(secure: ssl.SSLSocket) -> bytes:
    return hashlib.sha256(secure.getpeercert(binary_form=True) or b"").digest()
