"""Gesture spotting: decides when a hand has made a taught movement, and who is part of the way through one."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Points
from gesturewire.models.taught.keyframes import step_rows
from gesturewire.models.taught.motions import Alignments
from gesturewire.models.taught.repertoire import CONFIDENCE_AT_THRESHOLD, Repertoire, confidence
from gesturewire.outputs.detector import Event
from gesturewire.outputs.hand_paths import HandPath, HandPaths
from gesturewire.perception.observation import Person

_LONGEST_PAUSE_MS = 700.0  # A hand that is still for longer has ended its movement.
_SETTLED_MS = 300.0  # After a gesture and a pause this long, the next can begin.
_LONGEST_WAIT_MS = 3000.0
_QUIET_MS = 1500.0  # The rest of a movement that has fired starts no other, until a pause or for this long.
_EVIDENCE = 0.4  # A partial match counts once its rows' costs are this far under the threshold, in all.
_POISED_WITHIN = 0.3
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


class Spotter:
    """Every movement is matched, so that one which was not asked for is never mistaken for one in `asked`."""

    def __init__(self, taught: Repertoire, asked: Collection[str], thresholds: Mapping[str, float]) -> None:
        assert taught.motions
        self._motions, self._asked, owners = taught.motions, asked, taught.motion_owners
        self._labels = [gesture.label for gesture in owners]
        self._max_distances = np.array([gesture.max_distance for gesture in owners])
        self._thresholds = np.array([thresholds.get(label, CONFIDENCE_AT_THRESHOLD) for label in self._labels])
        lengths = self._motions.lengths
        self._budgets = np.repeat(self._max_distances, lengths) * self._motions.row_counts - _EVIDENCE
        self._row_owners = np.repeat([self._labels.index(label) for label in self._labels], lengths)
        self._asked_rows = np.repeat([label in asked for label in self._labels], lengths)
        self._shapes = taught.shapes_in(asked)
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
        for path, before in self._hands.update(time_ms, people):
            if before is not None and path not in self._finishing:
                self._advance(path, before, time_ms, spotted.scores)
        for path, progress in list(self._progress.items()):
            best, still_ms = progress.candidate, path.sampler.seen_ms - path.sampler.moved_ms
            has_ended = still_ms > _LONGEST_PAUSE_MS or path not in self._hands.paths
            if best and (has_ended or not self._may_improve(progress.alignments, best, time_ms)):
                del self._progress[path]
                if best.label in self._asked and path.has_moved:
                    self._fired_ms[path] = time_ms
                    self._finishing.add(path)
                    event = Event(best.label, best.confidence, best.start_ms, time_ms, path.person.id, path.side)
                    spotted.events.append(event)
            elif has_ended:
                del self._progress[path]
        return spotted

    def is_under_way(self, person: int) -> bool:
        """True when one of the person's hands has made the first part of a taught movement."""
        return any(progress.under_way for path, progress in self._progress.items() if person in path.people)

    def is_poised(self, person: int) -> bool:
        """True when one of the person's hands has a shape that a taught movement passes through."""
        hands = [path.hand for path in self._hands.paths if person in path.people]
        return any(self._shapes.distances(hand.points).min() < _POISED_WITHIN for hand in hands)

    def fired_ms(self, person: int) -> float:
        """When one of the person's hands in view last made a taught movement."""
        return max((ms for path, ms in self._fired_ms.items() if person in path.people), default=-math.inf)

    def _advance(self, path: HandPath, before: Points, time_ms: float, scores: dict[str, float]) -> None:
        progress = self._progress[path] = self._progress.get(path) or _Progress(self._motions.start())
        distances, starts_ms = self._motions.advance(
            progress.alignments, step_rows(before, path.sampler.keyframe), time_ms
        )
        progress.under_way = bool((self._asked_rows & (progress.alignments.costs < self._budgets)).any())
        confidences = confidence(distances, self._max_distances)
        for label, score in zip(self._labels, confidences.tolist(), strict=True):
            if score > scores.get(label, 0):
                scores[label] = score
        passing = np.where(confidences > self._thresholds, distances, np.inf)
        if passing[best := int(passing.argmin())] < (progress.candidate.distance if progress.candidate else math.inf):
            numbers = float(passing[best]), float(confidences[best]), float(starts_ms[best])
            first_ms = progress.candidate.first_ms if progress.candidate else time_ms
            progress.candidate = _Candidate(self._labels[best], *numbers, time_ms, first_ms)

    def _may_improve(self, alignments: Alignments, best: _Candidate, time_ms: float) -> bool:
        """True while the movement may become a closer match, above all for a gesture whose first part it fits."""
        if best.confidence < _SURE and time_ms - best.first_ms < _IMPROVING_MS:
            return True
        rivals = (
            (alignments.costs < np.minimum(self._budgets, best.distance * self._motions.row_counts))
            & (alignments.starts_ms <= (best.start_ms + best.end_ms) / 2)
            & (self._row_owners != self._labels.index(best.label))
        )
        return time_ms - best.end_ms < _LONGEST_WAIT_MS and bool(rivals.any())
