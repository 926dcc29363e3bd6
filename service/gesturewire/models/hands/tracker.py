"""Follows one hand in each stream, preferring a hand that moves."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gesturewire.models.hands.networks import Hand, HandNetworks, Palm
from gesturewire.models.hands.regions import Region
from gesturewire.models.hands.scene import Scene
from gesturewire.models.hands.search import Search

_MIN_PRESENCE = 0.5
_SURE_PRESENCE = 0.7  # needed of a new hand, which keeps most phantoms out
_CALM_ACTIVITY, _STILL_ACTIVITY = 0.22, 0.05
_CALM_SPEED = 0.001  # crops a millisecond
_MAX_COAST_MS = 150.0
_MAX_LEAD_MS = 130.0


@dataclass(slots=True)
class Track:
    hand: Hand | None = None
    velocity: complex = 0
    """Pixels a millisecond."""
    settled: bool = False
    """The hand was followed from an earlier frame, and clearly seen."""
    coasted_ms: float = 0
    switched: bool = False
    """In this frame it left one hand for another."""
    search: Search = field(default_factory=Search)

    def rescale(self, factor: float) -> None:
        self.hand = self.hand and replace(self.hand, points=self.hand.points * factor)
        self.velocity, self.search.last_motion = self.velocity * factor, None

    def advance(self, scene: Scene) -> Region | None:
        """Where to measure the hand in a new frame. A calm hand just coasts on, which saves the landmark network."""
        self.switched = False
        if not self.hand:
            return None
        region = self.hand.region()
        # Half the last step: near the truth whether the hand keeps going or stops dead.
        lead = 0.5 * self.velocity * min(scene.elapsed_ms, _MAX_LEAD_MS)
        quiet = scene.activity(region) < (_STILL_ACTIVITY if self.coasted_ms else _CALM_ACTIVITY)
        slow = abs(self.velocity) < _CALM_SPEED * region.side
        self.coasted_ms += scene.elapsed_ms
        if self.settled and quiet and slow and self.coasted_ms < _MAX_COAST_MS:
            self.hand = replace(self.hand, points=self.hand.points + lead)
            return None
        return Region(region.centre + lead, region.across)

    def follow(self, hand: Hand, scene: Scene) -> None:
        assert self.hand
        self.velocity = complex(hand.points.mean() - self.hand.points.mean()) / max(scene.elapsed_ms, 30)
        self.hand = hand if hand.presence >= _MIN_PRESENCE else None
        self.coasted_ms, self.settled = 0, hand.presence > _SURE_PRESENCE

    def plan_search(self, scene: Scene) -> Region | None:
        return self.search.plan(scene, self.hand.region() if self.hand else None)

    def choose(self, palms: list[Palm], scene: Scene) -> Palm | None:
        """The likeliest palm, with a moving one preferred, and only if it outmoves the tracked hand."""
        if self.hand:
            tracked = self.hand.region()
            bar = 2 * scene.activity(tracked) + 0.03
            others = (palm for palm in palms if abs(palm.region.centre - tracked.centre) > 0.3 * tracked.side)
            palms = [palm for palm in others if scene.activity(palm.region) > bar]
        return max(palms, key=lambda palm: palm.score * (0.05 + scene.activity(palm.region)), default=None)

    def adopt(self, hand: Hand) -> None:
        if hand.presence >= _SURE_PRESENCE:
            self.switched = self.hand is not None
            self.hand, self.velocity, self.settled, self.search.failures = hand, 0, False, 0


def track_hands(networks: HandNetworks, streams: Sequence[tuple[Track, Scene]]) -> None:
    """Update each track's hand. Each of the three network calls is one batch across streams."""
    due = [(track, scene, region) for track, scene in streams if (region := track.advance(scene))]
    hands = networks.find_landmarks([(scene.pixels, region) for _, scene, region in due])
    for (track, scene, _), hand in zip(due, hands, strict=True):
        track.follow(hand, scene)

    searches = [(track, scene, region) for track, scene in streams if (region := track.plan_search(scene))]
    found = networks.find_palms([(scene.pixels, region) for _, scene, region in searches])
    chosen = [
        (track, scene, palm)
        for (track, scene, _), palms in zip(searches, found, strict=True)
        if (palm := track.choose(palms, scene))
    ]
    hands = networks.find_landmarks([(scene.pixels, palm.region) for _, scene, palm in chosen])
    for (track, *_), hand in zip(chosen, hands, strict=True):
        track.adopt(hand)
