"""The load generator: simulated cameras that send frames on a schedule, and record what becomes of each frame."""

import asyncio
import json
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import websockets

from gesturewire.bench.scenes import FPS
from gesturewire.errors import UserError
from gesturewire_client.protocol import End, FrameHeader, Start

_MAX_IN_FLIGHT = 4
_GOLDEN = (5**0.5 - 1) / 2  # Multiples of the golden ratio, modulo 1, stay evenly spread however many there are.


@dataclass
class FrameStats:
    frames: Counter[str] = field(default_factory=Counter)
    """Counts by ack status, with `unsent` for frames that a camera skipped because too many were in flight."""
    round_trips_ms: list[float] = field(default_factory=list)
    """The latency of each processed frame, from its capture to its ack."""
    server_ms: list[float] = field(default_factory=list)

    def __add__(self, other: "FrameStats") -> "FrameStats":
        return FrameStats(
            self.frames + other.frames, self.round_trips_ms + other.round_trips_ms, self.server_ms + other.server_ms
        )

    @property
    def processed_share(self) -> float:
        return self.frames["processed"] / max(self.frames.total(), 1)

    def percentile(self, rank: float) -> float:
        """A percentile of the round trips in milliseconds, or a minute if no frame was processed."""
        return round(float(np.percentile(self.round_trips_ms or [60_000], rank)), 1)


@dataclass(frozen=True)
class CameraSchedule:
    seconds: float
    """The length of the measurement, after the warm-up."""
    warm_up_s: float = 1
    speed: float = 1
    """The sending rate, as a multiple of real time."""
    polite: bool = True
    """True when the camera respects backpressure, by skipping frames while too many are in flight."""


async def open_session(url: str, options: Start | None = None) -> websockets.ClientConnection:
    socket = await websockets.connect(url, compression=None, proxy=None, open_timeout=60, ping_interval=None)
    await socket.send((options or Start()).model_dump_json(exclude_none=True))
    if (ready := json.loads(await socket.recv()))["type"] != "ready":
        raise UserError(f"The server refused a session: {ready.get('message')}")
    return socket


async def film(
    url: str, frames: Sequence[bytes], cameras: range, schedule: CameraSchedule, begin_at: float = 0
) -> FrameStats:
    """Stream the frames from several cameras at once, and return their combined statistics.

    Each camera starts at a different point in the footage and in the frame period. Every frame must get one ack.
    """
    sockets = [await open_session(url) for _ in cameras]
    begin_at = max(begin_at, time.monotonic())
    runs = (
        _run(socket, frames, number * _GOLDEN % 1, schedule, begin_at)
        for socket, number in zip(sockets, cameras, strict=True)
    )
    return sum(await asyncio.gather(*runs), FrameStats())


async def _run(
    socket: websockets.ClientConnection,
    frames: Sequence[bytes],
    offset: float,
    schedule: CameraSchedule,
    begin_at: float,
) -> FrameStats:
    stats, rate, answered = FrameStats(), FPS * schedule.speed, asyncio.Event()
    first_counted, count = round(schedule.warm_up_s * rate), math.ceil((schedule.warm_up_s + schedule.seconds) * rate)
    captured_at: dict[int, float] = {}

    async def send() -> None:
        for seq in range(count):
            due = begin_at + (seq + offset) / rate
            await asyncio.sleep(due - time.monotonic())
            if schedule.polite and len(captured_at) >= _MAX_IN_FLIGHT:
                stats.frames["unsent"] += seq >= first_counted
                continue
            captured_at[seq] = due
            await socket.send(
                FrameHeader(seq, 1000 * seq / FPS).pack() + frames[int(seq + offset * len(frames)) % len(frames)]
            )
        while captured_at:
            answered.clear()
            await asyncio.wait_for(answered.wait(), 60)
        await socket.close()

    async with socket, asyncio.TaskGroup() as tasks:
        tasks.create_task(send())
        async for text in socket:
            if (ack := json.loads(text))["type"] == "ack":
                took_ms = 1000 * (time.monotonic() - captured_at.pop(ack["seq"]))
                answered.set()
                if ack["seq"] >= first_counted:
                    stats.frames[ack["status"]] += 1
                    if ack["status"] == "processed":
                        stats.round_trips_ms.append(took_ms)
                        stats.server_ms.append(ack.get("server_ms", took_ms))
    return stats


async def churn(url: str, frames: Sequence[bytes], sessions: int) -> None:
    """Open and close short sessions, eight at a time. Every second one is cut off with its frames in flight."""

    async def visit(numbers: range) -> None:
        for number in numbers:
            socket = await open_session(url)
            for seq in range(2):
                await socket.send(FrameHeader(seq, 1000 * seq / FPS).pack() + frames[(number + seq) % len(frames)])
            if number % 2:
                socket.transport.abort()
            else:
                await socket.send(End().model_dump_json())
            await socket.wait_closed()

    await asyncio.gather(*(visit(range(first, sessions, 8)) for first in range(8)))
