"""Turns the engine's results into the protocol's messages, which look the same over a socket and in process."""

from datetime import UTC, datetime

from gesturewire.engine.result import Result
from gesturewire.events.detector import Event
from gesturewire_client.protocol import Delay, Gesture

STAGES = "queue", "decode", "inference", "server"
"""The parts of a frame's delay. The last is the sum of the others."""


def stage_times_ms(result: Result, server_ms: float) -> dict[str, float]:
    """The time in each of `STAGES`, for a frame that was answered `server_ms` after it arrived."""
    decode_ms, inference_ms = round(result.decode_ms, 2), round(result.inference_ms, 2)
    queue_ms = round(max(server_ms - decode_ms - inference_ms, 0), 2)
    return dict(zip(STAGES, (queue_ms, decode_ms, inference_ms, server_ms), strict=True))


def gesture_message(event: Event, gesture_id: str, seq: int, stages_ms: dict[str, float]) -> Gesture:
    return Gesture(
        id=gesture_id,
        label=event.label,
        confidence=round(event.confidence, 4),
        person=event.person,
        hand=event.hand,
        seq=seq,
        start_ms=event.start_ms,
        time_ms=event.time_ms,
        server_time=datetime.now(UTC),
        delay=Delay(onset_ms=event.time_ms - event.start_ms, **{f"{name}_ms": ms for name, ms in stages_ms.items()}),
    )
