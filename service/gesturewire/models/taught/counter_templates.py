"""Tells a false gesture from the true one, by dynamic time warping against the tracks in corrections.

The head has put the two together, so its embedding parts them less well than the hand's shape over time does.
`benchmarks/correction_methods.py` compares them.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Points
from gesturewire.models.hands.features import FRAME_MS
from gesturewire.models.taught.keyframes import SHAPE_SIZE, hand_shape
from gesturewire.models.taught.motions import warping_distance
from gesturewire.models.taught.tracks import Track, gaps_ms
from gesturewire.perception.motion import MAP_SIZE, NO_MOTION
from gesturewire.perception.observation import Person
from gesturewire_client.taught import MAX_CORRECTIONS, Correction

COMPARED_MS = 1300.0
"""A candidate is judged by this much of what led up to it."""
_TEMPLATE_SPAN_MS = -COMPARED_MS - 600, 500.0  # Another take can be slower, and can fire earlier or later.

# Distances are in palms, at a `reach` of 1. A held pose is repeated more exactly than a movement.
_POSE_DISTANCE, _MOVEMENT_DISTANCE = 0.12, 0.17
_FLOW_WEIGHT = 0.02

# Frames that lack landmarks are compared by their motion. They cost something too, since they agree on less.
_NEITHER_SEEN, _ONE_SEEN, _MOTION_WEIGHT = 0.06, 0.11, 0.15

_CELLS = (np.arange(MAP_SIZE) + 0.5) / MAP_SIZE - 0.5
_CELL_PLACES = _CELLS + 1j * _CELLS[:, None]

Trail = Sequence[tuple[float, Person]]
"""One person in a run of frames, with each frame's time."""


class Trace(NamedTuple):
    """What is compared of each frame of a trail."""

    shapes: Points
    """The lead hand's shape, which is NaN where it has no landmarks."""
    flows: Points
    places: Points

    @classmethod
    def of(cls, trail: Trail) -> "Trace":
        people, unseen = [person for _, person in trail], np.full(SHAPE_SIZE, complex(math.nan))
        return cls(
            shapes=np.array([hand_shape(person.lead_hand.points) if person.lead_hand else unseen for person in people]),
            flows=np.array(list(map(_mean_flow, people, gaps_ms(trail)))),
            places=np.array(list(map(_place_of_change, people))),
        )

    def distance_from(self, template: "Trace") -> float:
        """The distance from the part of the template that is most like the whole of this."""
        shapes = np.linalg.norm(template.shapes[:, None] - self.shapes, axis=-1)
        flows, places = np.abs(template.flows[:, None] - self.flows), np.abs(template.places[:, None] - self.places)
        is_one_seen = np.isnan(template.shapes[:, :1]) != np.isnan(self.shapes[:, 0])
        by_motion = np.where(is_one_seen, _ONE_SEEN, _NEITHER_SEEN) + _MOTION_WEIGHT * (flows + places)
        return warping_distance(np.where(np.isnan(shapes), by_motion, shapes + _FLOW_WEIGHT * flows))


def template_of(track: Track) -> Trace:
    return Trace.of(track.between(*_TEMPLATE_SPAN_MS) or track.between(-math.inf, math.inf))


def overruling(corrections: Sequence[Correction], label: str, trail: Trail, is_pose: bool) -> Correction | None:
    """The correction which says that the end of this trail is no `label`, unless a nearer one says that it is."""
    against = [correction for correction in corrections if label in correction.mistaken_for]
    if not (against and trail):
        return None
    trace, nearest, least = Trace.of(trail), None, math.inf
    for correction in against:
        distance = trace.distance_from(_saved_template(correction.track))
        if distance < min(least, correction.reach * (_POSE_DISTANCE if is_pose else _MOVEMENT_DISTANCE)):
            nearest, least = correction, distance
    vouching = (_saved_template(correction.track) for correction in corrections if correction.label == label)
    return None if nearest and any(trace.distance_from(template) < least for template in vouching) else nearest


def is_vouched_for(corrections: Sequence[Correction], pose: str, points: Points) -> bool:
    """True when a correction which names this pose shows a hand of this shape."""
    shape = hand_shape(points)
    naming = [correction for correction in corrections if correction.label == pose]
    for correction in naming:
        distances = np.linalg.norm(_saved_template(correction.track).shapes - shape, axis=-1)
        if (distances < correction.reach * _POSE_DISTANCE).any():
            return True
    return False


@lru_cache(maxsize=MAX_CORRECTIONS)
def _saved_template(text: str) -> Trace:
    return template_of(Track.from_text(text))


def _mean_flow(person: Person, gap_ms: float) -> complex:
    """The velocity of whatever moves in the view, compressed to about unit size."""
    flow = (person.motion or NO_MOTION).flow
    mean = complex(flow.sum()) / (np.count_nonzero(flow) + 1.5)
    velocity = 30 * complex(mean.real * person.view.aspect, mean.imag) * FRAME_MS / max(gap_ms, FRAME_MS / 2)
    return velocity * math.asinh(abs(velocity)) / (abs(velocity) + 1e-6)


def _place_of_change(person: Person) -> complex:
    """The centroid of the change, from the middle of the view, at about unit size. Faint change gives 0."""
    weights = (person.motion or NO_MOTION).maps[0] ** 2
    return complex(3 * (weights * _CELL_PLACES).sum() / (weights.sum() + 0.2))
