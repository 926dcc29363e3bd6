"""Scripts a few seconds of one person's movement, and projects it into the camera's view."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gesturewire.arrays import Floats, Points
from gesturewire.training.annotations import Annotation, pose_annotation
from gesturewire.training.simulator import distractions, gestures, homing, swipes, two_hands
from gesturewire.training.simulator.actor import SECONDS, Actor, ease
from gesturewire.training.simulator.camera import Camera
from gesturewire.training.simulator.rng import Rng
from gesturewire.training.simulator.skeleton import SHOULDER, elbow_points, hand_points

DISTANT_METRE = 0.75
"""A person counts as distant when a metre at their depth spans less than this share of the frame's height."""

_ACTIONS: dict[Callable[[Actor], None], float] = {
    swipes.sideways: 23,
    swipes.throw: 9,
    swipes.upwards: 6,
    swipes.downwards: 7,
    homing.flick_fingers: 7,
    homing.glide_palm: 4,
    gestures.stop: 11,
    gestures.thumb_up: 3,
    gestures.thumb_down: 5,
    gestures.zoom: 7,
    gestures.wave: 5,
    gestures.shake: 9,
    gestures.circle: 8,
    distractions.talk: 6,
    distractions.point: 6,
    distractions.roll: 7,
    distractions.touch_self: 6,
    distractions.other_sign: 3,
    distractions.squeeze: 1.5,
    distractions.drum: 1,
    distractions.raise_loosely: 5,
    distractions.stray: 1.5,
    two_hands.both_hands: 9,
    distractions.keep_still: 3,
}
_POSES = ("stop", "thumb_up", "thumb_down")
_TREMOR = {"x": 0.004, "y": 0.004, "z": 0.004, "roll": 2, "pitch": 3, "twist": 3, "knuckles": 2}


@dataclass(frozen=True)
class Arm:
    """An arm's image coordinates, in frame heights, at each of a performance's times."""

    hand: Points
    elbow: Points
    shoulder: Points
    metre: Floats
    """The length of a metre at the hand's depth, in frame heights."""
    handedness: float
    seen: NDArray[np.bool] | None = None
    """For a recorded hand, whether the real tracker found it at each time."""


@dataclass(frozen=True)
class Performance:
    """A person's movement as the camera sees it, with its annotations. The first arm makes the gestures."""

    seconds: Floats
    begins: float
    """The time at which the camera starts to record."""
    aspect: float
    arms: list[Arm]
    neck: Points
    body_metre: float
    """The length of a metre at the body's depth, in frame heights."""
    annotations: list[Annotation]


def improvise(rng: Rng, seconds: float, only: Callable[[Actor], None] | None = None) -> Performance:
    """Script a random sequence of gestures and distractions, or repeat the action `only`."""
    camera = Camera(rng)
    actor, other = Actor(rng, camera), Actor(rng, camera)
    actor.wait(rng(0.1, 1))
    idle = rng.chance(0.11)
    while actor.now < SECONDS[-1] and not idle:
        (only or rng.weighted(_ACTIONS))(actor)
        if not actor.resting and rng.chance(0.75):
            actor.lower()
            actor.wait(rng(0.1, 1))
        elif not actor.resting:
            actor.wait(rng(0.2, 0.6))
    if rng.chance(0.1):  # The idle hand is in view too.
        other.now = -2
        other.prepare(other.rest_pose() | other.stage.at(rng(0.2, 0.7), rng(0.5, 1)))
    _join_in(other, actor)

    begins = min(rng(0, 1) ** 2 * 2, SECONDS[-1] - seconds)
    annotations = actor.annotations
    if annotations and annotations[0].label in _POSES and rng.chance(0.25):
        # The pose is already held in the first frame.
        begins = min(annotations[0].onset + 0.1, SECONDS[-1] - seconds)
        if begins > annotations[0].onset:
            annotations = [
                pose_annotation(str(annotations[0].label), begins, annotations[0].plain_until - begins),
                *annotations[1:],
            ]
    elif annotations:
        begins = min(begins, max(annotations[0].onset - (0.3 if annotations[0].label == "swipe_up" else 0), 0))

    sway = _body_sway(rng, restless=idle or rng.chance(0.2))
    if idle and rng.chance(0.35):  # Nobody is in view: the body is moved far below the picture.
        sway += [0, 5, 0]
    arms = [_project(actor, sway, side=1), _project(other, sway, side=-1)]
    body_metre = float(camera.scale(np.array(0.0)))
    return Performance(SECONDS, begins, camera.aspect, arms, camera.project(sway), body_metre, annotations)


def _join_in(other: Actor, actor: Actor) -> None:
    """Make the other arm mirror the actor's during its two-handed intervals."""
    for start, end in actor.two_handed:
        share = ease((SECONDS - start) / 0.4) * ease((end + 0.4 - SECONDS) / 0.4)
        lag = actor.rng.about(0.07)
        for name, values in actor.channels.items():
            other.channels[name] += share * (np.interp(SECONDS - lag, SECONDS, values) - other.channels[name])


def _body_sway(rng: Rng, restless: bool) -> Floats:
    sway = rng.drift(SECONDS, rng(0.15, 0.6), 3) * [1, 0.4, 1] * rng.log(0.0015, 0.035 if restless else 0.01)
    if restless and rng.chance(0.5):  # The person leans, sits down or stands up.
        shift = [rng.about(0.15), rng.about(0.1), rng.about(0.08)]
        sway += (ease((SECONDS - rng(0, 6)) / rng(0.5, 1.5))[:, None] - rng(0, 1)) * shift
    return sway


def _project(actor: Actor, sway: Floats, side: int) -> Arm:
    rng, camera, flip = actor.rng, actor.camera, np.array([side, 1, 1])
    tremor = rng.drift(SECONDS, rng(0.3, 1), len(_TREMOR)) * rng(0.2, 1.4)
    channels = actor.channels | {
        k: actor.channels[k] + size * tremor[:, i] for i, (k, size) in enumerate(_TREMOR.items())
    }
    hand = hand_points(channels, rng)
    elbow = elbow_points(hand[:, 0], channels["elbow_out"])
    return Arm(
        hand=camera.project(hand * flip + sway[:, None]),
        elbow=camera.project(elbow * flip + sway),
        shoulder=camera.project(SHOULDER * flip + sway),
        metre=camera.scale(hand[:, 9, 2] + sway[:, 2]),
        handedness=side,
    )
