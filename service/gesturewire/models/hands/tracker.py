"""Follows one hand in each stream, using motion to choose which hand and when to search for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gesturewire.arrays import Floats, Pixels
from gesturewire.models.hands.motion import CELLS, MAP_SIZE
from gesturewire.models.hands.networks import Hand, HandNetworks, Palm
from gesturewire.models.hands.regions import Region

_MIN_PRESENCE = 0.5
_SURE_PRESENCE = 0.7  # needed of a new hand, which keeps most phantoms out
_MOVING_CELL = 0.15
_MIN_MOTION = 0.6  # summed over the map: a small hand at 3 m, moving slowly
_RIVAL_MOTION = 3.0  # how much more must move elsewhere before a tracked hand is doubted
_RIVAL_SEARCH_MS = 240.0
_STILL_SEARCH_MS = 1000.0
_SETTLING_MS = 400.0  # a hand that has just stopped is sharp at last, so searching goes on for this long
_WHOLE_FRAME_EVERY = 3
_EAGER_SEARCHES = 2
_BACK_OFF_MS, _MAX_BACK_OFF_MS = 35.0, 190.0
_CALM_ACTIVITY, _CALM_SPEED = 0.22, 0.001  # the speed is in crops a millisecond
_STILL_ACTIVITY = 0.05
_MAX_COAST_MS = 150.0


@dataclass(slots=True)
class Track:
    """One stream's tracking state."""

    hand: Hand | None = None
    velocity: complex = 0
    """Pixels a millisecond."""
    settled: bool = False
    """The hand was followed from an earlier frame, and clearly seen."""
    coasted_ms: float = 0
    since_search_ms: float = _STILL_SEARCH_MS
    since_motion_ms: float = 0
    failed_searches: int = 0
    last_motion: Region | None = None
    switched: bool = False
    """In this frame it left one hand for another."""

    def rescale(self, factor: float) -> None:
        self.hand = self.hand and replace(self.hand, points=self.hand.points * factor)
        self.velocity, self.last_motion = self.velocity * factor, None


