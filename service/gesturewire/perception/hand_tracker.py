"""Follows one hand in each view, preferring a hand that moves, within the person's inference budget."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Points
from gesturewire.perception.budget import InferenceBudget
from gesturewire.perception.hand_networks import PALM_INPUTS, Hand, HandNetworks, Palm
from gesturewire.perception.motion_regions import FrameMotion
from gesturewire.perception.optical_flow import FlowPatch, flow_between
from gesturewire.perception.palm_search import PalmSearch, SearchRequest
from gesturewire.regions import Region

# Hysteresis: a new hand must be more certain than one already tracked, which keeps most false detections out.
_MIN_PRESENCE, _NEW_HAND_PRESENCE = 0.5, 0.7
_CLEAR_PALM = 0.5  # Nine in ten fainter palms have no landmarks, but a distant hand can be among them.
_MAX_FLOW_ERROR = 0.4
_USELESS_FLOW_ERROR = 0.7  # Past this, optical flow cannot even tell where to measure.
_MAX_MISS = 0.1  # Flow agrees with a measurement if it is within this share of the region's side.
_MAX_FLOW_MS = 290.0
_MAX_FLOW_STEP_MS = 110.0  # Over a longer gap between frames, flow loses the hand too often.
_MAX_LEAD_MS = 130.0


class LandmarkRequest(NamedTuple):
    region: Region
    expected: Points | None = None
    """Where optical flow put the landmarks, so that the measurement can check it."""


class Track(NamedTuple):
    """One view's tracker state. Every method returns a new one."""

    budget: InferenceBudget
    id: int = 0
    """It counts the times that the tracker has left one hand for another."""
    hand: Hand | None = None
    region: Region = Region(0, 1)
    """The square around the hand. Only the landmark network turns or resizes it."""
    velocity: complex = 0
    """In pixels a millisecond."""
    flow_patch: FlowPatch | None = None
    """The picture of the hand in the last frame."""
    flowed_ms: float = 0
    """The time since the landmark network last ran."""
    flow_error: float = 0
    """Summed over that time."""
    flow_agreed: bool = False
    """True when flow predicted the last measurement. It fails to while a hand turns over or changes shape."""
    search: PalmSearch = PalmSearch()

    def rescaled(self, factor: float) -> "Track":
        return self._replace(
            hand=self.hand and self.hand.moved_to(self.hand.points * factor),
            region=Region(self.region.centre * factor, self.region.across * factor),
            velocity=self.velocity * factor,
            flow_patch=None,
            search=self.search._replace(last_motion=None),
        )

    def advance(self, frame: FrameMotion) -> tuple["Track", LandmarkRequest | None]:
        """Move the hand into a new frame by optical flow, or ask for the landmark network to measure it there."""
        budget = self.budget.refilled(frame.elapsed_ms)
        if not self.hand:
            return self._replace(budget=budget), None
        track = self._replace(budget=budget, flowed_ms=self.flowed_ms + frame.elapsed_ms)
        # Half of the last step is near the truth whether the hand keeps going or stops dead.
        ahead = self.region.shifted(0.5 * self.velocity * min(frame.elapsed_ms, _MAX_LEAD_MS))
        affordable = budget.can_measure(track.flowed_ms)
        if not self.flow_patch or (affordable and frame.elapsed_ms >= _MAX_FLOW_STEP_MS):
            return track, LandmarkRequest(ahead)
        patch = FlowPatch.of(frame.pixels, ahead)
        flow = flow_between(self.flow_patch, patch, self.hand.points)
        error, moved = self.flow_error + flow.error, self.region.shifted(flow.moved)
        trusted = self.flow_agreed and error < _MAX_FLOW_ERROR and track.flowed_ms < _MAX_FLOW_MS
        if not affordable or (trusted and not budget.measures_every_frame):
            hand, velocity = self.hand.moved_to(flow.points), flow.moved / max(frame.elapsed_ms, 30)
            return track._replace(hand=hand, region=moved, velocity=velocity, flow_patch=patch, flow_error=error), None
        useless = flow.error > _USELESS_FLOW_ERROR
        return track, LandmarkRequest(ahead) if useless else LandmarkRequest(moved, flow.points)

    def measured(self, hand: Hand, request: LandmarkRequest, frame: FrameMotion) -> "Track":
        """The track after the landmark network has measured its hand, or has found it gone."""
        assert self.hand
        track, count = self._replace(budget=self.budget.after_landmarks()), len(hand.points)
        if hand.presence < _MIN_PRESENCE:
            return track._replace(hand=None, flow_patch=None)
        miss = math.inf if request.expected is None else np.abs(request.expected - hand.points).sum() / count
        velocity = complex((hand.points - self.hand.points).sum()) / count / max(frame.elapsed_ms, 30)
        return track._holding(hand, frame, velocity, flow_agreed=miss < _MAX_MISS * self.region.side)

    def plan_search(self, frame: FrameMotion) -> tuple["Track", SearchRequest | None]:
        search, request = self.search.plan(frame, self.region if self.hand else None, self.budget.can_search())
        budget = self.budget.after_search(request.size) if request else self.budget
        return self._replace(search=search, budget=budget), request

    def choose(self, palms: list[Palm], frame: FrameMotion) -> Palm | None:
        """The likeliest palm, with a moving one preferred. It must move more than the tracked hand to replace it."""
        if not self.budget.is_ample():
            palms = [palm for palm in palms if palm.score > _CLEAR_PALM]
        if self.hand:
            tracked = self.region
            bar = 2 * frame.activity(tracked) + 0.03
            others = (palm for palm in palms if abs(palm.region.centre - tracked.centre) > 0.3 * tracked.side)
            palms = [palm for palm in others if frame.activity(palm.region) > bar]
        return max(palms, key=lambda palm: palm.score * (0.05 + frame.activity(palm.region)), default=None)

    def found(self, hand: Hand, frame: FrameMotion) -> "Track":
        """The track after the landmark network has looked at a newly detected palm."""
        track = self._replace(budget=self.budget.after_landmarks())
        if hand.presence < _NEW_HAND_PRESENCE:
            return track
        track = track._replace(id=self.id + (self.hand is not None), search=self.search._replace(failures=0))
        # A palm's crop is rough, and so are the landmarks from it, so the next frame is measured too.
        return track._holding(hand, frame, velocity=0, flow_agreed=False)

    def _holding(self, hand: Hand, frame: FrameMotion, velocity: complex, flow_agreed: bool) -> "Track":
        region = hand.region()
        return self._replace(
            hand=hand,
            region=region,
            velocity=velocity,
            flow_patch=FlowPatch.of(frame.pixels, region),
            flowed_ms=0,
            flow_error=0,
            flow_agreed=flow_agreed,
        )


