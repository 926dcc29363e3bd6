"""Follows one hand in each stream, preferring a hand that moves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gesturewire.arrays import Points
from gesturewire.models.hands.flow import Sighting
from gesturewire.models.hands.networks import PALM_INPUTS, Hand, HandNetworks, Palm
from gesturewire.models.hands.scene import Scene
from gesturewire.models.hands.search import Look, Search
from gesturewire.models.regions import Region

_MIN_PRESENCE = 0.5
_SURE_PRESENCE = 0.7  # needed of a new hand, which keeps most phantoms out
_MAX_DOUBT = 0.4
_MAX_MISS = 0.1  # of the region's side
_MAX_FLOW_MS = 290.0
_MAX_FLOW_STEP_MS = 110.0  # over a longer gap flow loses more, and a slow stream is cheap anyway
_MAX_LEAD_MS = 130.0


@dataclass(slots=True)
class Track:
    hand: Hand | None = None
    region: Region = field(default_factory=lambda: Region(0, 1))
    """Where the hand is. Only the landmark network turns or resizes it."""
    velocity: complex = 0
    """Pixels a millisecond."""
    sighting: Sighting | None = None
    """The hand in the last frame, if it was seen clearly enough for optical flow to follow."""
    flowed_ms: float = 0
    doubt: float = 0
    """Summed over the frames since the landmark network last ran."""
    expected: Points | None = None
    """Where flow put the hand in a frame that is being measured anyway."""
    flow_agreed: bool = False
    """With the last measurement. It does not while a hand turns over or changes shape."""
    switched: bool = False
    """In this frame it left one hand for another."""
    search: Search = field(default_factory=Search)

    def rescale(self, factor: float) -> None:
        self.hand = self.hand and replace(self.hand, points=self.hand.points * factor)
        self.region = Region(self.region.centre * factor, self.region.across * factor)
        self.velocity, self.sighting, self.search.last_motion = self.velocity * factor, None, None

    def advance(self, scene: Scene) -> Region | None:
        """Where to measure the hand in a new frame, unless optical flow can be trusted to carry it there."""
        self.switched, self.expected = False, None
        if not self.hand:
            return None
        # Half the last step: near the truth whether the hand keeps going or stops dead.
        lead = 0.5 * self.velocity * min(scene.elapsed_ms, _MAX_LEAD_MS)
        if self.sighting and scene.elapsed_ms < _MAX_FLOW_STEP_MS:
            flow = self.sighting.find_in(scene.pixels, lead)
            moved = complex((flow.points - self.hand.points).mean())
            self.flowed_ms += scene.elapsed_ms
            self.doubt += flow.doubt
            if self.flow_agreed and self.doubt < _MAX_DOUBT and self.flowed_ms < _MAX_FLOW_MS:
                self._move_to(
                    replace(self.hand, points=flow.points),
                    Region(self.region.centre + moved, self.region.across),
                    scene,
                )
                return None
            if flow.doubt < _MAX_DOUBT:
                self.expected, lead = flow.points, moved
        return Region(self.region.centre + lead, self.region.across)

    def follow(self, hand: Hand, scene: Scene) -> None:
        self.flowed_ms = self.doubt = 0
        if hand.presence >= _MIN_PRESENCE:
            miss = math.inf if self.expected is None else np.abs(self.expected - hand.points).mean()
            self.flow_agreed = miss < _MAX_MISS * self.region.side
            self._move_to(hand, hand.region(), scene)
        else:
            self.hand = self.sighting = None

    def plan_search(self, scene: Scene) -> Look | None:
        return self.search.plan(scene, self.region if self.hand else None)

    def choose(self, palms: list[Palm], scene: Scene) -> Palm | None:
        """The likeliest palm, with a moving one preferred, and only if it outmoves the tracked hand."""
        if self.hand:
            tracked = self.region
            bar = 2 * scene.activity(tracked) + 0.03
            others = (palm for palm in palms if abs(palm.region.centre - tracked.centre) > 0.3 * tracked.side)
            palms = [palm for palm in others if scene.activity(palm.region) > bar]
        return max(palms, key=lambda palm: palm.score * (0.05 + scene.activity(palm.region)), default=None)

    def adopt(self, hand: Hand) -> None:
        if hand.presence >= _SURE_PRESENCE:
            self.switched = self.hand is not None
            self.hand, self.velocity, self.sighting, self.search.failures = hand, 0, None, 0
            self.region = hand.region()

    def _move_to(self, hand: Hand, region: Region, scene: Scene) -> None:
        assert self.hand
        self.velocity = complex((hand.points - self.hand.points).sum()) / len(hand.points) / max(scene.elapsed_ms, 30)
        self.hand, self.region = hand, region
        self.sighting = Sighting(scene.pixels, region, hand.points) if hand.presence > _SURE_PRESENCE else None


def track_hands(networks: HandNetworks, streams: Sequence[tuple[Track, Scene]]) -> None:
    """Update each track's hand. Each network call is one batch across streams."""
    due = [(track, scene, region) for track, scene in streams if (region := track.advance(scene))]
    hands = networks.find_landmarks([(scene.pixels, region) for _, scene, region in due])
    for (track, scene, _), hand in zip(due, hands, strict=True):
        track.follow(hand, scene)

    looks = [(track, scene, look) for track, scene in streams if (look := track.plan_search(scene))]
    chosen = []
    for size in PALM_INPUTS:
        searches = [(track, scene, look.region) for track, scene, look in looks if look.size == size]
        found = networks.find_palms([(scene.pixels, region) for _, scene, region in searches], size)
        for (track, scene, _), palms in zip(searches, found, strict=True):
            if palm := track.choose(palms, scene):
                chosen.append((track, scene, palm))
    hands = networks.find_landmarks([(scene.pixels, palm.region) for _, scene, palm in chosen])
    for (track, *_), hand in zip(chosen, hands, strict=True):
        track.adopt(hand)
