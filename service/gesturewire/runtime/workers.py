"""How many batches a process runs at once, and how large they can be."""

from collections.abc import Sequence
from typing import NamedTuple

from gesturewire.backends import Device
from gesturewire.engine.engine import Engine

THREADS_A_CORE = 8
"""Beside a GPU, a frame spends several times as long waiting for the networks' batches as it does computing."""

_PAPER_BATCH, _PAPER_BATCH_S = 64, 0.045


class Workers(NamedTuple):
    cores: int = 1
    """How many batches can compute at once."""
    threads: int = 1
    """How many can be under way. Past the cores, they are waiting for a GPU."""
    max_batch: int = 1
    full_batch_s: float = 0
    """A batch that takes less than this could have held more frames at little cost."""

    @property
    def most_threads(self) -> int:
        """A lone thread has a spare, for the cameras that a long job would hold up, or else for decoding a file."""
        return max(self.threads, 2)

    @property
    def share_a_batcher(self) -> bool:
        """Whether the threads spend most of their time waiting for the networks' batches."""
        return self.threads > self.cores


def workers_for(engines: Sequence[Engine]) -> Workers:
    """The first engine's backend decides."""
    if not engines:
        return Workers()
    backend = engines[0].backend
    if backend.device is Device.CPU:
        return Workers(backend.workers, backend.workers, backend.max_batch)
    if all(member.reads_people for engine in engines for member in engine.model.members):
        return Workers(backend.workers, THREADS_A_CORE * backend.workers, backend.max_batch)
    # A paper's model takes the scheduler's batches to the GPU as they are, and few workers make those large.
    # There are at least two, so that one decodes while another waits for the device.
    count = max(backend.workers // 2, 2)
    return Workers(count, count, _PAPER_BATCH, _PAPER_BATCH_S)
