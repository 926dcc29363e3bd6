"""When a gesture should fire, and the training targets that follow from that."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gesturewire.arrays import Floats, Integers
from gesturewire.models.hands.vocabulary import LABELS

IGNORE_INDEX = -1
"""The target of a frame in which firing is neither right nor wrong."""

_LINGER_S = 0.27


@dataclass(frozen=True)
class Annotation:
    label: str | None
    """None for a stretch of a recording in which it is not known what should fire."""
    onset: float
    """Seconds at which the gesture begins."""
    plain_from: float
    plain_until: float
    may_fire_early: float = 0.1
    """How many seconds before `plain_from` an event would be no mistake."""

    @property
    def ends(self) -> float:
        """When a stroke's movement stops."""
        return self.plain_until - _LINGER_S


def stroke_annotation(label: str, onset: float, seconds: float) -> Annotation:
    return Annotation(label, onset, onset + 0.66 * seconds, onset + seconds + _LINGER_S, may_fire_early=0.14 * seconds)


def pose_annotation(label: str, formed: float, held: float) -> Annotation:
    # A palm waits longer than a thumb, since so many other gestures begin with one. The mark ends while the forming is
    # still in the window: that, and not the pose alone, is what fires.
    wait = 0.34 if label == "stop" else 0.2
    return Annotation(label, formed, formed + wait, formed + min(held, 2.2), may_fire_early=0.08)


def ignored_annotation(start: float, end: float) -> Annotation:
    return Annotation(None, start, start, end)


def frame_targets(annotations: Iterable[Annotation], seconds: Floats) -> Integers:
    targets = np.zeros(len(seconds), np.int8)
    for annotation in annotations:
        around = (seconds >= annotation.plain_from - annotation.may_fire_early) & (
            seconds <= annotation.plain_until + 0.13
        )
        targets[around & (targets == 0)] = IGNORE_INDEX
        if annotation.label:
            targets[(seconds >= annotation.plain_from) & (seconds <= annotation.plain_until)] = LABELS.index(
                annotation.label
            )
    return targets
