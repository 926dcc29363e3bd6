"""Sockets that have not yet sent their first message. They take no seat, and only so many are kept."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gesturewire.server.channel import CloseCode, Refusal
from gesturewire_client.protocol import ErrorCode


class PendingConnections:
    """When it is full the longest-waiting goes, so silent sockets cannot shut out a client that speaks at once."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._waiting: dict[asyncio.Timeout, None] = {}

    @asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        if len(self._waiting) >= self._room:
            oldest = next(iter(self._waiting))
            del self._waiting[oldest]
            oldest.reschedule(0)
        try:
            async with asyncio.timeout(None) as patience:
                self._waiting[patience] = None
                try:
                    yield
                finally:
                    self._waiting.pop(patience, None)
        except TimeoutError:
            message = "Too many sockets are open and silent: connect again, and send start or a frame at once."
            raise Refusal(CloseCode.FULL, ErrorCode.SERVER_FULL, message) from None
