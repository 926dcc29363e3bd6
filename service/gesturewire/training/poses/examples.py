"""Makes labelled examples from upright hands, by turning them, photographing them and adding the tracker's errors."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from gesturewire.arrays import Floats, Integers, Points
from gesturewire.models.poses.vocabulary import LABELS
from gesturewire.training.poses.simulated import SHAPES, finger_heart, hanging_hand, without_a_finger
from gesturewire.training.simulator.rng import Rng

_RECORDED_SHARE, _AMPLE_RECORDED = 0.45, 200  # A shape with fewer recorded hands takes a smaller share from them.
_HANGING_SHARE = 0.2  # Hands that hang or lie at rest are most of those that a camera sees.
_HEART_SHARE = 0.04  # With fewer, a finger heart passes for a thumb up. With more, idle hands pass for poses.
_WEIGHTS = dict.fromkeys(SHAPES, 1.0) | {"stop": 1.8, "thumb": 2.6, "three": 1.5, "none": 2.0}
_LACKING_SHARE = 0.45  # This many palms lack a finger.
_FOR_COUNTING = "two", "three", "four"  # These also count when the fingers point sideways.
# A thumb within the first angle of the vertical is up or down, and one beyond the second is neither.
_THUMB_SURE, _THUMB_NEITHER = 42, 62


def make_examples(count: int, recorded: Mapping[str, Floats], seed: int) -> tuple[Points, Integers]:
    """Hands as (count, 21), and the index of each one's label."""
    rng, hands, labels = Rng(seed), list[Points](), list[int]()
    kinds: dict[Callable[[Rng], tuple[Points, str | None]], float] = {
        _hanging: _HANGING_SHARE,
        _heart: _HEART_SHARE,
        partial(_raised, recorded=recorded): 1 - _HANGING_SHARE - _HEART_SHARE,
    }
    while len(hands) < count:
        points, label = rng.weighted(kinds)(rng)
        if label:
            hands.append(_with_errors(rng, points))
            labels.append(LABELS.index(label))
    return np.array(hands), np.array(labels)


def _hanging(rng: Rng) -> tuple[Points, str]:
    """A hand that points downwards shows no pose, whatever its shape."""
    at_rest = rng.chance(0.7)
    solid = hanging_hand(rng) if at_rest else SHAPES[rng.pick("none", "stop", "fist", "one", "two", "ok")](rng)
    roll = 180 + (rng(-45, 45) if at_rest else rng(-65, 65))
    return _photographed(rng, solid, rng(-110, 110), rng(-65, 65), roll), "none"


def _heart(rng: Rng) -> tuple[Points, str]:
    return _photographed(rng, finger_heart(rng), twist=0, pitch=0, roll=rng.about(10)), "none"


def _raised(rng: Rng, recorded: Mapping[str, Floats]) -> tuple[Points, str | None]:
    """A hand and its label, or None if that is in doubt."""
    shape = rng.weighted(_WEIGHTS)
    is_real = shape in recorded and rng.chance(_RECORDED_SHARE * min(len(recorded[shape]) / _AMPLE_RECORDED, 1))
    solid = recorded[shape][rng.generator.integers(len(recorded[shape]))] if is_real else SHAPES[shape](rng)
    if shape == "stop" and rng.chance(_LACKING_SHARE):
        solid = without_a_finger(rng, solid)
    # A recorded hand's depths are rough, so it is turned less.
    twist, pitch = _turn(rng, shape) * (0.35 if is_real else 1)
    points = _photographed(rng, solid, twist, pitch, _roll(rng, shape))
    return points, _thumb_label(points) if shape == "thumb" else shape


def _turn(rng: Rng, shape: str) -> Floats:
    """The twist about the hand's long axis, and the pitch towards the camera, in degrees."""
    if shape == "none":
        return np.array([rng(-90, 90), rng(-40, 60)])
    if shape in ("thumb", "call"):
        return np.array([rng.about(22) + rng.pick(0, 180), rng(-65, 75)])
    return np.array([rng.about(30 if shape in ("fist", "one", "ok") else 20), rng(-22, 38)])


def _roll(rng: Rng, shape: str) -> float:
    if shape in ("thumb", "none"):
        return rng(-130, 130) if shape == "thumb" else rng(-180, 180)
    if shape == "call":
        return rng(-115, 115)
    return rng(-100, 100) if shape in _FOR_COUNTING and rng.chance(0.3) else float(np.clip(rng.about(24), -65, 65))


def _photographed(rng: Rng, solid: Floats, twist: float, pitch: float, roll: float) -> Points:
    """The turned hand in perspective, at a palm length of about 1. It is a left or a right one at random."""
    solid = (solid - solid[9] / 2) / np.linalg.norm(solid[9] - solid[0])
    across = (solid[:, 0] + 1j * solid[:, 2]) * np.exp(1j * np.radians(twist))
    down = (solid[:, 1] + 1j * across.imag) * np.exp(1j * np.radians(pitch))
    points = (rng.sign() * across.real + 1j * down.real) / (1 + down.imag / rng.log(4, 30))
    return np.asarray(points * np.exp(1j * np.radians(roll)))


def _thumb_label(points: Points) -> str | None:
    from_up = abs(np.angle(1j * (points[4] - points[2]), deg=True))
    if min(from_up, 180 - from_up) < _THUMB_SURE:
        return "thumb_up" if from_up < 90 else "thumb_down"
    return "none" if min(from_up, 180 - from_up) > _THUMB_NEITHER else None


def _with_errors(rng: Rng, points: Points) -> Points:
    """Adds noise, and stretches the hand as an unusual lens or a wrong aspect ratio would."""
    points = points + rng.log(0.008, 0.045) * rng.scatter(21)
    return np.asarray(points.real * np.exp(rng.about(0.25)) + 1j * points.imag)
