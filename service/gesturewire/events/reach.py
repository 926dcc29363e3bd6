"""Maps a hand's place in the picture to a pointer's place on the screen.

The reach is a box of about 35 by 25 cm around where the hand was raised. It is measured in palms, so it is the same
at any distance, and it is kept where the hand is in view and high enough to count.
"""

from typing import NamedTuple

from gesturewire.events.hands import LOWEST_FACE_WIDTHS, FollowedHand

_WIDTH_PALMS, _HEIGHT_PALMS, _LEAST_PALMS = 3.6, 2.6, 0.8
_OVERSHOOT = 0.15  # A hand that goes further than this share past an edge takes the box along, as a mouse would.
_SIDE_MARGIN, _TOP_MARGIN, _BOTTOM_MARGIN = 0.7, 1.1, 0.6  # These many palms keep the whole hand in view.
_LARGEST_MARGIN = 0.2  # A hand that fills the view gets only this share of it as a margin.
_SIDEWAYS_FACES, _UPWARDS_FACES = 3.2, 1.5  # An arm reaches these many face widths from the face without stretching.
_PALM_IN_FACES = 0.6


class _Span(NamedTuple):
    """The reach along one axis."""

    start: float
    length: float

    def share(self, place: float) -> float:
        return (place - self.start) / self.length

    def moved(self, place: float, share: float, limits: tuple[float, float]) -> "_Span":
        """The span with this place at this share of it, or as near to that as the limits allow."""
        return self._replace(start=max(min(place - share * self.length, limits[1] - self.length), limits[0]))

    def pushed(self, place: float, limits: tuple[float, float]) -> "_Span":
        share = min(max(self.share(place), -_OVERSHOOT), 1 + _OVERSHOOT)
        return self if share == self.share(place) else self.moved(place, share, limits)


class Reach(NamedTuple):
    across: _Span
    down: _Span
    palm: float

    @classmethod
    def around(cls, hand: FollowedHand, x: float = 0.5, y: float = 0.5) -> "Reach":
        """The reach in which the hand points at (x, y), or as near to it as there is room for."""
        spans = []
        axes = (hand.place.real, hand.place.imag), (1 - x, y), (_WIDTH_PALMS, _HEIGHT_PALMS), _limits(hand)
        for place, share, palms, (low, high) in zip(*axes, strict=True):
            length = max(min(palms * hand.palm, high - low), _LEAST_PALMS * hand.palm)
            spans.append(_Span(0, length).moved(place, share, (low, high)))
        return cls(spans[0], spans[1], hand.palm)

    def pushed(self, place: complex, hand: FollowedHand) -> "Reach":
        across, down = _limits(hand)
        return Reach(self.across.pushed(place.real, across), self.down.pushed(place.imag, down), self.palm)

    def to_screen(self, place: complex) -> tuple[float, float]:
        """The camera faces the person, so their right is the unmirrored picture's left."""
        return min(max(1 - self.across.share(place.real), 0), 1), min(max(self.down.share(place.imag), 0), 1)


def _limits(hand: FollowedHand) -> tuple[tuple[float, float], tuple[float, float]]:
    """The least and greatest x, and then y, at which the middle of the palm can point."""
    view, palm = hand.person.view, hand.palm
    side = min(_SIDE_MARGIN * palm, _LARGEST_MARGIN * view.width)
    above, below = (min(margin * palm, _LARGEST_MARGIN * view.height) for margin in (_TOP_MARGIN, _BOTTOM_MARGIN))
    left, right, top, bottom = view.left + side, view.right - side, view.top + above, view.bottom - below
    if face := hand.person.face:
        x, y = face.centre.real, face.centre.imag
        unit = max(
            face.width, palm / _PALM_IN_FACES
        )  # A hand that is nearer than the face moves further in the picture.
        left, right = max(left, x - _SIDEWAYS_FACES * unit), min(right, x + _SIDEWAYS_FACES * unit)
        top, bottom = max(top, y - _UPWARDS_FACES * unit), min(bottom, y + LOWEST_FACE_WIDTHS * face.width - palm / 3)
    return (left, right), (top, bottom)
