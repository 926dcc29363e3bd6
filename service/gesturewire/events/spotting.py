"""Gesture spotting: decides when a hand has made a taught movement, and who is part of the way through one."""

import math
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.events.detector import Event
from gesturewire.events.hand_paths import HandPath, HandPaths, Stride
from gesturewire.models.taught.keyframes import step_rows, straightness
from gesturewire.models.taught.motions import Alignments
from gesturewire.models.taught.repertoire import CONFIDENCE_AT_THRESHOLD, Repertoire, confidence
from gesturewire.models.taught.shapes import PoseTemplates
from gesturewire.perception.observation import Person

_LONGEST_PAUSE_MS = 700.0  # A hand that is still for longer has ended its movement.
_SETTLED_MS = 300.0  # After a gesture and a pause this long, the next can begin.
_LONGEST_WAIT_MS = 3000.0
_QUIET_MS = 1500.0  # The rest of a movement that has fired starts no other, until a pause or for this long.
_EVIDENCE = 0.4  # A partial match counts once its rows' costs are this far under the threshold, in all.
# A rival must have begun within this share of a match. Only one that explains nearly all of it outlasts a pause.
_RIVAL, _PAUSED_RIVAL = 0.5, 0.2
# A straight line is half right all along a wide V, so a match must also bend about as much as its template.
_STRAIGHT, _STRAIGHTER_BY = 0.75, 0.2
_KEPT_STRIDES = 120
_SAME_SHAPE = 0.3
_FIRST_SHAPES = 2  # A movement's very first shape can be a stray one, so the next counts too.
_SURE, _IMPROVING_MS = 0.85, 400.0  # A match that is less sure than this waits a little for the movement to go on.


class Spotted(NamedTuple):
    events: list[Event]
    scores: dict[str, float]


class _Candidate(NamedTuple):
    label: str
    distance: float
    confidence: float
    start_ms: float
    end_ms: float
    first_ms: float
    """When the movement first passed a threshold."""


@dataclass(slots=True)
class _Progress:
    """One hand's matches since its last pause."""

    alignments: Alignments
    candidate: _Candidate | None = None
    under_way: bool = False
    recent: deque[tuple[float, Floats]] = field(default_factory=lambda: deque(maxlen=_KEPT_STRIDES))
    """The time and the rows of each of the latest strides."""

    def straightness_since(self, start_ms: float) -> float:
        return straightness(np.concatenate([rows for time_ms, rows in self.recent if time_ms >= start_ms]))


