"""The result of perception: what one frame shows. Models read this, and never the tracker itself."""

from dataclasses import dataclass

from gesturewire.arrays import Depths, Floats, Pixels, Points


@dataclass(frozen=True, slots=True)
class TrackedHand:
    points: Points
    """MediaPipe's 21 landmarks as x + iy, in frame heights from the top left of the upright, unmirrored frame."""
    handedness: float
    """From -1, surely a left hand, to 1, surely a right one."""


@dataclass(frozen=True, slots=True)
class Person:
    """Someone in view. The tracker follows one hand at a time, so it reports at most one person, with one hand."""

    id: int
    """It changes when the tracker moves to another hand, and stays when a lost hand is found again."""
    hands: tuple[TrackedHand, ...]


@dataclass(frozen=True, slots=True)
class Observation:
    aspect: float
    """The frame's width over its height."""
    pixels: Pixels | Depths | None = None
    """The upright, unmirrored frame. Recorded landmarks have none."""
    people: tuple[Person, ...] = ()
    motion: Floats | None = None
    """The three motion maps. Recorded landmarks have none."""
    new_view: bool = False
    """True when the frame's shape has just changed, so that places cannot be compared with the last frame's."""
