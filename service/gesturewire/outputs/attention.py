"""A prior on whether someone is addressing the camera, from where their head points and how high their hand is.

People who talk mostly face each other and keep their hands low. Such a person's gestures are not ruled out: they need
more evidence, so that a clear gesture from someone standing side-on still fires.
"""

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.perception.observation import Person

_UNLIKELY_ODDS = 0.15  # At these odds, a probability of 0.85 counts as 0.46.
_TURNS = 0.12, 0.25  # The odds fall between these two turns of the head.
_DEPTHS = 1.0, 1.4  # They also fall between these two depths of the hand, in face widths below the face's centre.


def hand_depth(person: Person) -> float | None:
    """How far the hand is below the face's centre, in face widths, if both are in view."""
    if not (person.face and person.hands):
        return None
    return float(person.hands[0].points.imag.mean() - (person.face.top + person.face.bottom) / 2) / person.face.width


def head_turn(person: Person) -> float:
    """How far the head is turned, or 0 while a hand covers the face, since the detector then misplaces the nose."""
    face = person.face
    covered = face and any(face.contains(point) for hand in person.hands for point in hand.points.tolist())
    return 0 if covered else person.head_turn


def with_prior(probabilities: Floats, turn: float, depth: float) -> Floats:
    """The probabilities, with each one's odds lowered if the head is turned away or the hand is low."""
    if turn <= _TURNS[0] and depth <= _DEPTHS[0]:
        return probabilities
    odds = _UNLIKELY_ODDS ** max(np.interp(turn, _TURNS, (0, 1)), np.interp(depth, _DEPTHS, (0, 1)))
    return np.asarray(probabilities * odds / (probabilities * odds + 1 - probabilities))
