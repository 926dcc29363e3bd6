"""What the outputs' connections share: socket options and the words for a failure."""

import os
import socket
import ssl
import sys
from pathlib import Path

from gesturewire.watch.outbox import DEADLINE_S

# These are OpenSSL's X509_V_ERR codes, which `ssl` does not name.
_OUT_OF_DATE = 9, 10
_WRONG_NAME = 62, 64

SOCKET_OPTIONS: list[tuple[int, int, int]] = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
if sys.platform == "linux":
    # The kernel would otherwise retransmit an event for minutes, even from a closed socket, until a network came back.
    SOCKET_OPTIONS.append((socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(1000 * DEADLINE_S)))


def describe_failure(error: BaseException, host: str, ca_file: Path | None) -> str:
    """The system's words for the first cause. The library's own can quote the request or the answer."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message.rstrip('.')}): {_remedy(error, ca_file)}"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    if isinstance(error, socket.gaierror) and host.endswith(".local"):
        return f"{error.strerror}. A `.local` name cannot be looked up in a container, so give its address"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno) if error.errno > 0 else str(error.strerror)
    cause = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
    return describe_failure(cause, host, ca_file) if cause else "the connection ended without a proper answer"


def _remedy(error: ssl.SSLCertVerificationError, ca_file: Path | None) -> str:
    if error.verify_code in _WRONG_NAME:
        return "connect by a name that the certificate holds, or make one that holds this name"
    if error.verify_code in _OUT_OF_DATE:
        return "renew it, or set this machine's clock"
    return "`ca_file` must hold the authority that signed it" if ca_file else "set `ca_file`"