class Spotter:
    """Every movement is matched, so that one which was not asked for is never mistaken for one in `asked`."""

    def __init__(self, taught: Repertoire, asked: Collection[str], thresholds: Mapping[str, float]) -> None:
        assert taught.motions
        self._motions, self._asked, owners = taught.motions, asked, taught.motion_owners
        self._labels = [gesture.label for gesture in owners]
        self._max_distances = np.array([gesture.max_distance for gesture in owners])
        self._thresholds = np.array([thresholds.get(label, CONFIDENCE_AT_THRESHOLD) for label in self._labels])
        self._straightest = np.maximum(self._motions.straightness + _STRAIGHTER_BY, _STRAIGHT)
        lengths = self._motions.lengths
        self._budgets = np.repeat(self._max_distances, lengths) * self._motions.row_counts - _EVIDENCE
        self._row_owners = np.repeat([self._labels.index(label) for label in self._labels], lengths)
        self._asked_rows = np.repeat([label in asked for label in self._labels], lengths)
        self._shapes, self._first_shapes = taught.shapes_in(asked), taught.shapes_in(asked, _FIRST_SHAPES)
        self._hands = HandPaths()
        self._progress: dict[HandPath, _Progress] = {}
        self._fired_ms: dict[HandPath, float] = {}
        self._finishing: set[HandPath] = set()

    def update(self, time_ms: float, people: Sequence[Person]) -> Spotted:
        spotted = Spotted([], {})
        self._fired_ms = {path: self._fired_ms[path] for path in self._hands.paths if path in self._fired_ms}
        self._finishing = {
            path
            for path, fired_ms in self._fired_ms.items()
            if path in self._finishing
            and time_ms - fired_ms < _QUIET_MS
            and path.sampler.seen_ms - path.sampler.moved_ms < _SETTLED_MS
        }
        for path, strides in self._hands.update(time_ms, people):
            for stride in strides if path not in self._finishing else ():
                self._advance(path, stride, spotted.scores)
        for path, progress in list(self._progress.items()):
            best, still_ms = progress.candidate, path.sampler.seen_ms - path.sampler.moved_ms
            has_ended = still_ms > _LONGEST_PAUSE_MS or path not in self._hands.paths
            if best and (has_ended or not self._may_improve(path, best, time_ms)):
                spotted.events.extend(self._conclude(path, time_ms))
            elif has_ended:
                del self._progress[path]
        return spotted

    def flush(self, time_ms: float) -> list[Event]:
        """The matches that were still waiting for a better one when the frames ran out."""
        return [event for path in list(self._progress) for event in self._conclude(path, time_ms)]

    def is_under_way(self, event: Event) -> bool:
        """True when a hand that may have made this event has made the first part of a taught movement."""
        return any(self._progress[path].under_way for path in self._makers(event) if path in self._progress)

    def is_poised(self, event: Event) -> bool:
        """True when such a hand has a shape with which a taught movement begins."""
        return any(_shows(path, self._first_shapes) for path in self._makers(event))

    def lingers(self, event: Event) -> bool:
        """True when such a hand has any of the shapes that the taught movements pass through."""
        return any(_shows(path, self._shapes) for path in self._makers(event))

    def fired_ms(self, event: Event) -> float:
        """When such a hand last made a taught movement."""
        return max((self._fired_ms.get(path, -math.inf) for path in self._makers(event)), default=-math.inf)

    def _conclude(self, path: HandPath, time_ms: float) -> list[Event]:
        best = self._progress.pop(path).candidate
        if not (best and best.label in self._asked and path.has_moved):
            return []
        self._fired_ms[path] = time_ms
        self._finishing.add(path)
        return [Event(best.label, best.confidence, best.start_ms, time_ms, path.person.id, path.side)]

    def _makers(self, event: Event) -> list[HandPath]:
        """An event with no hand was read from motion alone, which may be anyone's arm that crossed the view."""
        return [path for path in self._hands.paths if event.hand is None or event.person in path.people]

    def _advance(self, path: HandPath, stride: Stride, scores: dict[str, float]) -> None:
        before, after, time_ms = stride
        progress = self._progress[path] = self._progress.get(path) or _Progress(self._motions.start())
        progress.recent.append((time_ms, rows := step_rows(before, after)))
        distances, starts_ms = self._motions.advance(progress.alignments, rows, time_ms)
        progress.under_way = bool((self._asked_rows & (progress.alignments.costs < self._budgets)).any())
        confidences = confidence(distances, self._max_distances)
        for label, score in zip(self._labels, confidences.tolist(), strict=True):
            if score > scores.get(label, 0):
                scores[label] = score
        passing = np.where(confidences > self._thresholds, distances, np.inf)
        for index in np.flatnonzero(np.isfinite(passing)):
            if progress.straightness_since(starts_ms[index]) > self._straightest[index]:
                passing[index] = np.inf
        if passing[best := int(passing.argmin())] < (progress.candidate.distance if progress.candidate else math.inf):
            numbers = float(passing[best]), float(confidences[best]), float(starts_ms[best])
            first_ms = progress.candidate.first_ms if progress.candidate else time_ms
            progress.candidate = _Candidate(self._labels[best], *numbers, time_ms, first_ms)

    def _may_improve(self, path: HandPath, best: _Candidate, time_ms: float) -> bool:
        """True while the movement may become a closer match, above all for a gesture whose first part it fits."""
        if best.confidence < _SURE and time_ms - best.first_ms < _IMPROVING_MS:
            return True
        alignments, has_paused = self._progress[path].alignments, time_ms - path.sampler.moved_ms >= _SETTLED_MS
        latest_start_ms = best.start_ms + (best.end_ms - best.start_ms) * (_PAUSED_RIVAL if has_paused else _RIVAL)
        rivals = (
            (alignments.costs < np.minimum(self._budgets, best.distance * self._motions.row_counts))
            & (alignments.starts_ms <= latest_start_ms)
            & (self._row_owners != self._labels.index(best.label))
        )
        return time_ms - best.end_ms < _LONGEST_WAIT_MS and bool(rivals.any())


def _shows(path: HandPath, shapes: PoseTemplates) -> bool:
    return bool(shapes.distances(path.hand.points).min() < _SAME_SHAPE)
