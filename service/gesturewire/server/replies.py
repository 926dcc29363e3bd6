"""Tells a client what became of its frames, and keeps count."""

import time
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import get_args

import numpy as np

from gesturewire.engine.engine import Result
from gesturewire.models.spec import ModelSpec
from gesturewire.perception.decoding import BadFrame
from gesturewire.server.channel import Channel
from gesturewire.server.metrics import STAGES, Metrics
from gesturewire_client.protocol import Ack, Delay, Error, FrameStatus, Gesture, Modality, Percentiles, Summary

_DELAYS_KEPT = 2000


@dataclass(frozen=True, slots=True)
class Arrival:
    seq: int
    at: float
    """On the monotonic clock."""
    modality: int = Modality.COLOUR

    def ack(self, status: FrameStatus) -> Ack:
        return Ack(seq=self.seq, status=status, server_ms=self.age_ms(), modality=self.modality or None)

    def age_ms(self) -> float:
        return round(1000 * (time.monotonic() - self.at), 2)


class Replies:
    def __init__(self, channel: Channel, session_id: str, spec: ModelSpec, metrics: Metrics, scores: bool) -> None:
        self._channel, self._session_id, self._spec, self._metrics = channel, session_id, spec, metrics
        self._with_scores = scores
        self._frames = dict.fromkeys(get_args(FrameStatus), 0)
        self._gestures = 0
        self._delays_ms: deque[float] = deque(maxlen=_DELAYS_KEPT)

    async def passed_over(self, arrival: Arrival, status: FrameStatus) -> None:
        await self._send_ack(arrival.ack(status))

    async def rejected(self, arrival: Arrival, problem: BadFrame) -> None:
        await self._channel.send(Error(code=problem.code, message=str(problem), fatal=False, seq=arrival.seq))
        await self.passed_over(arrival, "rejected")

    async def processed(self, arrival: Arrival, result: Result) -> None:
        ack = arrival.ack("processed")
        server_ms, decode_ms, inference_ms = ack.server_ms, round(result.decode_ms, 2), round(result.inference_ms, 2)
        queue_ms = round(max(server_ms - decode_ms - inference_ms, 0), 2)
        stages_ms = queue_ms, decode_ms, inference_ms, server_ms
        for histogram, milliseconds in zip(self._metrics.stage_seconds, stages_ms, strict=True):
            histogram.observe(milliseconds / 1000)
        self._delays_ms.append(server_ms)
        for event in result.events:
            self._gestures += 1
            self._metrics.events.labels(self._spec.name, event.label).inc()
            stages = {f"{stage}_ms": milliseconds for stage, milliseconds in zip(STAGES, stages_ms, strict=True)}
            gesture = Gesture(
                id=f"{self._session_id}-{self._gestures}",
                label=event.label,
                confidence=round(event.confidence, 4),
                seq=arrival.seq,
                start_ms=event.start_ms,
                time_ms=event.time_ms,
                server_time=datetime.now(UTC),
                delay=Delay(onset_ms=event.time_ms - event.start_ms, **stages),
            )
            await self._channel.send(gesture)
        if self._with_scores:
            ack.scores = dict(zip(self._spec.labels, result.probabilities.astype(float).round(4).tolist(), strict=True))
            points = [] if result.landmarks is None else result.landmarks.tolist()
            ack.landmarks = [(round(point.real, 4), round(point.imag, 4)) for point in points]
        await self._send_ack(ack)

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
