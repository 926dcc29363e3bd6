"""Chooses the windows of the clips that are the training samples, and gives each its target.

In a stream the window slides over everything: a gesture's first part, its end, what follows it, and the time between
gestures. A model that has seen only whole gestures answers the rest at random, and fires early or wrongly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gesturewire.models.spec import ModelSpec
from gesturewire.training.papers.cached_clips import CachedClip, Stretch

# These are shares of a gesture. Its target rises between the first two, and its class counts fully from the third.
_RISES_FROM, _RISEN_AT, _NAMED_AT = 0.6, 0.85, 0.6
# These are the times after a gesture's end between which its target falls.
_FALLS_FROM_S, _FALLEN_AT_S = 0.5, 1.0
_LONGEST = 1.25  # A longer gesture counts as complete after this many windows, since its start is out of sight.
_ONE_REPEAT = 0.6  # A gesture that repeats counts as complete after this share of it, or of the window.
_BEGUN = 0.2  # In the papers' recipe, a window is background until this share of a gesture has been seen.
_PACE, _JITTER = 0.3, 0.15
_LEAD_IN_SHARE = 0.2


class Sample(NamedTuple):
    """A window of a clip, whose end can lie anywhere in a range of rows."""

    clip: CachedClip
    earliest: float
    latest: float


class Target(NamedTuple):
    label: int
    presence: float
    """The probability that the label should get. The rest belongs to the first background class."""
    naming: float
    """The weight of telling this gesture from the others, which can be learned before it is complete."""


@dataclass(frozen=True)
class Windows:
    """The windows of one model."""

    spec: ModelSpec
    phases: int
    """The number of rows for each tick."""
    online: bool

    @property
    def span(self) -> int:
        """The rows from a window's first frame to its last."""
        return (self.spec.window_frames - 1) * self.phases

    @property
    def offsets(self) -> NDArray[np.floating]:
        """The rows of the frames that the network reads, counted from the window's end."""
        return np.linspace(-self.span, 0, self.spec.network_frames)

    def samples(self, clips: Sequence[CachedClip]) -> list[Sample]:
        """One epoch's samples."""
        around = self._around if self.online else self._within
        gestures = [sample for clip in clips for gesture in clip.gestures for sample in around(clip, gesture)]
        quiet = [sample for clip in clips for sample in self._between(clip)]
        if not quiet and not self.online:
            firsts = [
                Sample(clip, 0, gesture.start + _BEGUN * self._length(gesture))
                for clip in clips
                for gesture in clip.gestures[:1]
            ]
            return gestures + firsts[::6]
        # Long stretches of background are thinned, so that they do not swamp the gestures. Each keeps one sample.
        lengths = np.array([sample.latest - sample.earliest for sample in quiet]) / self.span
        counts = np.ceil(lengths * min(2 if self.online else 0.5, len(gestures) / 2 / max(lengths.sum(), 1))).clip(1)
        return gestures + [sample for sample, count in zip(quiet, counts, strict=True) for _ in range(int(count))]

    def target(self, clip: CachedClip, end: float) -> Target:
        """The target of the window that ends at this row."""
        background = Target(0 if clip.gestures else self.spec.labels.index(clip.clip.background), 1, 0)
        near = (gesture for gesture in clip.gestures if gesture.start <= end <= self._fallen(gesture))
        return max((self._target(gesture, end) for gesture in near), key=lambda t: t.presence, default=background)

    def read(self, clip: CachedClip, end: float) -> NDArray[np.generic]:
        return clip.read(end + self.offsets)

    def read_varied(
        self, clip: CachedClip, end: float, other: CachedClip, rng: np.random.Generator
    ) -> NDArray[np.generic]:
        """Read a window at a random, uneven speed. At times the end of `other` leads in to a trimmed clip."""
        if not self.online:
            return self.read(clip, end)
        steps = np.diff(self.offsets) * np.exp(
            rng.uniform(-_PACE, _PACE) + rng.normal(0, _JITTER, len(self.offsets) - 1)
        )
        rows = end - np.append(steps[::-1].cumsum()[::-1], 0)
        window = clip.read(rows)
        if clip.trimmed and other.trimmed and rng.random() < _LEAD_IN_SHARE:
            earlier = rows + self._rows(_FALLEN_AT_S) * rng.uniform(1, 2)
            window[earlier < 0] = other.read(other.last + earlier[earlier < 0])
        return window

    def _around(self, clip: CachedClip, gesture: Stretch) -> list[Sample]:
        """Two windows in which the gesture is complete, one in which it is not yet, and one from anywhere near it."""
        risen = gesture.start + _RISEN_AT * self._length(gesture)
        complete = Sample(clip, risen, gesture.end + self._rows(_FALLS_FROM_S) / 2)
        anywhere = Sample(clip, gesture.start, self._fallen(gesture) + self.span / 2)
        return [complete, complete, Sample(clip, gesture.start, risen), anywhere]

    def _within(self, clip: CachedClip, gesture: Stretch) -> list[Sample]:
        """A window that lies inside the gesture, or that ends with it if it is short."""
        return [Sample(clip, min(gesture.start + self.span, gesture.end), gesture.end)]

    def _between(self, clip: CachedClip) -> Iterator[Sample]:
        """The stretches in which no gesture is under way."""
        if not clip.gestures:
            yield Sample(clip, 0 if self.online else min(self.span, clip.last), clip.last)
            return
        clear_from = 0.0
        for gesture in [*clip.gestures, Stretch("", clip.last, clip.last, False)]:
            if gesture.start > clear_from:
                yield Sample(clip, clear_from, gesture.start)
            clear_from = max(clear_from, self._fallen(gesture))

    def _target(self, gesture: Stretch, end: float) -> Target:
        label, seen = self.spec.labels.index(gesture.label), (end - gesture.start + 1) / (self._length(gesture) + 1)
        if not self.online:
            return Target(label, float(end >= min(gesture.start + self.span, gesture.end)), 0)
        fading = _ramp(end, self._fallen(gesture), gesture.end + self._rows(_FALLS_FROM_S))
        return Target(label, fading * _ramp(seen, _RISES_FROM, _RISEN_AT), fading * _ramp(seen, 0, _NAMED_AT))

    def _length(self, gesture: Stretch) -> float:
        """The rows that it takes to see the whole of a gesture."""
        rows = gesture.end - gesture.start
        return _ONE_REPEAT * min(rows, self.span) if gesture.repeats else min(rows, _LONGEST * self.span)

    def _fallen(self, gesture: Stretch) -> float:
        return gesture.end + self._rows(_FALLEN_AT_S)

    def _rows(self, seconds: float) -> float:
        return seconds * self.spec.fps * self.phases


def _ramp(value: float, zero_at: float, one_at: float) -> float:
    return min(max((value - zero_at) / (one_at - zero_at), 0), 1)
