"""Simulated hands for the pose network, as (21, 3) landmarks in metres: right hands, upright, palm to the camera."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.training.simulator import shapes
from gesturewire.training.simulator.rng import Rng
from gesturewire.training.simulator.skeleton import CHANNELS, Pose, hand_points

_FINGERS = "index", "middle", "ring", "little"
_SHARE_OF_THE_TIP = np.array([0, 0.2, 0.6, 1])[:, None]  # How far each of the thumb's joints follows its tip.
_FOLDED_LENGTHS = np.array([0.6, 0, -0.25])[:, None]  # The shares of their reach that a folded finger's joints keep.

Thumb = Callable[[Rng, Floats], Floats]
"""Where the thumb's tip goes, given the rest of the hand."""


def _out(rng: Rng, hand: Floats) -> Floats:
    angle = np.radians(rng(42, 95))
    return np.asarray(hand[1] + rng(0.088, 0.108) * np.array([np.sin(angle), -np.cos(angle), rng(-0.35, 0.1)]))


def _dangling(rng: Rng, hand: Floats) -> Floats:
    direction = np.array([rng(0.1, 0.9), -1, rng(-1, -0.1)])
    return np.asarray(hand[1] + rng(0.088, 0.108) * direction / np.linalg.norm(direction))


def _beside(rng: Rng, hand: Floats) -> Floats:
    return np.asarray(hand[5] + [rng(0.014, 0.045), rng(-0.022, 0.008), rng(-0.02, 0)])


def _across(rng: Rng, hand: Floats) -> Floats:
    return np.asarray(hand[13] + [rng(-0.022, 0.022), rng(-0.005, 0.04), rng(-0.04, -0.015)])


def _on(joints: Sequence[int], rng: Rng, hand: Floats) -> Floats:
    return np.asarray(hand[rng.pick(*joints)] + rng.generator.normal([0.002, 0.004, -0.008], 0.005))


def _holding(*joints: int) -> Thumb:
    return partial(_on, joints)


def _posed(rng: Rng, pose: Pose) -> Floats:
    return np.asarray(hand_points({name: np.array([pose.get(name, 0.0)]) for name in CHANNELS}, rng)[0])


def _hand(rng: Rng, curls: Sequence[float], thumb: Thumb, spread: float | None = None, knuckles: float = 0) -> Floats:
    pose = {"knuckles": knuckles + rng(-8, 12), "spread": rng(0, 1.5) if spread is None else spread}
    hand = _posed(rng, pose | dict(zip(_FINGERS, curls, strict=True)))
    hand[1:5] += _SHARE_OF_THE_TIP * (thumb(rng, hand) - hand[4])
    return np.asarray(hand)


def _sign(rng: Rng, raised: str, *thumbs: Thumb) -> Floats:
    """A hand whose fingers, from the index, are raised (1) or folded (0), with one of these thumbs."""
    folded = rng(0.68, 1.05)
    return _hand(rng, [rng(-0.04, 0.12) if up == "1" else folded + rng.about(0.05) for up in raised], rng.pick(*thumbs))


def _ring(rng: Rng) -> Floats:
    curl = rng(0, 0.28)
    return _hand(rng, (rng(0.42, 0.78), curl, 0.6 * curl, 0.3 * curl), _holding(8))


def _relaxed(rng: Rng) -> Floats:
    curl, rise = rng(0.27, 0.5), rng(-0.03, 0.06)
    return _hand(rng, [curl + rise * i + rng.about(0.03) for i in range(4)], rng.pick(_beside, _out), rng(0, 1))


def hanging_hand(rng: Rng) -> Floats:
    """A hand at the end of a lowered arm. If it is loosely closed, its thumb points down without meaning to."""
    curl = rng(0, 0.95) ** 1.5
    curls = [curl + 0.04 * i + rng.about(0.05) for i in range(4)]
    return _hand(rng, curls, rng.pick(_beside, _dangling, _dangling), rng(0, 1), knuckles=rng(0, 60))


def finger_heart(rng: Rng) -> Floats:
    """A finger heart, already turned so that its thumb points up."""
    return _posed(rng, shapes.finger_heart(rng) | shapes.heart_turn(rng))


def _pinching(rng: Rng) -> Floats:
    others = rng(0.45, 1)
    return _hand(rng, (rng(0.3, 0.5), others, others, others), rng.pick(_holding(8), _out))


def _odd_sign(rng: Rng) -> Floats:
    if rng.chance(0.3):
        return _sign(rng, "1000", _out)
    if rng.chance(0.2):
        return _sign(rng, "0001", _holding(7, 11))
    if rng.chance(0.33):  # With the thumb out, these would be palms that lack a finger.
        return _sign(rng, "1011", _holding(11, 12)) if rng.chance(0.5) else _sign(rng, "1101", _holding(15, 16))
    return _sign(rng, rng.pick("0100", "0110", "0011", "0010"), _across, _out, _beside)


def without_a_finger(rng: Rng, palm: Floats) -> Floats:
    """A simulated or recorded palm with one finger missing, or folded for good. The tracker may report either."""
    finger, hand = int(rng.generator.integers(5)), palm.copy()
    base, joints = 4 * finger + 1, slice(4 * finger + 2, 4 * finger + 5)
    is_stump = finger == 0 or rng.chance(0.5)
    lengths = rng(0.1, 0.6) if is_stump else _FOLDED_LENGTHS + rng.about(0.15)
    hand[joints] = hand[base] + lengths * (hand[joints] - hand[base])
    return hand


SHAPES: dict[str, Callable[[Rng], Floats]] = {
    "stop": lambda rng: _sign(rng, "1111", _out, _beside),
    "thumb": lambda rng: _sign(rng, "0000", _out),
    "fist": lambda rng: _sign(rng, "0000", _holding(6, 7, 10, 11)),
    "one": lambda rng: _sign(rng, "1000", _holding(10, 11, 11, 12)),
    "two": lambda rng: _sign(rng, "1100", _holding(14, 15, 15, 16)),
    "three": lambda rng: _sign(rng, "1110", _holding(19, 20), _across) if rng.chance(0.5) else _sign(rng, "1100", _out),
    "four": lambda rng: _sign(rng, "1111", _across),
    "ok": _ring,
    "call": lambda rng: _sign(rng, "0001", _out),
    "rock": lambda rng: _sign(rng, "1001", _holding(10, 11, 12, 15), _holding(11), _out),
    "none": lambda rng: rng.pick(_relaxed, _relaxed, _pinching, _odd_sign)(rng),
}
"""A function that draws each shape. `thumb` becomes up, down or neither once it is turned."""
