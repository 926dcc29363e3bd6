"""Data augmentation for teaching: turns a demonstration into examples with other hands, speeds and cameras."""

import numpy as np

from gesturewire.arrays import Floats, Integers, Points
from gesturewire.models.hands.features import FPS, FRAME_MS, FeatureState
from gesturewire.models.hands.model import OTHER, UNDER_WAY
from gesturewire.perception.motion import NO_MOTION
from gesturewire.perception.observation import Box, Person, TrackedHand
from gesturewire.training.annotations import IGNORE_INDEX
from gesturewire.training.hands.demonstrations import Demonstration
from gesturewire.training.recordings import resample
from gesturewire.training.simulator.filming import TICKS, Example
from gesturewire.training.simulator.rng import Rng

_BEGUN, _MAY_FIRE, _MUST_FIRE, _ENDED = 0.12, 0.66, 0.82, 0.98  # These are shares of a stroke's path.
_LINGER_TICKS = 5
_POSE_FIRES, _POSE_FADES = 4, 33  # These are ticks since the pose formed.


def rehearse(demo: Demonstration, target: int, rng: Rng) -> Example:
    """Make one randomly varied training example from a demonstration.

    Some examples leave out the first part of a stroke and are negatives, so that the head learns to require all of it.
    """
    length = len(demo.hand)
    halved = not demo.is_pose and rng.chance(0.1)
    first = float(
        np.searchsorted(demo.progress, rng(0.55, 0.7) if halved else rng(0, 1) ** 3 * 0.1 * (not demo.is_pose))
    )
    ticks = min((length - first) * rng.log(0.55, 1.7), TICKS - 12) + 1 if demo.label else length
    pace = np.exp(0.3 * rng.drift(np.arange(TICKS) / FPS, 0.5)[:, 0]) * (length - first) / ticks
    begins = int(rng.pick(0, rng(0, 8), rng(0, max(TICKS - ticks - 10, 0))))
    places = first + np.cumsum(pace * (np.arange(TICKS) > begins))
    if not demo.label:
        places += rng(0, max(length - TICKS, 0))
    finished = int(np.searchsorted(places, length - 1))

    hand = _varied(resample(demo.hand, np.arange(length, dtype=float), places), demo.aspect, rng)
    seen = np.ones(TICKS, bool)
    seen[: max(begins - int(rng.pick(0, rng(0, 40))), 0)] = False
    seen[finished + int(rng.pick(1, rng(1, 15), TICKS)) :] = False
    for _ in range(rng.pick(0, 0, 1, 2, 4)):
        lost = int(rng(0, TICKS))
        seen[lost : lost + int(rng.log(1, 9))] = False
    if rng.chance(0.25):  # The lowest part of the path is below the picture.
        heights = hand.imag.mean(axis=1)
        seen &= heights <= np.quantile(heights[begins : finished + 1], rng(0.6, 0.95))

    state, side = FeatureState(), rng.pick(demo.handedness, demo.handedness, rng(-1, 1))
    rows, gap = list[Floats](), rng.pick(1, 1, 1, rng(1, 1.6))
    for tick in range(TICKS):
        fresh = not rows or int(tick / gap) != int((tick - 1) / gap)  # A slow camera's frame fills several ticks.
        if fresh:
            hands = (TrackedHand(hand[tick], side),) if seen[tick] else ()
            state, row = state.describe(Person(0, Box(0, 0, demo.aspect, 1), hands), gap * FRAME_MS)
        rows.append(row)
    progress = np.interp(places, np.arange(length), demo.progress) * (np.arange(TICKS) >= begins)
    if halved or not demo.label:
        targets = np.full(TICKS, OTHER)
    else:
        targets = _pose_targets(progress * seen, target) if demo.is_pose else _stroke_targets(progress, target)
    maps = np.broadcast_to(np.uint8(0), (TICKS, *NO_MOTION.maps.shape))
    return Example(np.array(rows), maps, targets, hand_suffices=True)


def _varied(hand: Points, aspect: float, rng: Rng) -> Points:
    """Randomly distort the hand's path, shape, size and position."""
    seconds, centre = np.arange(len(hand)) / FPS, hand.mean(axis=1, keepdims=True)
    path, reach = centre - centre.mean(), np.abs(centre - centre.mean()).max()
    path = (path.real + rng.about(0.12) * path.imag) * rng.log(0.7, 1.4) + 1j * path.imag * rng.log(0.7, 1.4)
    path = path * np.exp(1j * rng.about(0.16)) + rng.path(seconds, 0.4)[:, None] * reach * rng(0, 0.12)
    turn, swell = (rng.drift(seconds, 0.5, 2) * rng(0, 0.12)).T[..., None]
    shape = (hand - centre) * np.exp(complex(rng.about(0.25), rng.about(0.25)) + swell + 1j * turn)
    size = np.abs(shape).mean()
    shape += size * (rng.scatter(21) * rng(0, 0.1) + rng.scatter(*hand.shape) * rng(0, 0.04))
    place = centre.mean() + complex(rng.about(0.13) * aspect, rng.about(0.12))
    return np.asarray((path + shape) * rng.log(0.6, 1.3) + place)


def _stroke_targets(progress: Floats, target: int) -> Integers:
    stages = np.array([OTHER, IGNORE_INDEX, UNDER_WAY, IGNORE_INDEX, target])
    targets = stages[np.searchsorted([_BEGUN / 3, _BEGUN, _MAY_FIRE, _MUST_FIRE], progress)]
    over = np.searchsorted(progress, _ENDED) + _LINGER_TICKS
    targets[over:], targets[over : over + 4] = OTHER, IGNORE_INDEX
    return np.asarray(targets)


def _pose_targets(formed: Floats, target: int) -> Integers:
    """The targets for a pose. They end while its forming is still in the window, so a held pose fires only once."""
    held = np.cumsum(formed > 0.5)
    stages = np.array([OTHER, UNDER_WAY, IGNORE_INDEX, target, IGNORE_INDEX, UNDER_WAY])
    targets = stages[np.searchsorted([0, _POSE_FIRES - 2, _POSE_FIRES, _POSE_FADES, _POSE_FADES + 4], held)]
    return np.where(formed > 0.5, targets, np.where(np.convolve(formed, np.ones(9), "same") > 0, IGNORE_INDEX, OTHER))