def track_hands(networks: HandNetworks, tracks: Sequence[Track], frames: Sequence[FrameMotion]) -> list[Track]:
    """Each view's track after its frame. Each network runs as one batch across the views."""
    return _search(networks, _follow(networks, tracks, frames), frames)


def _follow(networks: HandNetworks, earlier: Sequence[Track], frames: Sequence[FrameMotion]) -> list[Track]:
    advanced = [track.advance(frame) for track, frame in zip(earlier, frames, strict=True)]
    tracks = [track for track, _ in advanced]
    requests = {i: request for i, (_, request) in enumerate(advanced) if request}
    hands = networks.find_landmarks([(frames[i].pixels, request.region) for i, request in requests.items()])
    for (i, request), hand in zip(requests.items(), hands, strict=True):
        tracks[i] = tracks[i].measured(hand, request, frames[i])
    return tracks


def _search(networks: HandNetworks, earlier: Sequence[Track], frames: Sequence[FrameMotion]) -> list[Track]:
    planned = [track.plan_search(frame) for track, frame in zip(earlier, frames, strict=True)]
    tracks, chosen = [track for track, _ in planned], dict[int, Palm]()
    for size in PALM_INPUTS:
        regions = {i: request.region for i, (_, request) in enumerate(planned) if request and request.size == size}
        found = networks.find_palms([(frames[i].pixels, region) for i, region in regions.items()], size)
        for i, palms in zip(regions, found, strict=True):
            if palm := tracks[i].choose(palms, frames[i]):
                chosen[i] = palm
    hands = networks.find_landmarks([(frames[i].pixels, palm.region) for i, palm in chosen.items()])
    for i, hand in zip(chosen, hands, strict=True):
        tracks[i] = tracks[i].found(hand, frames[i])
    return tracks
