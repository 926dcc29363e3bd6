"""Which stretches of the clips are the training samples."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gesturewire.datasets.clips import Clip
from gesturewire.errors import UserError
from gesturewire.models.spec import ModelSpec
from gesturewire.training.papers.preparing import Sampling

# As shares of a gesture: it counts once most of it has been seen, and is background while hardly begun.
_SEEN, _BEGUN = 0.75, 0.2
# As shares of a window: it still counts a little after its end, and is background once well past.
_LINGERS, _PAST = 0.15, 0.7
_PACE = 0.25


@dataclass(frozen=True)
class Sample:
    file: Path
    target: int
    earliest: float
    """The row at which its window can end, at the earliest."""
    latest: float
    usual: float

    def read(self, frames: int, phases: int, rng: np.random.Generator | None) -> NDArray[np.generic]:
        """With `rng`, the window's place and pace vary. Before a clip's start stands its first frame, as in serving."""
        end, pace = self.usual, 1.0
        if rng:
            end, pace = rng.uniform(self.earliest, self.latest), np.exp(rng.uniform(-_PACE, _PACE))
        rows = np.load(self.file, mmap_mode="r")
        return np.asarray(
            rows[(end - phases * pace * np.arange(frames)[::-1]).round().clip(0, len(rows) - 1).astype(int)]
        )


def labelled_samples(clip: Clip, file: Path, spec: ModelSpec, sampling: Sampling) -> Iterator[Sample]:
    window, last = (spec.window_frames - 1) * sampling.phases, _last_row(file)
    for label, start, end in _stretches(clip, last, sampling) or [(clip.background, 0, last)]:
        earliest, latest = start + min(_SEEN * (end - start), window), min(end + _LINGERS * window, last)
        yield Sample(file, spec.labels.index(label), earliest, latest, (min(start + window, end) + end) / 2)


def background_samples(prepared: Sequence[tuple[Clip, Path]], spec: ModelSpec, sampling: Sampling) -> list[Sample]:
    """What a stream shows between gestures: the gaps in continuous clips, and the first moments of trimmed ones."""
    window, samples = max((spec.window_frames - 1) * sampling.phases, 1), []
    continuous = any(span.end_ms is not None for clip, _ in prepared for span in clip.spans)
    if not continuous and not all(clip.spans for clip, _ in prepared):
        return []  # the data has its own
    for clip, file in prepared:
        last, clear_from = _last_row(file), 0.0
        for _, start, end in [*_stretches(clip, last, sampling), ("", last, last)]:
            if (until := start + _BEGUN * min(end - start, window)) >= clear_from:
                samples += [Sample(file, 0, clear_from, until, until)] * int(1 + (until - clear_from) // window)
            clear_from = max(clear_from, end + _PAST * window)
    gestures = sum(len(clip.spans) for clip, _ in prepared)
    return random.Random(0).sample(samples, min(len(samples), gestures // (2 if continuous else 6) + 1))


def _last_row(file: Path) -> int:
    return len(np.load(file, mmap_mode="r")) - 1


def _stretches(clip: Clip, last: int, sampling: Sampling) -> list[tuple[str, float, float]]:
    stretches = []
    for span in clip.spans:
        start, end = (
            (span.start_ms or 0) / sampling.row_ms,
            last if span.end_ms is None else span.end_ms / sampling.row_ms,
        )
        if start > last:
            raise UserError(f"{clip.path} ends before its {span.label!r} at {span.start_ms:.0f} ms: is it cut short?")
        stretches.append((span.label, start, min(end, last)))
    return stretches
