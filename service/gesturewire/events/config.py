"""The tunables of the stages after the model. Distances are in palm lengths, unless a name says otherwise.

A detector's threshold and smoothing are not here, since they belong to a model and are saved with it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class FollowerConfig:
    lost_ms: float = 300
    """A hand that the tracker misses for less than this is taken to be still there."""
    forgotten_ms: float = 1500
    reach: float = 4
    """A hand that turns up further than this from where one was is another hand."""
    travelled: float = 0.3
    average_ms: float = 400
    """The time constant of a hand's size and side."""
    sure_handedness: float = 0.3
    lowest_face_widths: float = 2
    """A hand whose middle is further below the face's centre is at rest or busy, and gives no command."""
    edge: float = 0.25
    """With its middle this near the bottom of the view, nearly half of a hand is out of sight."""
    foreshortened: float = 0.4
    """A palm that looks shorter than this points at the camera."""


@dataclass(frozen=True)
class PoseConfig:
    threshold: float = 0.6
    """The probability at which a hand shows a pose."""
    least_palm: float = 0.03
    """Below this probability of an open palm, the head's `stop` is not believed."""
    least_thumb_gap: float = 0.42
    """Nor is its `thumb_up`, while the thumb's tip is this near to the index finger, as in a finger heart."""
    steady_ms: float = 190
    steady_place: float = 0.35
    steady_fingers: float = 0.25
    """A pose starts once the hand has kept this still in it, which one on its way to another pose does not."""
    kept_share: float = 0.4
    released_ms: float = 190
    kept_place: float = 1.5
    """Hysteresis: it ends after this long under that share of its threshold, or when the hand has moved this far."""
    wake_hold_ms: float = 330
    taught_hold_ms: float = 120
    """A template is less choosy than the pose network, so it asks for a longer hold."""


@dataclass(frozen=True)
class SpotterConfig:
    longest_pause_ms: float = 700
    """A hand that is still for longer has ended its movement."""
    settled_ms: float = 300
    longest_tail_ms: float = 1500
    """The rest of a matched movement belongs to it, until the hand has settled or for this long."""
    longest_wait_ms: float = 3000
    evidence: float = 0.4
    """A partial match counts once its rows' costs are this far under the threshold, in all."""
    rival_share: float = 0.5
    paused_rival_share: float = 0.2
    """A rival must have begun within this share of a match. Only one that explains nearly all outlasts a pause."""
    straight: float = 0.75
    straighter_by: float = 0.2
    """A straight line is half right all along a wide V, so a match must also bend about as much as its template."""
    same_shape: float = 0.3
    sure: float = 0.85
    improving_ms: float = 400
    """A match that is not sure waits this long for the movement to go on."""


@dataclass(frozen=True)
class PointerConfig:
    reach_width: float = 3.6
    reach_height: float = 2.6
    overshoot: float = 0.15
    """A hand that goes further than this share past an edge takes the reach along, as a mouse would."""
    reach_kept_ms: float = 2000
    resized: float = 1.4
    """The reach is measured again when the palm looks this many times larger or smaller."""
    arriving_ms: float = 130
    arrived_speed: float = 2
    arrived_anyway_ms: float = 600
    """A raised hand gets the pointer once it slows down, so that its reach is around where it was going."""
    stirring_speed: float = 1
    idle_ms: float = 1500
    """The other hand can take over from one that has not stirred for this long."""
    min_cutoff_hz: float = 0.5
    beta: float = 3.5
    """These two are the One Euro filter's."""
    down_gap: float = 0.3
    up_gap: float = 0.45
    """A pinch is down below one gap between the fingertips, and up above the other."""
    max_lean_degrees: float = 55
    """A hand that leans further from upright is resting, or is no hand at all."""
    aiming_speed: float = 3
    aiming_ms: float = 100
    """Before it can press, an open hand must have moved no faster than this, for this long."""
    jolting_speed: float = 4
    """The pinch itself may move it this fast."""
    closing_ms: float = 400
    """Fingers that have touched for this long without pressing are not making a pinch."""


