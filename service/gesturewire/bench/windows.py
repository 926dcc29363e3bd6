"""Measures the papers' models in windows a second, with and without the cache. Random weights cost the same to run."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count

import torch
from pydantic import BaseModel
from torch import Tensor

from gesturewire.backends import Device
from gesturewire.models.papers.catalogue import PUBLISHED, build_network, published_spec
from gesturewire.models.papers.inputs import channels
from gesturewire.models.papers.model import load_paper_model
from gesturewire.models.papers.slots import Slot, Slots
from gesturewire.models.spec import Architecture

_CLASSES = 27
_AT_LEAST_S = 2.0


class Windows(BaseModel):
    """One architecture's throughput, in windows a second, and its memory, at one batch size."""

    architecture: str
    batch: int
    uncached: float
    cached: float
    gain: float
    model_mb: float
    session_mb: float


def measure_windows(device: Device, batches: Sequence[int]) -> Iterator[Windows]:
    for architecture in PUBLISHED:
        yield from _measure(architecture, device, batches)


@torch.inference_mode()
def _measure(architecture: Architecture, device: Device, batches: Sequence[int]) -> list[Windows]:
    spec = published_spec(architecture, "bench", [], [str(number) for number in range(_CLASSES)])
    model = load_paper_model(spec, build_network(spec).weights(), device)
    assert spec.input
    network, shape = (
        model.network,
        (spec.window_frames, spec.input.height, spec.input.width, channels(spec.input.kind)),
    )
    slots, ticks = Slots(network.classes.weight.device, stride=1), count()
    clips, streams, rows = torch.empty(0), list[Slot](), []

    def uncached() -> Tensor:
        # On a CPU it is quicker to encode one window at a time.
        parts = [clips.flatten(0, 1)] if clips.is_cuda else list(clips)
        return network.logits(torch.cat([network.encode(part) for part in parts]).unflatten(0, clips.shape[:2]))

    def cached() -> Tensor:
        recall = slots.recall_at(streams, [next(ticks)] * len(streams))
        return network.cached_logits(network.encode(clips[:, -1]), recall)

    for batch in batches:
        clips = torch.randint(256, (batch, *shape), dtype=torch.uint8, device=network.classes.weight.device)
        streams, ticks = [slots.take() for _ in range(batch)], count()
        slow, fast = (batch / _seconds(run) for run in (uncached, cached))
        rows.append(
            Windows(
                architecture=architecture,
                batch=batch,
                uncached=round(slow, 2),
                cached=round(fast, 1),
                gain=round(fast / slow, 1),
                model_mb=round(4 * model.parameters / 1e6, 1),
                session_mb=round(streams[0].nbytes / 1e6, 2),
            )
        )
    return rows


def _seconds(run: Callable[[], Tensor]) -> float:
    """The time of the quickest of at least two runs, since the first run allocates memory."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < _AT_LEAST_S:
        began = time.perf_counter()
        run().cpu()
        times.append(time.perf_counter() - began)
    return min(times)
