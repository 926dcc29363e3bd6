"""A TCP relay on loopback. Pointing it elsewhere looks to a page like a restart, without the wait for a new server."""

import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Relay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.link = f"http://127.0.0.1:{self.server_address[1]}/"
        self.target = target
        self.clients = []

    def switch_to(self, target):
        """Drops every connection. `target` is the server that gets the next ones, or None for an outage."""
        self.target = target
        while self.clients:
            with suppress(OSError):
                self.clients.pop().shutdown(socket.SHUT_RDWR)


class _Forwarder(BaseRequestHandler):
    def handle(self):
        self.server.clients.append(self.request)
        if target := self.server.target:
            with socket.create_connection(("127.0.0.1", target.port)) as upstream:
                threading.Thread(target=_copy, args=(upstream, self.request), daemon=True).start()
                _copy(self.request, upstream)


def _copy(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


@contextmanager
def relay_to(server):
    with Relay(server) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
            relay.switch_to(None)
