"""The load generator: simulated cameras that send frames on a schedule, and record what becomes of each frame."""

import asyncio
import json
import math
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import websockets

from gesturewire.bench.scenes import FPS
from gesturewire.errors import UserError
from gesturewire_client.protocol import End, FrameHeader, Start

_MAX_IN_FLIGHT = 4
_GOLDEN = (5**0.5 - 1) / 2  # Multiples of the golden ratio, modulo 1, stay evenly spread however many there are.
STARTING_PLACES = 8
"""Cameras begin at this many places in the footage, so that what each should recognise is quick to find out."""


class Recognised(NamedTuple):
    label: str
    seq: int


@dataclass
class CameraLog:
    number: int
    counted: range
    """The frames that came after the warm-up. The statistics are of these alone."""
    frames: Counter[str] = field(default_factory=Counter)
    """Counts by ack status, with `unsent` for frames that the camera skipped because too many were in flight."""
    round_trips_ms: list[float] = field(default_factory=list)
    """The latency of each processed frame, from its capture to its ack."""
    server_ms: list[float] = field(default_factory=list)
    gestures: list[Recognised] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    refusal: str | None = None
    """The code of the error with which the server turned the camera away, or later closed it."""
    acked: int = 0


class FrameStats:
    """The statistics of several cameras together."""

    def __init__(self, logs: Sequence[CameraLog]) -> None:
        self.frames = sum((log.frames for log in logs), Counter[str]())
        self.round_trips_ms = [ms for log in logs for ms in log.round_trips_ms]
        self.server_ms = [ms for log in logs for ms in log.server_ms]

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
    joining_s: float = 0
    """The cameras start sending one after another, over this much of the warm-up."""
    speed: float = 1
    """The sending rate, as a multiple of real time."""
    polite: bool = True
    """True when the camera respects backpressure, by skipping frames while too many are in flight."""

    def delay_s(self, camera: int) -> float:
        return camera * _GOLDEN % 1 * max(self.joining_s, 1 / FPS / self.speed)

    def counted(self, camera: int) -> range:
        rate, late = FPS * self.speed, int(self.delay_s(camera) * FPS * self.speed)
        first, end = round(self.warm_up_s * rate), math.ceil((self.warm_up_s + self.seconds) * rate)
        return range(max(first - late, 0), end - late)


def starting_at(frames: Sequence[bytes], camera: int) -> list[bytes]:
    """The footage from this camera's place in it, round to that place again."""
    start = camera % STARTING_PLACES * len(frames) // STARTING_PLACES
    return [*frames[start:], *frames[:start]]


def frame_message(footage: Sequence[bytes], seq: int) -> bytes:
    return FrameHeader(seq, 1000 * seq / FPS).pack() + footage[seq % len(footage)]


async def connect(url: str, options: Start | None = None) -> websockets.ClientConnection:
    """A socket that has sent `start`. Its first message is `ready`, or a refusal."""
    socket = await websockets.connect(url, compression=None, proxy=None, open_timeout=60, ping_interval=None)
    await socket.send((options or Start()).model_dump_json(exclude_none=True))
    return socket


async def open_session(url: str, options: Start | None = None) -> websockets.ClientConnection:
    socket = await connect(url, options)
    if (ready := json.loads(await socket.recv()))["type"] != "ready":
        raise UserError(f"The server refused a session: {ready.get('message')}")
    return socket


async def film(
    url: str, frames: Sequence[bytes], cameras: Iterable[int], schedule: CameraSchedule, begin_at: float = 0
) -> list[CameraLog]:
    """Open a session for each camera, and then stream the footage from them all. Every frame must get one ack."""
    sockets = {number: await open_session(url) for number in cameras}
    begin_at = max(begin_at, time.monotonic())
    filming = (Camera(socket, n, schedule).run(starting_at(frames, n), begin_at) for n, socket in sockets.items())
    return await asyncio.gather(*filming)


class Camera:
    def __init__(self, socket: websockets.ClientConnection, number: int, schedule: CameraSchedule) -> None:
        self._socket, self._schedule, self._log = socket, schedule, CameraLog(number, schedule.counted(number))
        self._captured_at: dict[int, float] = {}
        self._answered = asyncio.Event()

    async def run(self, footage: Sequence[bytes], begin_at: float) -> CameraLog:
        """Stream the footage in a loop, until the schedule ends or the server closes the session."""
        async with self._socket, asyncio.TaskGroup() as tasks:
            sending = tasks.create_task(self._send(footage, begin_at + self._schedule.delay_s(self._log.number)))
            try:
                async for text in self._socket:
                    self._record(json.loads(text))
            except websockets.ConnectionClosedError:
                self._log.refusal = self._log.refusal or "closed"
            sending.cancel()
        return self._log

    async def _send(self, footage: Sequence[bytes], begin_at: float) -> None:
        with suppress(websockets.ConnectionClosed):
            for seq in range(self._log.counted.stop):
                due = begin_at + seq / FPS / self._schedule.speed
                await asyncio.sleep(due - time.monotonic())
                if self._schedule.polite and len(self._captured_at) >= _MAX_IN_FLIGHT:
                    self._log.frames["unsent"] += seq in self._log.counted
                else:
                    self._captured_at[seq] = due
                    await self._socket.send(frame_message(footage, seq))
            while self._captured_at:
                self._answered.clear()
                await asyncio.wait_for(self._answered.wait(), 60)
            await self._socket.close()

    def _record(self, message: dict[str, Any]) -> None:
        log = self._log
        match message["type"]:
            case "ack":
                took_ms, log.acked = 1000 * (time.monotonic() - self._captured_at.pop(message["seq"])), log.acked + 1
                self._answered.set()
                if message["seq"] in log.counted:
                    log.frames[message["status"]] += 1
                    if message["status"] == "processed":
                        log.round_trips_ms.append(took_ms)
                        log.server_ms.append(message.get("server_ms", took_ms))
            case "gesture":
                log.gestures.append(Recognised(message["label"], message["seq"]))
            case "warning":
                log.warnings.append(message["code"])
            case "error" if message["fatal"]:
                log.refusal = message["code"]


async def churn(url: str, frames: Sequence[bytes], sessions: int) -> None:
    """Open and close short sessions, eight at a time. Every second one is cut off with its frames in flight."""

    async def visit(numbers: range) -> None:
        for number in numbers:
            socket = await open_session(url, Start(mode="lossless"))  # These are never refused for load.
            for seq in range(2):
                await socket.send(frame_message([frames[(number + seq) % len(frames)]], seq))
            if number % 2:
                socket.transport.abort()
            else:
                await socket.send(End().model_dump_json())
            await socket.wait_closed()

    await asyncio.gather(*(visit(range(first, sessions, 8)) for first in range(8)))
