"""uvicorn's HTTP and WebSocket protocols, with timeouts for the connections that it would keep for ever."""

import asyncio
import math
import time
from typing import Any

from starlette.requests import Request
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from gesturewire.server.settings import Settings

_CHECK_EVERY_S = 1.0
# Backpressure stops our own sends far below this, but not the pongs that answer a client's pings.
_MAX_UNSENT_BYTES = 1024 * 1024


def lift_request_deadline(request: Request) -> None:
    """Exempt a request that has timeouts of its own from its connection's deadline, until it is answered."""
    request.state.has_own_deadline = True


def http_protocol(settings: Settings) -> type[asyncio.Protocol]:
    class HttpProtocol(H11Protocol):
        """Aborts a connection whose next request is not received and answered in time."""

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._transport = transport
            self._start_deadline()

        def on_response_complete(self) -> None:
            self.scope["state"].pop("has_own_deadline", None)
            self._deadline.cancel()
            self._start_deadline()
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            self._deadline.cancel()
            super().connection_lost(exc)

        def handle_websocket_upgrade(self, event: Any) -> None:
            self._deadline.cancel()
            super().handle_websocket_upgrade(event)

        def _start_deadline(self) -> None:
            loop = asyncio.get_running_loop()
            self._deadline = loop.call_later(settings.first_message_timeout_s, self._expire)

        def _expire(self) -> None:
            if not (self.scope and self.scope["state"].get("has_own_deadline")):
                self._transport.abort()

    return HttpProtocol


def websocket_protocol(settings: Settings) -> type[asyncio.Protocol]:
    class WebSocketProtocol(WebSocketsSansIOProtocol):
        """Aborts a connection whose client has vanished or does not read, and frees its buffers when it ends.

        This replaces uvicorn's keep-alive timeout, which waits for a pong. Under backpressure a healthy client's pong
        is stuck behind its own unread frames, so here any data counts as a sign of life.
        """

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._transport = transport
            self._heard_at, self._closing_since, self._blocked_since = time.monotonic(), math.inf, math.inf
            self._check()

        def data_received(self, data: bytes) -> None:
            self._heard_at = time.monotonic()
            super().data_received(data)

        def pause_writing(self) -> None:
            self._blocked_since = time.monotonic()
            super().pause_writing()

        def resume_writing(self) -> None:
            self._blocked_since = math.inf
            super().resume_writing()

        def connection_lost(self, exc: Exception | None) -> None:
            self._next_check.cancel()
            super().connection_lost(exc)
            # The parser is in a reference cycle, so its last message would stay until a full garbage collection.
            self.conn.parser.close()
            self.conn.reader.discard()

        def _check(self) -> None:
            now, transport = time.monotonic(), self._transport
            self._next_check = asyncio.get_running_loop().call_later(_CHECK_EVERY_S, self._check)
            if transport.is_closing():
                self._closing_since = min(self._closing_since, now)
            elif not transport.is_reading():
                self._heard_at = now  # The server has paused reading, so the client is not to blame for the silence.
            if (
                now - self._heard_at > 2 * settings.ping_interval_s
                or now - min(self._closing_since, self._blocked_since) > settings.send_timeout_s
                or transport.get_write_buffer_size() > _MAX_UNSENT_BYTES
            ):
                transport.abort()

    return WebSocketProtocol
