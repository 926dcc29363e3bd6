"""The Prometheus metrics that every host of a runtime publishes."""

from prometheus_client import CollectorRegistry, Histogram

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5)
"""The buckets of a histogram of delays."""


def batch_size_histogram(registry: CollectorRegistry) -> Histogram:
    sizes = 1, 2, 4, 8, 16, 32, 64
    return Histogram("gesturewire_batch_size", "Frames in a batch.", buckets=sizes, registry=registry)
