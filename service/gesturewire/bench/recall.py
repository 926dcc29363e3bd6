"""Compares the gestures that cameras got from a busy server with those that each would have got alone."""

import asyncio
import json
from collections.abc import Iterable, Sequence

from gesturewire.bench.cameras import STARTING_PLACES, CameraLog, Recognised, frame_message, open_session, starting_at
from gesturewire.bench.scenes import FPS
from gesturewire_client.protocol import End, Start

_MAX_SHIFT = FPS  # An event within this many frames is for the same gesture.

References = Sequence[Sequence[Recognised]]
"""The gestures of a stream that is alone, for each of the places at which cameras start."""


async def gestures_alone(url: str, footage: Sequence[bytes], frames: int) -> list[Recognised]:
    """The gestures in this many frames of the footage, when every frame is processed."""

    async def send() -> None:
        for seq in range(frames):
            await socket.send(frame_message(footage, seq))
        await socket.send(End().model_dump_json())

    async with await open_session(url, Start(mode="lossless")) as socket, asyncio.TaskGroup() as tasks:
        tasks.create_task(send())
        messages = [json.loads(text) async for text in socket]
    return [Recognised(message["label"], message["seq"]) for message in messages if message["type"] == "gesture"]


async def find_references(url: str, footage: Sequence[bytes], frames: int, cameras: int) -> References:
    places = range(min(cameras, STARTING_PLACES))
    return await asyncio.gather(*(gestures_alone(url, starting_at(footage, place), frames) for place in places))


def count_recognised(logs: Iterable[CameraLog], references: References) -> tuple[int, int]:
    """How many of the gestures that were due after the warm-up came, and how many were due."""
    recognised = due = 0
    for log in logs:
        unmatched = list(log.gestures)
        # A gesture in the last half second may be decided a few frames later, after the camera has stopped.
        for wanted in (g for g in references[log.number % len(references)] if g.seq in log.counted[: -FPS // 2]):
            alike = (g for g in unmatched if g.label == wanted.label and abs(g.seq - wanted.seq) <= _MAX_SHIFT)
            if match := next(alike, None):
                unmatched.remove(match)
            recognised, due = recognised + bool(match), due + 1
    return recognised, due
