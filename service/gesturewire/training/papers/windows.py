"""Chooses the windows of the clips that are the training samples."""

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

# These are shares of a gesture. A window has its label once most of it has been seen, and is background while it has
# hardly begun.
_SEEN, _BEGUN = 0.75, 0.2
# These are shares of a window. It keeps the label a little after the gesture's end, and is background once well past.
_LINGERS, _PAST = 0.15, 0.7
_PACE = 0.25


@dataclass(frozen=True)
class Sample:
    """A labelled window of a clip's cached array, whose end can lie anywhere in a range of rows."""

    file: Path
    target: int
    earliest: float
    """The first row at which the window can end."""
    latest: float
    usual: float
    """The row at which the window ends when it is not augmented."""

    def read(self, frames: int, phases: int, rng: np.random.Generator | None) -> NDArray[np.generic]:
        """Read the window. With `rng`, its position and speed are random (temporal augmentation).

        The time before a clip's start is padded with its first frame, as in serving.
        """
        end, pace = self.usual, 1.0
        if rng:
            end, pace = rng.uniform(self.earliest, self.latest), np.exp(rng.uniform(-_PACE, _PACE))
        rows = np.load(self.file, mmap_mode="r")
        return np.asarray(
            rows[(end - phases * pace * np.arange(frames)[::-1]).round().clip(0, len(rows) - 1).astype(int)]
        )


def labelled_samples(clip: Clip, file: Path, spec: ModelSpec, sampling: Sampling) -> Iterator[Sample]:
    """Yield a sample for each gesture in the clip, or one background sample if it has none."""
    window, last = (spec.window_frames - 1) * sampling.phases, _last_row(file)
    for label, start, end in _stretches(clip, last, sampling) or [(clip.background, 0, last)]:
        earliest, latest = start + min(_SEEN * (end - start), window), min(end + _LINGERS * window, last)
        yield Sample(file, spec.labels.index(label), earliest, latest, (min(start + window, end) + end) / 2)


def background_samples(prepared: Sequence[tuple[Clip, Path]], spec: ModelSpec, sampling: Sampling) -> list[Sample]:
    """Samples of the background class: the gaps in continuous clips, and the first moments of trimmed ones."""
    window, samples = max((spec.window_frames - 1) * sampling.phases, 1), []
    continuous = any(span.end_ms is not None for clip, _ in prepared for span in clip.spans)
    if not continuous and not all(clip.spans for clip, _ in prepared):
        return []  # The data has background clips of its own.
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
    """The label, first row and last row of each gesture in the clip."""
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
