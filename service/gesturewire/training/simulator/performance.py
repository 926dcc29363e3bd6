"""Scripts a few seconds of one person, and projects them into the camera's view."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gesturewire.arrays import Floats, Points
from gesturewire.training.marks import Mark, pose_mark
from gesturewire.training.simulator import distractions, gestures, homing, swipes, two_hands
from gesturewire.training.simulator.actor import SECONDS, Actor, ease
from gesturewire.training.simulator.camera import Camera
from gesturewire.training.simulator.dice import Dice
from gesturewire.training.simulator.skeleton import SHOULDER, elbow_points, hand_points

DISTANT_METRE = 0.75
"""A person is distant when a metre of them takes up less of the frame's height than this."""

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
    """In frame heights, at each of a performance's times."""

    hand: Points
    elbow: Points
    shoulder: Points
    metre: Floats
    """How long a metre looks at the hand."""
    handedness: float
    seen: NDArray[np.bool] | None = None
    """For a recorded hand, when the real tracker had it."""


@dataclass(frozen=True)
class Performance:
    seconds: Floats
    begins: float
    """When the camera starts."""
    aspect: float
    arms: list[Arm]
    neck: Points
    body_metre: float
    marks: list[Mark]


def improvise(dice: Dice, seconds: float, only: Callable[[Actor], None] | None = None) -> Performance:
    camera = Camera(dice)
    actor, other = Actor(dice, camera), Actor(dice, camera)
    actor.wait(dice(0.1, 1))
    idle = dice.chance(0.11)
    while actor.now < SECONDS[-1] and not idle:
        (only or dice.weighted(_ACTIONS))(actor)
        if not actor.resting and dice.chance(0.75):
            actor.lower()
            actor.wait(dice(0.1, 1))
        elif not actor.resting:
            actor.wait(dice(0.2, 0.6))
    if dice.chance(0.1):  # the idle hand is in view too
        other.now = -2
        other.prepare(other.rest_pose() | other.stage.at(dice(0.2, 0.7), dice(0.5, 1)))
    _join_in(other, actor)

    begins = min(dice(0, 1) ** 2 * 2, SECONDS[-1] - seconds)
    marks = actor.marks
    if marks and marks[0].label in _POSES and dice.chance(0.25):  # the pose is already held in the first frame
        begins = min(marks[0].onset + 0.1, SECONDS[-1] - seconds)
        if begins > marks[0].onset:
            marks = [pose_mark(str(marks[0].label), begins, marks[0].plain_until - begins), *marks[1:]]
    elif marks:
        begins = min(begins, max(marks[0].onset - (0.3 if marks[0].label == "swipe_up" else 0), 0))

    sway = _body_sway(dice, restless=idle or dice.chance(0.2))
    if idle and dice.chance(0.35):  # nobody in front of the camera
        sway += [0, 5, 0]
    arms = [_project(actor, sway, side=1), _project(other, sway, side=-1)]
    body_metre = float(camera.scale(np.array(0.0)))
    return Performance(SECONDS, begins, camera.aspect, arms, camera.project(sway), body_metre, marks)


def _join_in(other: Actor, actor: Actor) -> None:
    for start, end in actor.two_handed:
        share = ease((SECONDS - start) / 0.4) * ease((end + 0.4 - SECONDS) / 0.4)
        lag = actor.dice.about(0.07)
        for name, values in actor.channels.items():
            other.channels[name] += share * (np.interp(SECONDS - lag, SECONDS, values) - other.channels[name])


def _body_sway(dice: Dice, restless: bool) -> Floats:
    sway = dice.drift(SECONDS, dice(0.15, 0.6), 3) * [1, 0.4, 1] * dice.log(0.0015, 0.035 if restless else 0.01)
    if restless and dice.chance(0.5):  # leaning, sitting down, standing up
        shift = [dice.about(0.15), dice.about(0.1), dice.about(0.08)]
        sway += (ease((SECONDS - dice(0, 6)) / dice(0.5, 1.5))[:, None] - dice(0, 1)) * shift
    return sway


def _project(actor: Actor, sway: Floats, side: int) -> Arm:
    dice, camera, flip = actor.dice, actor.camera, np.array([side, 1, 1])
    tremor = dice.drift(SECONDS, dice(0.3, 1), len(_TREMOR)) * dice(0.2, 1.4)
    channels = actor.channels | {
        k: actor.channels[k] + size * tremor[:, i] for i, (k, size) in enumerate(_TREMOR.items())
    }
    hand = hand_points(channels, dice)
    elbow = elbow_points(hand[:, 0], channels["elbow_out"])
    return Arm(
        hand=camera.project(hand * flip + sway[:, None]),
        elbow=camera.project(elbow * flip + sway),
        shoulder=camera.project(SHOULDER * flip + sway),
        metre=camera.scale(hand[:, 9, 2] + sway[:, 2]),
        handedness=side,
    )
