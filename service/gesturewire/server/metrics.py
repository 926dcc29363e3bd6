"""Prometheus metrics. Every label takes its values from the server, never from a client."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5)


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.sessions = Gauge("gesturewire_sessions", "Open sessions.", registry=registry)
        self.frames = Counter("gesturewire_frames", "Frames, by their ack.", ["status"], registry=registry)
        self.events = Counter("gesturewire_events", "Gestures sent.", ["model", "label"], registry=registry)
        self.batch_size = Histogram(
            "gesturewire_batch_size", "Frames in a batch.", buckets=(1, 2, 4, 8, 16, 32, 64), registry=registry
        )
        self.stage_seconds = Histogram(
            "gesturewire_stage_seconds", "A frame's time in each stage.", ["stage"], buckets=_SECONDS, registry=registry
        )
