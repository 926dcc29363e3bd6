"""Drawn footage, for a benchmark that is given no videos. It is cleaner than a real room, and so costs less."""

import cmath
from collections.abc import Iterator

from gesturewire.arrays import Pixels
from gesturewire.sample.clips import FPS, GESTURES, LOWERED_HAND, paint, wrist_places

_NOSE, _SWAY, _SWAY_S = 330 + 170j, 14, 3.0
_PERSON_S = 6


def gesturing(fps: int) -> Iterator[Pixels]:
    """Someone who makes a gesture every three seconds."""
    places = [place for path in GESTURES.values() for place in [*wrist_places(path)][1:]]
    for frame in range(0, len(places), FPS // fps):
        yield paint(places[frame], _swaying(frame / FPS))


def sitting(fps: int) -> Iterator[Pixels]:
    """Someone who shifts about with their hands down."""
    return (paint(LOWERED_HAND, _swaying(frame / fps)) for frame in range(_PERSON_S * fps))


def empty_wall() -> Pixels:
    return paint(LOWERED_HAND)


def _swaying(seconds: float) -> complex:
    turn = cmath.exp(2j * cmath.pi * seconds / _SWAY_S)
    return _NOSE + _SWAY * complex(turn.real, turn.imag / 3)
