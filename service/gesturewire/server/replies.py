"""Tells a client what became of its frames, and keeps count."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from gesturewire.engine.result import Outcome, Result
from gesturewire.events.detector import Event
from gesturewire.perception.decoding import BadFrame
from gesturewire.runtime.messages import gesture_message, stage_times_ms
from gesturewire.server.channel import Channel
from gesturewire.server.metrics import Metrics
from gesturewire_client.protocol import Ack, Error, FrameStatus, Modality, Percentiles, Start, Summary

_DELAYS_KEPT = 2000


@dataclass(frozen=True, slots=True)
class Arrival:
    seq: int
    at: float
    """The time of arrival, on the monotonic clock."""
    modality: int = Modality.COLOUR

    def ack(self, status: FrameStatus) -> Ack:
        return Ack(seq=self.seq, status=status, server_ms=self.age_ms(), modality=self.modality or None)

    def age_ms(self) -> float:
        return round(1000 * (time.monotonic() - self.at), 2)


class Replies:
    def __init__(self, channel: Channel, session_id: str, model: str, metrics: Metrics, options: Start) -> None:
        self._channel, self._session_id, self._model, self._metrics = channel, session_id, model, metrics
        self._options = options
        # A client's own names would give the metric any number of series, and show them to whoever reads it.
        self._metric_labels = {gesture.label: "taught" for gesture in options.taught}
        self._frames = dict.fromkeys(get_args(FrameStatus), 0)
        self._gestures, self._last_seq, self._last_stages_ms = 0, 0, dict[str, float]()
        self._delays_ms: deque[float] = deque(maxlen=_DELAYS_KEPT)

    async def answer(self, arrival: Arrival, outcome: Outcome | None) -> None:
        """Send a frame's ack, after its gestures or its error. None means that it was dropped. A fault is raised."""
        if outcome is None:
            await self._send_ack(arrival.ack("dropped"))
        elif isinstance(outcome, BadFrame):
            await self._channel.send(Error(code=outcome.code, message=str(outcome), fatal=False, seq=arrival.seq))
            await self._send_ack(arrival.ack("rejected"))
        elif isinstance(outcome, Exception):
            raise outcome
        elif outcome.processed:
            await self._processed(arrival, outcome)
        else:
            await self._send_ack(arrival.ack("skipped"))

    async def _processed(self, arrival: Arrival, result: Result) -> None:
        ack = arrival.ack("processed")
        stages_ms = stage_times_ms(result, ack.server_ms)
        for stage, milliseconds in stages_ms.items():
            self._metrics.stage_seconds[stage].observe(milliseconds / 1000)
        self._delays_ms.append(ack.server_ms)
        for control in result.controls:
            await self._channel.send(control)
        self._last_seq, self._last_stages_ms = arrival.seq, stages_ms
        await self.send_gestures(result.gestures)
        if self._options.scores:
            ack.scores = {label: round(score, 4) for label, score in result.scores.items()}
            ack.landmarks = [] if result.landmarks is None else [(x, y) for x, y in result.landmarks.round(4).tolist()]
        if self._options.hands:
            ack.hands, ack.faces = list(result.hands), list(result.faces)
        await self._send_ack(ack)

    async def send_gestures(self, events: Sequence[Event]) -> None:
        """Send these as gestures of the last frame that was processed."""
        for event in events:
            self._gestures += 1
            self._metrics.events.labels(self._model, self._metric_labels.get(event.label, event.label)).inc()
            gesture_id = f"{self._session_id}-{self._gestures}"
            await self._channel.send(gesture_message(event, gesture_id, self._last_seq, self._last_stages_ms))

    def summary(self) -> Summary:
        summary = Summary(frames=self._frames, gestures=self._gestures)
        if self._delays_ms:
            p50, p95, p99 = np.percentile(self._delays_ms, [50, 95, 99]).round(2).tolist()
            summary.server_ms = Percentiles(p50=p50, p95=p95, p99=p99)
        return summary

    async def _send_ack(self, ack: Ack) -> None:
        self._frames[ack.status] += 1
        self._metrics.frames[ack.status].inc()
        await self._channel.send(ack)
