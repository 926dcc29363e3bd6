"""Follows up to two hands in each view, within the person's inference budget. The one that moves more leads."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gesturewire.perception.budget import InferenceBudget
from gesturewire.perception.hand_networks import PALM_INPUTS, Hand, Palm
from gesturewire.perception.hand_track import HandSensors, HandTrack, LandmarkRequest
from gesturewire.perception.motion_regions import FrameMotion
from gesturewire.perception.palm_search import PalmSearch, SearchRequest
from gesturewire.regions import Region

# Hysteresis: a new hand must be more certain than one already tracked, which keeps most false detections out.
_NEW_HAND_PRESENCE = 0.7
_CLEAR_PALM = 0.5  # Nine in ten fainter palms have no landmarks, but a distant hand can be among them.
_LEAD_FLOW_MS, _SECOND_FLOW_MS = 290.0, 600.0  # Optical flow alone carries a hand for no longer than this.
_UNAFFORDABLE_MS = 1500.0  # A second hand that could not be measured for this long is let go.
_LEAD_KEPT_MS = 500.0  # A hand that is lost in mid-stroke is still the lead hand when it is found again.
_ACTIVITY_MS = 120.0
_STROKE_MOTION = 12.0  # A nodding head seldom moves this much, and guesses at one would find hands in collars.


class Track(NamedTuple):
    """One view's tracker state. Every method returns a new one."""

    budget: InferenceBudget
    hands: tuple[HandTrack | None, HandTrack | None] = None, None
    """A hand keeps its slot, whose index is its id."""
    lead: int = 0
    """The slot of the hand that gestures are read from."""
    lead_lost_ms: float = 0
    dominance: float = 0
    """A moving average of how much more the second hand moves than it needs to in order to take the lead."""
    search: PalmSearch = PalmSearch()

    def rescaled(self, factor: float) -> "Track":
        first, second = (hand and hand.rescaled(factor) for hand in self.hands)
        return self._replace(hands=(first, second), search=self.search._replace(last_motion=None))

    def with_hand(self, slot: int, hand: HandTrack | None) -> "Track":
        return self._replace(hands=(self.hands[0], hand) if slot else (hand, self.hands[1]))

    def rested(self, elapsed_ms: float) -> "Track":
        """The track after a frame in which it had no hand, and none was looked for."""
        search = self.search._replace(since_search_ms=math.inf)
        return Track(self.budget.refilled(elapsed_ms), lead=self.lead, lead_lost_ms=math.inf, search=search)

    def advance(self, sensors: HandSensors, frame: FrameMotion) -> tuple["Track", dict[int, LandmarkRequest]]:
        """Move the hands into a new frame. Also returns what the landmark network must measure, by slot."""
        track, requests = self._replace(budget=self.budget.refilled(frame.elapsed_ms)), dict[int, LandmarkRequest]()
        for slot, hand in enumerate(self.hands):
            if not hand:
                continue
            budget, leads = track.budget, slot == self.lead or not self.hands[self.lead]
            affordable = budget.can_measure(hand.flowed_ms + frame.elapsed_ms) if leads else budget.is_ample()
            max_flow_ms = 0 if budget.measures_every_frame else _LEAD_FLOW_MS if leads else _SECOND_FLOW_MS
            step = hand.advance(sensors, frame, affordable, max_flow_ms)
            if isinstance(step, LandmarkRequest):
                track, requests[slot] = track._replace(budget=budget.after_landmarks()), step
            else:
                track = track.with_hand(slot, step if step.flowed_ms < _UNAFFORDABLE_MS else None)
        return track, requests

    def plan_search(self, frame: FrameMotion) -> tuple["Track", SearchRequest | None]:
        lead, second = self.hands[self.lead], self.hands[1 - self.lead]
        # A second hand that is up must not slow the search for a lead hand that has just been lost.
        tracked = lead.region if lead else None
        wants_second = not second and self.budget.is_generous()
        search, request = self.search.plan(frame, tracked, self.budget.can_search(), wants_second)
        budget = self.budget.after_search(request.size) if request else self.budget
        return self._replace(search=search, budget=budget), request

    def choose(self, palms: list[Palm], frame: FrameMotion) -> Palm | None:
        """The likeliest new palm, with a moving one preferred."""
        lead, tracked = self.hands[self.lead], [hand for hand in self.hands if hand]
        palms = [palm for palm in palms if not any(hand.is_at(palm.region) for hand in tracked)]
        if not self.budget.is_ample():
            palms = [palm for palm in palms if palm.score > _CLEAR_PALM]
        if lead:
            # With no slot or tokens to spare, a palm is worth a look only if it would take the lead.
            spare = len(tracked) < 2 and self.budget.is_generous()
            bar = _bar_to_lead(frame.activity(lead.region))
            palms = [p for p in palms if (spare and p.score > _CLEAR_PALM) or frame.activity(p.region) > bar]
        elif not palms and self.budget.is_generous():
            return _palm_from_motion(frame, tracked[0] if tracked else None)
        return max(palms, key=lambda palm: palm.score * (0.05 + frame.activity(palm.region)), default=None)

    def found(self, sensors: HandSensors, hand: Hand, frame: FrameMotion) -> "Track":
        """The track after the landmark network has looked at a newly detected palm."""
        track = self._replace(budget=self.budget.after_landmarks())
        if hand.presence < _NEW_HAND_PRESENCE:
            return track
        # A palm's crop is rough, and so are the landmarks from it, so the next frame is measured too.
        new = HandTrack.of(sensors, hand, frame)
        if any(old and old.is_at(new.region) for old in self.hands):
            return track
        slot = 1 - self.lead if self.hands[self.lead] else self.lead
        return track.with_hand(slot, new)._replace(search=self.search._replace(failures=0))

    def with_lead_chosen(self, frame: FrameMotion) -> "Track":
        lead, second = self.hands[self.lead], self.hands[1 - self.lead]
        lost_ms = 0 if lead else self.lead_lost_ms + frame.elapsed_ms
        if not second:
            return self._replace(lead_lost_ms=lost_ms, dominance=0)
        if lead and lead.is_at(second.region):  # Both have slid onto one hand.
            return self.with_hand(1 - self.lead, None)
        dominance = 0.0
        if lead:
            excess = frame.activity(second.region) - _bar_to_lead(frame.activity(lead.region))
            dominance = excess + math.exp(-frame.elapsed_ms / _ACTIVITY_MS) * (self.dominance - excess)
        if dominance > 0 or lost_ms > _LEAD_KEPT_MS:
            return self._replace(lead=1 - self.lead, lead_lost_ms=0, dominance=0)
        return self._replace(lead_lost_ms=lost_ms, dominance=dominance)


