"""Follows one hand in each stream, preferring a hand that moves, within an allowance of network runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gesturewire.arrays import Points
from gesturewire.perception.budget import InferenceBudget
from gesturewire.perception.hand_networks import PALM_INPUTS, Hand, HandNetworks, Palm
from gesturewire.perception.motion_regions import FrameMotion
from gesturewire.perception.optical_flow import FlowPatch, flow_between
from gesturewire.perception.palm_search import Search, SearchRequest
from gesturewire.regions import Region

_MIN_PRESENCE = 0.5
_SURE_PRESENCE = 0.7  # needed of a new hand, which keeps most phantoms out
_CLEAR_PALM = 0.5  # nine in ten of the fainter ones have no landmarks, but a distant hand can be among them
_MAX_FLOW_ERROR = 0.4
_USELESS_FLOW_ERROR = 0.7  # past it, flow is not even a guide to where to measure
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
    flow_patch: FlowPatch | None = None
    """The hand in the last frame."""
    flowed_ms: float = 0
    flow_error: float = 0
    """Summed over the frames since the landmark network last ran."""
    expected: Points | None = None
    """Where flow put the hand in a frame that is being measured anyway."""
    flow_agreed: bool = False
    """With the last measurement. It does not while a hand turns over or changes shape."""
    switched: bool = False
    """In this frame it left one hand for another."""
    search: Search = field(default_factory=Search)
    budget: InferenceBudget = field(default_factory=InferenceBudget)

    def rescale(self, factor: float) -> None:
        self.hand = self.hand and self.hand.moved_to(self.hand.points * factor)
        self.region = Region(self.region.centre * factor, self.region.across * factor)
        self.velocity, self.flow_patch, self.search.last_motion = self.velocity * factor, None, None

    def advance(self, scene: FrameMotion) -> Region | None:
        """Where to measure the hand in a new frame, unless optical flow carries it there."""
        self.switched, self.expected = False, None
        self.budget.earn(scene.elapsed_ms)
        if not self.hand:
            return None
        # Half the last step: near the truth whether the hand keeps going or stops dead.
        ahead = self.region.shifted(0.5 * self.velocity * min(scene.elapsed_ms, _MAX_LEAD_MS))
        self.flowed_ms += scene.elapsed_ms
        affordable, brief = self.budget.can_measure(self.flowed_ms), scene.elapsed_ms < _MAX_FLOW_STEP_MS
        if not self.flow_patch or (affordable and not brief):
            return ahead
        flow_patch = FlowPatch.of(scene.pixels, ahead)
        flow = flow_between(self.flow_patch, flow_patch, self.hand.points)
        self.flow_error += flow.flow_error
        if not affordable or (self.flow_agreed and self.flow_error < _MAX_FLOW_ERROR and self.flowed_ms < _MAX_FLOW_MS):
            self.hand, self.region = self.hand.moved_to(flow.points), self.region.shifted(flow.moved)
            self.velocity, self.flow_patch = flow.moved / max(scene.elapsed_ms, 30), flow_patch
            return None
        if flow.flow_error > _USELESS_FLOW_ERROR:
            return ahead
        self.expected = flow.points
        return self.region.shifted(flow.moved)

    def follow(self, hand: Hand, scene: FrameMotion) -> None:
        assert self.hand
        self.budget.spend_on_landmarks()
        if hand.presence >= _MIN_PRESENCE:
            count = len(hand.points)
            miss = math.inf if self.expected is None else np.abs(self.expected - hand.points).sum() / count
            self.flow_agreed = miss < _MAX_MISS * self.region.side
            self.velocity = complex((hand.points - self.hand.points).sum()) / count / max(scene.elapsed_ms, 30)
            self._take(hand, scene)
        else:
            self.hand = self.flow_patch = None

    def plan_search(self, scene: FrameMotion) -> SearchRequest | None:
        if request := self.search.plan(scene, self.region if self.hand else None, self.budget.can_search()):
            self.budget.spend_on_search(request.size)
        return request

    def choose(self, palms: list[Palm], scene: FrameMotion) -> Palm | None:
        """The likeliest palm, with a moving one preferred, and only if it outmoves the tracked hand."""
        if not self.budget.is_ample():
            palms = [palm for palm in palms if palm.score > _CLEAR_PALM]
        if self.hand:
            tracked = self.region
            bar = 2 * scene.activity(tracked) + 0.03
            others = (palm for palm in palms if abs(palm.region.centre - tracked.centre) > 0.3 * tracked.side)
            palms = [palm for palm in others if scene.activity(palm.region) > bar]
        return max(palms, key=lambda palm: palm.score * (0.05 + scene.activity(palm.region)), default=None)

    def adopt(self, hand: Hand, scene: FrameMotion) -> None:
        self.budget.spend_on_landmarks()
        if hand.presence >= _SURE_PRESENCE:
            self.switched, self.velocity, self.search.failures = self.hand is not None, 0, 0
            self.flow_agreed = False  # a palm's crop is rough, and so are the landmarks from it
            self._take(hand, scene)

    def _take(self, hand: Hand, scene: FrameMotion) -> None:
        self.hand, self.region, self.flowed_ms, self.flow_error = hand, hand.region(), 0, 0
        self.flow_patch = FlowPatch.of(scene.pixels, self.region)


def track_hands(networks: HandNetworks, streams: Sequence[tuple[Track, FrameMotion]]) -> None:
    """Update each track's hand. Each network call is one batch across streams."""
    due = [(track, scene, region) for track, scene in streams if (region := track.advance(scene))]
    hands = networks.find_landmarks([(scene.pixels, region) for _, scene, region in due])
    for (track, scene, _), hand in zip(due, hands, strict=True):
        track.follow(hand, scene)
    if requests := [(track, scene, request) for track, scene in streams if (request := track.plan_search(scene))]:
        _search(networks, requests)


def _search(networks: HandNetworks, requests: Sequence[tuple[Track, FrameMotion, SearchRequest]]) -> None:
    chosen = []
    for size in PALM_INPUTS:
        searches = [(track, scene, request.region) for track, scene, request in requests if request.size == size]
        found = networks.find_palms([(scene.pixels, region) for _, scene, region in searches], size)
        for (track, scene, _), palms in zip(searches, found, strict=True):
            if palm := track.choose(palms, scene):
                chosen.append((track, scene, palm))
    hands = networks.find_landmarks([(scene.pixels, palm.region) for _, scene, palm in chosen])
    for (track, scene, _), hand in zip(chosen, hands, strict=True):
        track.adopt(hand, scene)
