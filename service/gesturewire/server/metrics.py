"""Prometheus metrics. Every label takes its values from the server, never from a client."""

from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

import psutil
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from gesturewire.runtime.messages import STAGES
from gesturewire.server.shared_state import SharedWorkerState
from gesturewire_client.protocol import FrameStatus

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5)


def batch_size_histogram(registry: CollectorRegistry) -> Histogram:
    sizes = 1, 2, 4, 8, 16, 32, 64
    return Histogram("gesturewire_batch_size", "Frames in a batch.", buckets=sizes, registry=registry)


class Metrics:
    def __init__(self, shared: SharedWorkerState, max_sessions: int) -> None:
        own = self.registry = CollectorRegistry()
        frames = Counter("gesturewire_frames", "Frames, by their ack.", ["status"], registry=own)
        self.frames = {status: frames.labels(status) for status in get_args(FrameStatus)}
        self.events = Counter("gesturewire_events", "Gestures sent.", ["model", "label"], registry=own)
        self.refusals = Counter("gesturewire_refusals", "Sockets closed with an error.", ["code"], registry=own)
        self.uploads = Counter("gesturewire_uploads", "Uploaded videos, by HTTP status.", ["status"], registry=own)
        self.batch_size = batch_size_histogram(own)
        stages = Histogram(
            "gesturewire_stage_seconds", "A frame's time in each stage.", ["stage"], buckets=SECONDS, registry=own
        )
        self.stage_seconds = {stage: stages.labels(stage) for stage in STAGES}
        # In multiprocess mode, the library keeps each process's counts in a file and adds them up.
        if len(shared.workers) > 1:
            self.registry = CollectorRegistry()
            MultiProcessCollector(self.registry)
        self.registry.register(_WholeServer(shared, max_sessions))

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
