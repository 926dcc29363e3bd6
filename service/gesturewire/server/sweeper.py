"""Cuts off the connections that uvicorn would keep for ever."""

import time
from collections.abc import Iterable
from typing import Any

from gesturewire.server.settings import Settings

_MAX_UNSENT_BYTES = 1024 * 1024  # our own sends wait far below this, but answers to pings do not


class Sweeper:
    """Those are a request that never arrives whole, and a close or a pong that waits on a client who does not read."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._since: dict[tuple[Any, object], float] = {}

    def sweep(self, connections: Iterable[Any]) -> None:
        now, earlier, self._since = time.monotonic(), self._since, {}
        for connection in connections:
            if connection.transport.is_closing():
                state, patience_s = "closing", self._settings.send_timeout_s
            elif hasattr(connection, "cycle"):  # plain HTTP, which has a new cycle for each request
                state, patience_s = connection.cycle, self._settings.first_message_timeout_s
            elif connection.transport.get_write_buffer_size() > _MAX_UNSENT_BYTES:
                state, patience_s = "unread", 0
            else:
                continue
            since = self._since[connection, state] = earlier.get((connection, state), now)
            if now - since >= patience_s:
                connection.transport.abort()
