"""Measures how memory and the cost of a frame depend on the number of open sessions."""

import asyncio
import json
from collections.abc import Sequence

import websockets
from pydantic import BaseModel

from gesturewire.bench.cameras import open_session
from gesturewire.bench.servers import Server
from gesturewire.bench.streams import measure
from gesturewire_client.protocol import FrameHeader, Start

_BUSY_STREAMS = 4
_FRAMES_EACH = 3  # A session's state reaches its full size once it has tracked a hand.


class Crowd(BaseModel):
    """The server's memory and CPU cost at one number of open sessions."""

    sessions: int
    server_mb: float
    kb_each: float
    """The memory added by each session that was opened since the previous row."""
    cpu_ms: float
    """The CPU time for each frame of four streams that run beside the idle sessions."""


async def measure_crowds(server: Server, frames: Sequence[bytes], sizes: Sequence[int], seconds: float) -> list[Crowd]:
    # This warm-up makes the libraries allocate their buffers before memory is measured.
    await asyncio.to_thread(measure, server, frames, _BUSY_STREAMS, 1)
    sockets: list[websockets.ClientConnection] = []
    crowds = []
    for size in sizes:
        before_mb, added = server.usage().memory_mb, size - len(sockets)
        for number in range(len(sockets), size):
            sockets.append(socket := await open_session(server.url, Start(mode="lossless")))
            for seq in range(_FRAMES_EACH):
                await socket.send(FrameHeader(seq, 67 * seq).pack() + frames[(7 * number + seq) % len(frames)])
                while json.loads(await socket.recv())["type"] != "ack":
                    pass
        after_mb = server.usage().memory_mb
        level = await asyncio.to_thread(measure, server, frames, _BUSY_STREAMS, seconds)
        each = round(1000 * (after_mb - before_mb) / added)
        crowds.append(Crowd(sessions=size, server_mb=round(after_mb), kb_each=each, cpu_ms=level.cpu_ms))
    await asyncio.gather(*(socket.close() for socket in sockets))
    return crowds
