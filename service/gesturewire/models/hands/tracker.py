"""Follows one hand in each stream, preferring a hand that moves, within an allowance of network runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gesturewire.arrays import Points
from gesturewire.models.hands.allowance import Allowance
from gesturewire.models.hands.flow import Sighting, flow_between
from gesturewire.models.hands.networks import PALM_INPUTS, Hand, HandNetworks, Palm
from gesturewire.models.hands.scene import Scene
from gesturewire.models.hands.search import Look, Search
from gesturewire.models.regions import Region

_MIN_PRESENCE = 0.5
_SURE_PRESENCE = 0.7  # needed of a new hand, which keeps most phantoms out
_CLEAR_PALM = 0.5  # nine in ten of the fainter ones have no landmarks, but a distant hand can be among them
_MAX_DOUBT = 0.4
_USELESS_DOUBT = 0.7  # past it, flow is not even a guide to where to measure
_MAX_MISS = 0.1  # of the region's side
_MAX_FLOW_MS = 290.0
_MAX_FLOW_STEP_MS = 110.0  # over a longer gap flow loses more
_MAX_LEAD_MS = 130.0


@dataclass
class Track:
    hand: Hand | None = None
    region: Region = field(default_factory=lambda: Region(0, 1))
    """Where the hand is. Only the landmark network turns or resizes it."""
    velocity: complex = 0
    """Pixels a millisecond."""
    sighting: Sighting | None = None
    """The hand in the last frame."""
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
    allowance: Allowance = field(default_factory=Allowance)

    def rescale(self, factor: float) -> None:
        self.hand = self.hand and self.hand.moved_to(self.hand.points * factor)
        self.region = Region(self.region.centre * factor, self.region.across * factor)
        self.velocity, self.sighting, self.search.last_motion = self.velocity * factor, None, None

    def advance(self, scene: Scene) -> Region | None:
        """Where to measure the hand in a new frame, unless optical flow carries it there."""
        self.switched, self.expected = False, None
        self.allowance.earn(scene.elapsed_ms)
        if not self.hand:
            return None
        # Half the last step: near the truth whether the hand keeps going or stops dead.
        ahead = self.region.shifted(0.5 * self.velocity * min(scene.elapsed_ms, _MAX_LEAD_MS))
        self.flowed_ms += scene.elapsed_ms
        affordable, brief = self.allowance.can_measure(self.flowed_ms), scene.elapsed_ms < _MAX_FLOW_STEP_MS
        if not self.sighting or (affordable and not brief):
            return ahead
        sighting = Sighting.of(scene.pixels, ahead)
        flow = flow_between(self.sighting, sighting, self.hand.points)
        self.doubt += flow.doubt
        if not affordable or (self.flow_agreed and self.doubt < _MAX_DOUBT and self.flowed_ms < _MAX_FLOW_MS):
            self.hand, self.region = self.hand.moved_to(flow.points), self.region.shifted(flow.moved)
            self.velocity, self.sighting = flow.moved / max(scene.elapsed_ms, 30), sighting
            return None
        if flow.doubt > _USELESS_DOUBT:
            return ahead
        self.expected = flow.points
        return self.region.shifted(flow.moved)

    def follow(self, hand: Hand, scene: Scene) -> None:
        assert self.hand
        self.allowance.spend_on_landmarks()
        if hand.presence >= _MIN_PRESENCE:
            count = len(hand.points)
            miss = math.inf if self.expected is None else np.abs(self.expected - hand.points).sum() / count
            self.flow_agreed = miss < _MAX_MISS * self.region.side
            self.velocity = complex((hand.points - self.hand.points).sum()) / count / max(scene.elapsed_ms, 30)
            self._take(hand, scene)
        else:
            self.hand = self.sighting = None

    def plan_search(self, scene: Scene) -> Look | None:
        if look := self.search.plan(scene, self.region if self.hand else None, self.allowance.can_search()):
            self.allowance.spend_on_search(look.size)
        return look

    def choose(self, palms: list[Palm], scene: Scene) -> Palm | None:
        """The likeliest palm, with a moving one preferred, and only if it outmoves the tracked hand."""
        if not self.allowance.is_ample():
            palms = [palm for palm in palms if palm.score > _CLEAR_PALM]
        if self.hand:
            tracked = self.region
            bar = 2 * scene.activity(tracked) + 0.03
            others = (palm for palm in palms if abs(palm.region.centre - tracked.centre) > 0.3 * tracked.side)
            palms = [palm for palm in others if scene.activity(palm.region) > bar]
        return max(palms, key=lambda palm: palm.score * (0.05 + scene.activity(palm.region)), default=None)

    def adopt(self, hand: Hand, scene: Scene) -> None:
        self.allowance.spend_on_landmarks()
        if hand.presence >= _SURE_PRESENCE:
            self.switched, self.velocity, self.search.failures = self.hand is not None, 0, 0
            self.flow_agreed = False  # a palm's crop is rough, and so are the landmarks from it
            self._take(hand, scene)

    def _take(self, hand: Hand, scene: Scene) -> None:
        self.hand, self.region, self.flowed_ms, self.doubt = hand, hand.region(), 0, 0
        self.sighting = Sighting.of(scene.pixels, self.region)


def track_hands(networks: HandNetworks, streams: Sequence[tuple[Track, Scene]]) -> None:
    """Update each track's hand. Each network call is one batch across streams."""
    due = [(track, scene, region) for track, scene in streams if (region := track.advance(scene))]
    hands = networks.find_landmarks([(scene.pixels, region) for _, scene, region in due])
    for (track, scene, _), hand in zip(due, hands, strict=True):
        track.follow(hand, scene)
    if looks := [(track, scene, look) for track, scene in streams if (look := track.plan_search(scene))]:
        _search(networks, looks)


def _search(networks: HandNetworks, looks: Sequence[tuple[Track, Scene, Look]]) -> None:
    chosen = []
    for size in PALM_INPUTS:
        searches = [(track, scene, look.region) for track, scene, look in looks if look.size == size]
        found = networks.find_palms([(scene.pixels, region) for _, scene, region in searches], size)
        for (track, scene, _), palms in zip(searches, found, strict=True):
            if palm := track.choose(palms, scene):
                chosen.append((track, scene, palm))
    hands = networks.find_landmarks([(scene.pixels, palm.region) for _, scene, palm in chosen])
    for (track, scene, _), hand in zip(chosen, hands, strict=True):
        track.adopt(hand, scene)
