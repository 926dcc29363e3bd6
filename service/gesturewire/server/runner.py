"""The listening socket, and a uvicorn server that is configured for frames and drains its sessions at shutdown."""

import asyncio
import multiprocessing
import socket
import ssl
from functools import partial
from pathlib import Path

import uvicorn

from gesturewire.errors import UserError
from gesturewire.server.app import create_app
from gesturewire.server.connections import http_protocol, websocket_protocol
from gesturewire.server.footprint import return_free_memory
from gesturewire.server.handover import ConnectionReceiver
from gesturewire.server.service import Service
from gesturewire.server.settings import LIMITS

_TICKS_A_SECOND = 10  # This is how often uvicorn calls `on_tick`.


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UserError(f"Cannot listen on {host} port {port}: {error.strerror}. Change --host or --port.") from error
    # Connections inherit TCP_NODELAY, which asyncio sets only on sockets that it made. Without it, Nagle's algorithm
    # can delay an event by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def check_certificate(certificate: Path, key: Path | None) -> None:
    """Raise a `UserError` unless TLS can load this certificate and key."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise UserError(f"{certificate} and its key must be matching, unencrypted PEM files: see --tls-key.") from error


class DrainingServer(uvicorn.Server):
    """It serves the listening sockets that `run` is given, and the connections that come down `pipe`."""

    def __init__(
        self, service: Service, tls_cert: Path | None, tls_key: Path | None, pipe: socket.socket | None = None
    ) -> None:
        config = uvicorn.Config(
            create_app(service),
            http=http_protocol(service.settings),
            ws=websocket_protocol(service.settings),
            ws_ping_interval=service.settings.ping_interval_s,
            ws_ping_timeout=None,  # Our WebSocket protocol has its own keep-alive timeout.
            # This is above our own limit, so that a client who is a little over is told why. uvicorn only closes.
            ws_max_size=2 * LIMITS.max_frame_bytes,
            ws_per_message_deflate=False,  # JPEG does not compress any further.
            ssl_certfile=tls_cert,
            ssl_keyfile=tls_key,
            log_config=None,
            log_level="warning",  # Lower levels log URLs, where a careless client might put its token.
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._service, self._pipe = service, pipe
        self._receiver: ConnectionReceiver | None = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self._pipe:
            state = {"config": self.config, "server_state": self.server_state, "app_state": self.lifespan.state}
            protocol = partial(self.config.http_protocol_class, **state)
            connect = partial(asyncio.get_running_loop().connect_accepted_socket, protocol, ssl=self.config.ssl)
            self._receiver = ConnectionReceiver(self._pipe, connect)

    async def on_tick(self, counter: int) -> bool:
        self._service.regulate()
        if self._receiver:
            self._service.shared.own.connections_closed = self._receiver.connected - len(self.server_state.connections)
        if counter % _TICKS_A_SECOND == 0 or not self._service.shared.own.warm:
            self._service.report()
            if (parent := multiprocessing.parent_process()) and not parent.is_alive():
                self.should_exit = True
        if counter % (5 * _TICKS_A_SECOND) == 0:
            return_free_memory()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._service.drain()  # This comes first, because uvicorn closes every socket at once.
        if self._receiver:
            self._receiver.close()
        await super().shutdown(sockets)
