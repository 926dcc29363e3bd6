"""What the outputs' connections share: socket options, trusted certificates, and the words for a failure."""

import os
import socket
import ssl
import sys
from functools import cache
from pathlib import Path

from gesturewire.watch.outbox import DEADLINE_S

SOCKET_OPTIONS: list[tuple[int, int, int]] = []
if sys.platform == "linux":
    # The kernel would otherwise retransmit an event for minutes, even from a closed socket, until a network came back.
    SOCKET_OPTIONS.append((socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(1000 * DEADLINE_S)))


@cache
def trusting(ca_file: Path | None) -> ssl.SSLContext:
    """A context that trusts this file or else the system's authorities. It is shared, since loading those is slow."""
    return ssl.create_default_context(cafile=ca_file)


def describe_failure(error: BaseException) -> str:
    """The system's words for the first cause. The library's own can quote the request or the answer."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}): set `ca_file`"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno) if error.errno > 0 else str(error.strerror)
    cause = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
    return describe_failure(cause) if cause else "the connection ended without a proper answer"