def track_hands(sensors: HandSensors, tracks: Sequence[Track], frames: Sequence[FrameMotion]) -> list[Track]:
    """Each view's track after its frame. Each network runs as one batch across the views."""
    tracks = _search(sensors, _follow(sensors, tracks, frames), frames)
    return [track.with_lead_chosen(frame) for track, frame in zip(tracks, frames, strict=True)]


def _bar_to_lead(lead_activity: float) -> float:
    return 2 * lead_activity + 0.03


def _palm_from_motion(frame: FrameMotion, tracked: HandTrack | None) -> Palm | None:
    """A guess at an upright hand where much moves. The landmark network knows blurs that the detector misses."""
    motion = frame.motion(tracked.region if tracked else None)
    if motion.elsewhere < _STROKE_MOTION:
        return None
    # The hand is above the middle of the motion, which includes the forearm.
    return Palm(Region(motion.centre - 0.4j * motion.spread, max(3.2 * motion.spread, 8)), _CLEAR_PALM)


def _follow(sensors: HandSensors, earlier: Sequence[Track], frames: Sequence[FrameMotion]) -> list[Track]:
    advanced = [track.advance(sensors, frame) for track, frame in zip(earlier, frames, strict=True)]
    tracks = [track for track, _ in advanced]
    requests = [(i, slot, request) for i, (_, own) in enumerate(advanced) for slot, request in own.items()]
    hands = sensors.find_landmarks([(frames[i].pixels, request.region) for i, _, request in requests])
    for (i, slot, request), hand in zip(requests, hands, strict=True):
        before = tracks[i].hands[slot]
        tracks[i] = tracks[i].with_hand(slot, before and before.measured(sensors, hand, request, frames[i]))
    return tracks


def _search(sensors: HandSensors, earlier: Sequence[Track], frames: Sequence[FrameMotion]) -> list[Track]:
    planned = [track.plan_search(frame) for track, frame in zip(earlier, frames, strict=True)]
    tracks, chosen = [track for track, _ in planned], dict[int, Palm]()
    if not any(request for _, request in planned):
        return tracks
    for size in PALM_INPUTS:
        regions = {i: request.region for i, (_, request) in enumerate(planned) if request and request.size == size}
        found = sensors.find_palms([(frames[i].pixels, region) for i, region in regions.items()], size)
        for i, palms in zip(regions, found, strict=True):
            if palm := tracks[i].choose(palms, frames[i]):
                chosen[i] = palm
    hands = sensors.find_landmarks([(frames[i].pixels, palm.region) for i, palm in chosen.items()])
    for i, hand in zip(chosen, hands, strict=True):
        tracks[i] = tracks[i].found(sensors, hand, frames[i])
    return tracks
