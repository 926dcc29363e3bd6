"""Carries RTSP or RTMP over TLS on FFmpeg's behalf, since most versions of FFmpeg cannot verify that connection."""

import selectors
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gesturewire_client.failures import NETWORK_TIMEOUT_S

_CHUNK_BYTES = 2**16  # This is more than a TLS record, so that a read leaves nothing which the selector cannot see.


@contextmanager
def tunnel(host: str, port: int, tls: ssl.SSLContext) -> Iterator[int]:
    """Connect to the camera, and yield a port on loopback whose first connection is relayed to it."""
    with (
        socket.create_connection((host, port), NETWORK_TIMEOUT_S) as plain,
        tls.wrap_socket(plain, server_hostname=host) as camera,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        listener.settimeout(NETWORK_TIMEOUT_S)
        relaying = threading.Thread(target=_relay, args=[listener, camera], daemon=True)
        relaying.start()
        try:
            yield listener.getsockname()[1]
        finally:
            relaying.join(NETWORK_TIMEOUT_S)  # FFmpeg has closed its end, and its farewell is still to be passed on.


def _relay(listener: socket.socket, camera: ssl.SSLSocket) -> None:
    """Copy both ways until either end closes. One thread does both, since a TLS socket cannot be shared."""
    with suppress(OSError), listener.accept()[0] as ffmpeg, selectors.DefaultSelector() as selector:
        camera.setblocking(False)
        selector.register(camera, selectors.EVENT_READ, (camera, ffmpeg))
        selector.register(ffmpeg, selectors.EVENT_READ, (ffmpeg, camera))
        for end in (camera, ffmpeg):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while True:
            for key, _ in selector.select():
                sender, receiver = key.data
                try:
                    data = sender.recv(_CHUNK_BYTES)
                except ssl.SSLWantReadError:  # Only part of a record has come, or one that holds no data.
                    continue
                if not data:
                    return
                receiver.sendall(data)
