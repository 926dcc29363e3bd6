"""Turns one person in one frame into the head's feature vector. Serving and the simulator share this code."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.models.hands import context
from gesturewire.models.hands.hand_features import (
    HAND_DIRECTED,
    HAND_PLAIN,
    MAPS_DIRECTED,
    MAPS_PLAIN,
    describe_hand,
    hand_scale,
)
from gesturewire.perception.motion import NO_MOTION
from gesturewire.perception.observation import Person

FPS = 15
FRAME_MS = 1000 / FPS

_BRIDGE_MS = 420.0  # A hand that is found again within this time is taken to have moved there.
_TURN_MS = 400.0
_NO_HAND = np.zeros(0, complex)

# The features are the x of every 2D vector, then every y, then the scalars. These are each source's counts of both.
_SOURCES = {
    "hand": (HAND_DIRECTED, HAND_PLAIN),
    "maps": (MAPS_DIRECTED, MAPS_PLAIN),
    "camera": (0, 2),
    "body": (context.BODY_DIRECTED, context.BODY_PLAIN),
    "other hand": (context.OTHER_DIRECTED, context.OTHER_PLAIN),
    "flow": (context.FLOW_DIRECTED, context.FLOW_PLAIN),
    "lead": (0, 1),
}
_COLUMN_SOURCES = np.concatenate([np.repeat(list(_SOURCES), [n[i] for n in _SOURCES.values()]) for i in (0, 0, 1)])
DIRECTED, FEATURE_SIZE = sum(directed for directed, _ in _SOURCES.values()), len(_COLUMN_SOURCES)


def without(*sources: str) -> Floats:
    """Multiplying by this gives the features as they are when these sources have nothing to tell."""
    return (~np.isin(_COLUMN_SOURCES, sources)).astype(np.float32)


MIRROR = np.where(np.arange(FEATURE_SIZE) < DIRECTED, -1, 1).astype(np.float32)
"""Multiplying by this gives the features of the mirrored frame."""
WITHOUT_MOTION = without("maps", "flow")
HAND_ALONE = without("maps", "flow", "body", "other hand", "lead")


class _LastSeen(NamedTuple):
    points: Points = _NO_HAND
    unseen_ms: float = math.inf


class FeatureState(NamedTuple):
    """What the features need of earlier frames."""

    hands: tuple[_LastSeen, ...] = _LastSeen(), _LastSeen()
    """Each hand as it was last seen, by its id, from which its movement is measured."""
    lead_id: int | None = None
    head_turn: float | None = None
    """A moving average. It skips frames in which a hand covers the face, as the detector then misplaces the nose."""

    def describe(self, person: Person, elapsed_ms: float) -> tuple["FeatureState", Floats]:
        """The new state and one frame's features."""
        view, motion, lead, elapsed_ms = person.view, person.motion or NO_MOTION, person.lead_hand, float(elapsed_ms)
        # Movement is scaled to one tick, so that the repeats of a slow camera's frame add up to the true distance.
        aspect, per_tick = float(view.aspect), FRAME_MS / max(elapsed_ms, FRAME_MS / 2)
        earlier = FeatureState().hands if person.new_view else self.hands
        hands = [_LastSeen(seen.points, seen.unseen_ms + elapsed_ms) for seen in earlier]
        now, before, steps = [_NO_HAND] * 2, [_NO_HAND] * 2, [0j] * 2  # The lead hand is first in these.
        for hand in person.hands:
            role, points, last = int(not hand.leads), view.to_own_heights(hand.points), hands[hand.id]
            now[role], hands[hand.id] = np.asarray(points, complex), _LastSeen(points, 0)
            if last.unseen_ms <= _BRIDGE_MS:
                before[role], steps[role] = last.points, complex(points[9] - last.points[9]) * per_tick
        scales = [hand_scale(points) if len(points) else 1.0 for points in now]
        face, width, turn = 0j, 0.0, self._turn(person, elapsed_ms)
        if box := person.face:
            face, width = complex(box.centre.real - view.left, box.centre.imag - view.top), box.width
            face, width = face / view.height, float(width / view.height)
        bridged, side = bool(lead and earlier[lead.id].unseen_ms > 0), float(lead.handedness if lead else 0)

        directed, plain, place, reach = describe_hand(now[0], side, before[0], bridged, motion.maps, aspect, per_tick)
        camera = [math.log(aspect), min(elapsed_ms / FRAME_MS, 4) - 1]
        face_place, roll = complex(face.real / aspect - 0.5, face.imag - 0.5), float(person.head_roll)
        body = context.describe_body(now[0], scales[0], steps[0], face, width, float(turn or 0), roll, face_place)
        other = context.describe_other_hand(now[1], scales[1], steps[1], now[0], steps[0], face, width)
        flow = context.describe_flow(motion.flow, place, reach, aspect, motion.camera_shift, motion.noise, per_tick)
        new_lead = [2.0 * bool(lead and self.lead_id not in (None, lead.id))]

        vectors = np.concatenate([directed, body[0], other[0], flow[0]])
        parts = vectors.real, vectors.imag, plain, camera, body[1], other[1], flow[1], new_lead
        features = np.concatenate(parts, dtype=np.float32)
        later = FeatureState(tuple(hands), lead.id if lead else self.lead_id, turn)
        return later, features if person.motion else features * WITHOUT_MOTION

    def _turn(self, person: Person, elapsed_ms: float) -> float | None:
        face = person.face
        if not face or any(np.abs(hand.points - face.centre).min() < 0.5 * face.width for hand in person.hands):
            return self.head_turn
        turn = min(person.head_turn, 0.5)
        return turn if self.head_turn is None else turn + math.exp(-elapsed_ms / _TURN_MS) * (self.head_turn - turn)


def with_context_ignored(weights: Mapping[str, Floats]) -> dict[str, Floats]:
    """The weights of a head from format 1 or 2, with zeros for the features that it was not trained on."""
    known, widened = np.isin(_COLUMN_SOURCES, ("hand", "maps", "camera")), dict(weights)
    for name, matrix in weights.items():
        if name.endswith("features1") and len(matrix) == known.sum():
            widened[name] = np.zeros((FEATURE_SIZE, *matrix.shape[1:]), np.float32)
            widened[name][known] = matrix
    return widened
