"""Passes each new connection to the worker process with the most room. The kernel alone would spread them at random."""

import asyncio
import logging
import socket
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from gesturewire.server.shared_state import SharedWorkerState, WorkerStatus

log = logging.getLogger(__name__)


def hand_out_connections(listener: socket.socket, pipes: Sequence[socket.socket], shared: SharedWorkerState) -> None:
    """Accept connections for ever, and send each down the pipe of the process that has room and the fewest open."""
    handed = [0] * len(pipes)

    def rank(index: int) -> tuple[bool, bool, int]:
        worker = shared.workers[index]
        return not worker.warm, not worker.has_room, handed[index] - worker.connections_closed

    while True:
        try:
            with listener.accept()[0] as connection:
                index = min(range(len(pipes)), key=rank)
                socket.send_fds(pipes[index], [b"."], [connection.fileno()])
                handed[index] += 1
        except OSError as error:  # The client or the process has gone, or the system is out of file descriptors.
            log.warning("A connection was lost before it was served: %s", error)
            time.sleep(0.1)


class ConnectionReceiver:
    """A worker process's end of its pipe."""

    def __init__(self, pipe: socket.socket, status: WorkerStatus) -> None:
        self._pipe, self._status = pipe, status
        self._connecting: set[asyncio.Task[None]] = set()
        self._connected = 0
        """How many connections have finished connecting, or failed to."""
        self.closed = False

    def start(self, serve: Callable[[socket.socket], Awaitable[object]]) -> None:
        """Have `serve` take over each connection that comes down the pipe."""
        self._serve = serve
        asyncio.get_running_loop().add_reader(self._pipe, self._receive)

    def report(self, open_connections: int) -> None:
        self._status.connections_closed = self._connected - open_connections

    def close(self) -> None:
        self.closed = True
        asyncio.get_running_loop().remove_reader(self._pipe)

    def _receive(self) -> None:
        data, descriptors, *_ = socket.recv_fds(self._pipe, 1, 1)
        if not data:  # The parent has gone.
            return self.close()
        if not descriptors:  # This process is out of file descriptors, so the kernel has closed the connection.
            self._connected += 1
            return None
        self._connecting.add(task := asyncio.create_task(self._connect(socket.socket(fileno=descriptors[0]))))
        return task.add_done_callback(self._connecting.remove)

    async def _connect(self, connection: socket.socket) -> None:
        with suppress(OSError):  # The client left, or failed the TLS handshake.
            await self._serve(connection)
        self._connected += 1