@dataclass(frozen=True)
class ReflectionConfig:
    min_motion: float = 3
    """A frame counts when either person's map of change sums to this."""
    noise_margin: float = 0.01
    """It does not count when one view's noise is this much over twice the other's."""
    min_frames: int = 3
    kept_share: float = 0.93
    """Each frame that counts leaves this share of the earlier ones' weight."""
    alike_amounts: float = 0.96
    alike_steps: float = 0.85
    """The least cosine similarities of two views' amounts of motion, and of the steps in those from frame to frame."""
    kept_amounts: float = 0.95
    """Two views that are in step stay so while their amounts are this alike."""
    weaker: float = 0.85
    """A reflection shows less than this share of its source's motion."""
    larger_face: float = 1.15
    """A reflection's face is never the larger, but it can measure this many times as wide."""
    same_way: float = 0.5
    """Above this cosine similarity of their sideways flow, two people move the same way."""


@dataclass(frozen=True)
class LyingConfig:
    max_lean_degrees: float = 35
    trusted_ms: float = 30_000
    """An upright palm counts for only this long, since it may have been a level one before a sideways camera."""


@dataclass(frozen=True)
class ArbiterConfig:
    still_ms: float = 1000
    """A view that has been still for this long has no movement in it, though its landmarks may waver."""
    shifted_widths: float = 0.5
    shifted_ms: float = 1000
    """For this long after a face has shifted this far between two sightings, motion with no hand is its body's."""
    after_pinch_ms: float = 300
    """A gesture that began this soon after a pinch is the hand letting go."""
    turned_away: float = 0.35
    gone_ms: float = 1000
    """In a crowd, someone can lose their place among those followed for up to this long, and stay awake."""
    personal_cooldown_ms: float = 1000
    """A longer cooldown is for everyone, or leaving the picture would end it."""
    same_fingertips: float = 0.65
    changed_ms: float = 200
    unseen_ms: float = 600
    """A pose can fire again once its hand has had another shape, or has been out of sight, for this long."""
    jump_ms: float = 400
    """A jump in time counts as this long out of sight, so only a hand that is still there keeps its pose."""
    tail_ms: float = 500
    """A taught movement can fire before it ends, so a gesture that begins this soon after is part of it."""
    resting_ms: float = 1500
    """A hand rests for up to this long in a taught movement's shape, before it and after it."""
    stop_wait_ms: float = 400
    """A stop is urgent, so it waits only until a taught movement that has just begun would be noticed."""
    longest_wait_ms: float = 4000
    lowered: float = 1.5
    """A pose does not repeat while its hand is this far below the highest place at which it has held it."""
    repeated_fingertips: float = 0.2
    """A pose that only the head has seen repeats while no fingertip has moved this far. A folding thumb moves 0.3."""


@dataclass(frozen=True)
class MissConfig:
    nearly: float = 0.3
    nearly_taught: float = 0.5
    """A gesture is nearly seen from this score up. A taught gesture's scores are on a scale of their own."""
    movement_gap_ms: float = 200
    pose_gap_ms: float = 600
    """A label that is proposed again within this long is still the same attempt."""
    lead_in_ms: float = 700
    lead_out_ms: float = 700
    """A weak score this soon before or after a gesture is the hand on its way there or back."""
    longest_wait_ms: float = 1500
    """A pose that is held too weakly or too low is reported after this long, though it goes on."""


@dataclass(frozen=True)
class EventConfig:
    follower: FollowerConfig = FollowerConfig()
    poses: PoseConfig = PoseConfig()
    spotter: SpotterConfig = SpotterConfig()
    pointer: PointerConfig = PointerConfig()
    reflections: ReflectionConfig = ReflectionConfig()
    lying: LyingConfig = LyingConfig()
    arbiter: ArbiterConfig = ArbiterConfig()
    misses: MissConfig = MissConfig()


DEFAULT_CONFIG = EventConfig()
