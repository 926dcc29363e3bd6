"""Prometheus metrics. Every label takes its values from the server, never from a client."""

from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

import psutil
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, values
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from gesturewire.runtime.replies import DELAY_BUCKETS_S, STAGES, Reply
from gesturewire.runtime.session import Session
from gesturewire.server.shared_state import SharedWorkerState
from gesturewire_client.protocol import FrameStatus, Gesture


def count_across_processes() -> None:
    """Keep this process's counts in files. The library chose where as it was imported, which was before the fork."""
    values.ValueClass = values.MultiProcessValue()


class Metrics:
    def __init__(self, shared: SharedWorkerState, max_sessions: int) -> None:
        own = self.own_registry = self.registry = CollectorRegistry()
        frames = Counter("gesturewire_frames", "Frames, by their ack.", ["status"], registry=own)
        self._frames = {status: frames.labels(status) for status in get_args(FrameStatus)}
        self._events = Counter("gesturewire_events", "Gestures sent.", ["model", "label"], registry=own)
        self.refusals = Counter("gesturewire_refusals", "Sockets closed with an error.", ["code"], registry=own)
        self.uploads = Counter("gesturewire_uploads", "Uploaded videos, by HTTP status.", ["status"], registry=own)
        stages = Histogram(
            "gesturewire_stage_seconds",
            "A frame's time in each stage.",
            ["stage"],
            buckets=DELAY_BUCKETS_S,
            registry=own,
        )
        self._stage_seconds = {stage: stages.labels(stage) for stage in STAGES}
        # In multiprocess mode, the library keeps each process's counts in a file and adds them up.
        if len(shared.workers) > 1:
            self.registry = CollectorRegistry()
            MultiProcessCollector(self.registry)
        self.registry.register(_WholeServer(shared, max_sessions))

    def count_frame(self, reply: Reply) -> None:
        if reply.ack:
            self._frames[reply.ack.status].inc()
        for stage, milliseconds in reply.stages_ms.items():
            self._stage_seconds[stage].observe(milliseconds / 1000)

    def count_gestures(self, session: Session, reply: Reply) -> None:
        for message in reply.messages:
            if isinstance(message, Gesture):
                # A client's own names would give the metric any number of series, and show them to whoever reads it.
                is_taught = any(gesture.label == message.label for gesture in session.stream.options.taught)
                self._events.labels(session.spec.name, "taught" if is_taught else message.label).inc()

    def text(self) -> bytes:
        return generate_latest(self.registry)


class _WholeServer(Collector):
    """Collects the metrics that are read at each scrape, over all of the server's processes."""

    def __init__(self, shared: SharedWorkerState, max_sessions: int) -> None:
        self._shared, self._max_sessions = shared, max_sessions

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("gesturewire_sessions", "Open sessions.", self._shared.sessions)
        yield GaugeMetricFamily("gesturewire_max_sessions", "The session cap.", self._max_sessions)
        yield GaugeMetricFamily(
            "gesturewire_load", "How busy inference has been lately, from 0 to 1.", self._shared.load
        )
        with suppress(psutil.NoSuchProcess):  # A process can be gone while the server is stopping.
            processes = [psutil.Process(worker.pid or None) for worker in self._shared.workers]
            seconds = sum(sum(process.cpu_times()[:2]) for process in processes)
            yield CounterMetricFamily("process_cpu_seconds", "CPU time, over all processes.", seconds)
            memory = sum(process.memory_info().rss for process in processes)
            yield GaugeMetricFamily("process_resident_memory_bytes", "Memory, over all processes.", memory)
            started = min(process.create_time() for process in processes)
            yield GaugeMetricFamily("process_start_time_seconds", "When the server started.", started)
            if psutil.POSIX:
                files = sum(process.num_fds() for process in processes)
                yield GaugeMetricFamily("process_open_fds", "File descriptors, over all processes.", files)