@dataclass(slots=True)
class Sighting:
    """One frame of one stream, as the tracker sees it."""

    track: Track
    frame: Pixels
    change: Floats
    elapsed_ms: float
    _cells: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        height, width = self.frame.shape[:2]
        self._cells = CELLS.real * width + 1j * CELLS.imag * height

    def coast(self) -> bool:
        """Move a calm hand on at its last speed, and say whether that will do in place of the landmark network."""
        track = self.track
        assert track.hand
        region, unmeasured_ms = track.hand.region(), track.coasted_ms + self.elapsed_ms
        activity = self._activity(region)
        calm = activity < _CALM_ACTIVITY and abs(track.velocity) < _CALM_SPEED * region.side
        # Twice in a row only if it is quite still.
        if not (
            calm
            and track.settled
            and unmeasured_ms < _MAX_COAST_MS
            and (not track.coasted_ms or activity < _STILL_ACTIVITY)
        ):
            return False
        track.hand = replace(track.hand, points=track.hand.points + 0.5 * track.velocity * self.elapsed_ms)
        track.coasted_ms = unmeasured_ms
        return True

    def expected_region(self) -> Region:
        assert self.track.hand
        region = self.track.hand.region()
        # Half the last step: the hand stays in the crop whether it keeps going or stops dead.
        lead = 0.5 * self.track.velocity * min(self.elapsed_ms, 130)
        return Region(region.centre + lead, region.across)

    def follow(self, hand: Hand) -> None:
        track = self.track
        assert track.hand
        track.velocity = complex(hand.points.mean() - track.hand.points.mean()) / max(self.elapsed_ms, 30)
        track.hand = hand if hand.presence >= _MIN_PRESENCE else None
        track.coasted_ms, track.settled = 0, hand.presence > _SURE_PRESENCE

    def plan_search(self) -> Region | None:
        """Where to search for a palm in this frame, if it is worth the cost."""
        track = self.track
        track.switched = False
        track.since_search_ms += self.elapsed_ms
        track.since_motion_ms += self.elapsed_ms
        motion = self.change * (self.change > _MOVING_CELL)
        if track.hand:
            near = self._near(track.hand.region(), reach=0.6)
            own, motion = motion[near].sum(), motion * ~near
            if track.since_search_ms < _RIVAL_SEARCH_MS or motion.sum() < _RIVAL_MOTION * own + _MIN_MOTION:
                return None
        if motion.sum() >= _MIN_MOTION:
            track.since_motion_ms, track.last_motion = 0, self._around(motion)
        elif track.since_motion_ms > _SETTLING_MS:
            track.last_motion = None
            if track.since_search_ms < _STILL_SEARCH_MS:
                return None
        # Movement that keeps holding no hand is a head or a passer-by, and is searched less often.
        if track.since_search_ms < min(_BACK_OFF_MS * (track.failed_searches - _EAGER_SEARCHES + 1), _MAX_BACK_OFF_MS):
            return None
        track.since_search_ms = 0
        track.failed_searches += 1
        # A close view finds small hands, but can cut a near one in half.
        if track.last_motion and track.failed_searches % _WHOLE_FRAME_EVERY:
            return track.last_motion
        height, width = self.frame.shape[:2]
        return Region(complex(width, height) / 2, max(width, height))

    def choose(self, palms: list[Palm]) -> Palm | None:
        """The palm to follow: the likeliest, with a moving one preferred, and only if it outmoves the tracked hand."""
        if self.track.hand:
            tracked = self.track.hand.region()
            bar = 2 * self._activity(tracked) + 0.03
            palms = [
                palm
                for palm in palms
                if abs(palm.region.centre - tracked.centre) > 0.3 * tracked.side and self._activity(palm.region) > bar
            ]
        return max(palms, key=lambda palm: palm.score * (0.05 + self._activity(palm.region)), default=None)

    def adopt(self, hand: Hand) -> None:
        if hand.presence >= _SURE_PRESENCE:
            track = self.track
            track.switched = track.hand is not None
            track.hand, track.velocity, track.failed_searches, track.settled = hand, 0, 0, False

    def _near(self, region: Region, reach: float) -> np.ndarray:
        one_cell = max(self.frame.shape[:2]) / MAP_SIZE
        return np.asarray(np.abs(self._cells - region.centre) <= max(reach * region.side, one_cell))

    def _activity(self, region: Region) -> float:
        inside = self.change[self._near(region, reach=0.35)]
        return float(inside.mean()) if inside.size else 0.0

    def _around(self, motion: Floats) -> Region:
        height, width = self.frame.shape[:2]
        centre = complex(np.average(self._cells, weights=motion))
        spread = np.sqrt(np.average(np.abs(self._cells - centre) ** 2, weights=motion))
        side = float(np.clip(5 * spread, 0.6 * min(width, height), max(width, height)))

        def kept_inside(position: float, length: int) -> float:
            return length / 2 if side >= length else min(max(position, side / 2), length - side / 2)

        return Region(complex(kept_inside(centre.real, width), kept_inside(centre.imag, height)), side)


def track_hands(networks: HandNetworks, sightings: Sequence[Sighting]) -> None:
    """Update each track's hand. Each of the three network calls is one batch across streams."""
    tracked = [sighting for sighting in sightings if sighting.track.hand and not sighting.coast()]
    hands = networks.find_landmarks([(sighting.frame, sighting.expected_region()) for sighting in tracked])
    for sighting, hand in zip(tracked, hands, strict=True):
        sighting.follow(hand)

    searches = [(sighting, region) for sighting in sightings if (region := sighting.plan_search())]
    found = networks.find_palms([(sighting.frame, region) for sighting, region in searches])

    chosen = [(s, palm) for (s, _), palms in zip(searches, found, strict=True) if (palm := s.choose(palms))]
    hands = networks.find_landmarks([(sighting.frame, palm.region) for sighting, palm in chosen])
    for (sighting, _), hand in zip(chosen, hands, strict=True):
        sighting.adopt(hand)
