"""uvicorn, set up for frames and taught to drain."""

import socket
from pathlib import Path

import uvicorn

from gesturewire.errors import UserError
from gesturewire.server.app import create_app
from gesturewire.server.service import Service
from gesturewire.server.settings import LIMITS


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UserError(f"Cannot listen on {host} port {port}: {error.strerror}. Change --host or --port.") from error
    # Connections inherit it. asyncio sets it only on sockets that it made, and without it an event can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class DrainingServer(uvicorn.Server):
    def __init__(self, service: Service, tls_cert: Path | None, tls_key: Path | None) -> None:
        config = uvicorn.Config(
            create_app(service),
            # Above our own limit, so that a client who is a little over is told why; uvicorn itself only closes.
            ws_max_size=2 * LIMITS.max_frame_bytes,
            ws_per_message_deflate=False,  # JPEG does not compress
            ssl_certfile=tls_cert,
            ssl_keyfile=tls_key,
            log_config=None,
            log_level="warning",  # the lines below this level include URLs, where a careless client puts its token
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._service = service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._service.drain()  # uvicorn would close every socket at once
        await super().shutdown(sockets)
