"""A noise model of the real hand tracker, which loses hands, misreads them and reports false positives (phantoms)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Floats, Integers, Points
from gesturewire.perception.budget import InferenceBudget
from gesturewire.perception.hand_networks import CLOSE_INPUT
from gesturewire.training.simulator.performance import DISTANT_METRE, Arm, Performance
from gesturewire.training.simulator.rng import Rng

_HAND_METRES = 0.18
_BUDGET_CAPACITY = 12.0  # This is a little less than the real tracker's.


class TrackerOutput(NamedTuple):
    points: Points | None
    handedness: float = 0
    switched: bool = False
    """True when the tracker has just moved from one hand to the other."""
    performing: bool = False
    """True when the tracked hand is the first arm's, which makes the gestures."""


def track(performance: Performance, indices: Integers, exposure: float, rng: Rng) -> Iterator[TrackerOutput]:
    """Yield what the tracker would report for each frame. `indices` are the frames' places in the performance."""
    # The difficulty runs from a sharp, well-lit picture at 0 to one in which the hand is never found.
    difficulty = rng(0.3, 1.25) if rng.chance(0.33 if performance.body_metre > DISTANT_METRE else 0.08) else rng(0, 0.3)
    smear = (exposure + 0.012) * rng.pick(0.25, 1, 1)
    speeds = [_speed(arm, indices, performance.seconds) for arm in performance.arms]
    clarities = [
        _clarity(arm, indices, v, performance.aspect, smear, difficulty)
        for arm, v in zip(performance.arms, speeds, strict=True)
    ]
    jitter, bias, lag = rng.log(0.0005, 0.004), rng.scatter(21) * rng(0, 0.003), rng(0, 0.25)
    side_belief = rng.weighted({1: 0.83, -1: 0.05, 0: 0.12}) * rng(0.4, 1)
    wavering = rng.log(0.05, 0.6)
    phantom_from = rng(-20, len(indices)) if rng.chance(0.12) else np.inf
    phantom_until = phantom_from + rng.log(2, 60)
    phantom = _phantom(performance, rng)
    flows, flowed_ms = rng.pick(0, 0.6, 0.9), 0.0
    # Some clips have no limit on inference, like a slow camera or a recording of landmarks.
    budget, budget_limited = (
        InferenceBudget(rng.pick(0, rng(0, _BUDGET_CAPACITY), _BUDGET_CAPACITY), _BUDGET_CAPACITY),
        rng.chance(0.65),
    )
    steps_ms = 1000 * np.diff(performance.seconds[indices], prepend=performance.seconds[indices[0]])

    followed: int | None = None
    last, handedness = phantom, 0.0
    for frame, index in enumerate(indices):
        budget = budget.refilled(steps_ms[frame] if budget_limited else np.inf)
        flowed_ms += steps_ms[frame]
        uses_flow = False
        if followed is not None:
            clarity = clarities[followed][frame]
            trusted = rng.chance(flows * clarity * (0.6 if flowed_ms > steps_ms[frame] else 1))
            uses_flow = trusted or not budget.can_measure(flowed_ms)
            if not uses_flow:
                budget = budget.after_landmarks()
                followed = followed if rng.chance(clarity**0.35) else None
        before, found = followed, False
        busiest = max(range(len(speeds)), key=lambda i: clarities[i][frame] * (speeds[i][frame] + rng(0, 0.1)))
        outmoved = followed is not None and speeds[busiest][frame] > 3 * speeds[followed][frame] + 0.1
        if (followed is None or outmoved) and (budget.can_search() or not budget_limited):
            if found := rng.chance(clarities[busiest][frame] ** 2 * (0.3 if outmoved else 0.7)):
                followed = busiest
                budget = budget.after_landmarks()
            if found or rng.chance(0.6 if max(speed[frame] for speed in speeds) > 0.1 else 0.1):
                budget = budget.after_search(CLOSE_INPUT)
        if followed is None:
            sees_phantom = phantom_from <= frame < phantom_until
            yield (
                TrackerOutput(phantom + rng.scatter(21) * 0.005 * performance.body_metre, rng(-1, 1))
                if sees_phantom
                else TrackerOutput(None)
            )
            continue
        arm, uncertainty = performance.arms[followed], 1 - clarities[followed][frame]
        noise = (rng.scatter(21) * (jitter + 0.005 * uncertainty) + rng.scatter(1) * jitter) * arm.metre[index]
        if uses_flow and not found:
            last = last + _flowed(arm.hand[index] - arm.hand[indices[frame - 1]], uncertainty, rng) + noise / 2
        else:
            points = arm.hand[index] + noise + bias * arm.metre[index]
            if rng.chance(0.004 + 0.22 * uncertainty + 0.1 * found):
                points = _misread(points, arm, rng)
            last, flowed_ms = points if found else points + lag * uncertainty * (last - points), 0
            handedness = float(np.clip(arm.handedness * side_belief + rng.about(wavering + 0.7 * uncertainty), -1, 1))
        yield TrackerOutput(last, handedness, switched=before not in (None, followed), performing=followed == 0)


def _flowed(change: Points, uncertainty: float, rng: Rng) -> Points:
    """The landmarks' change as optical flow sees it. It follows a sharp hand, but misses some change of shape."""
    whole = change.mean()
    return np.asarray((whole * rng(0.8, 1.05) + (change - whole) * rng(0.1, 1)) * (1 - uncertainty * rng(0, 0.9)))


def _misread(points: Points, arm: Arm, rng: Rng) -> Points:
    """Landmarks in the right place, but with the wrong size, rotation and finger positions."""
    centre, other = points.mean(), arm.hand[rng.generator.integers(len(arm.hand))]
    shape = (points - centre) * rng(0.4, 1) + (other - other.mean()) * rng(0, 0.4)
    return np.asarray(centre + shape * np.exp(complex(rng.about(0.15), rng.about(0.4))))


def _speed(arm: Arm, indices: Integers, seconds: Floats) -> Floats:
    """The hand's speed across the view in each frame, in metres a second."""
    return np.asarray(np.abs(np.gradient(arm.hand[:, [9, 12]].mean(axis=1), seconds))[indices] / arm.metre[indices])


def _clarity(arm: Arm, indices: Integers, speed: Floats, aspect: float, smear: float, difficulty: float) -> Floats:
    """How easily the hand is found in each frame, from 0 to 1."""
    hand, metre = arm.hand[indices], arm.metre[indices]
    inside = ((hand.real > 0) & (hand.real < aspect) & (hand.imag > 0) & (hand.imag < 1)).mean(axis=1)
    if arm.seen is not None:
        inside *= arm.seen[indices]
    palm_area = np.abs(((hand[:, 5] - hand[:, 0]).conjugate() * (hand[:, 17] - hand[:, 0])).imag) / (metre**2 * 0.005)
    blur = speed * smear / _HAND_METRES
    trouble = (
        blur * (2.5 + 5 * difficulty)
        + (1 - palm_area.clip(0, 1)) * (0.08 + 1.3 * difficulty)
        + difficulty**3
        + 0.012 / metre
    )
    return np.asarray(np.exp(-1.6 * trouble**2) * ((inside - 0.35 - 0.3 * difficulty) / 0.3).clip(0, 1))


def _phantom(performance: Performance, rng: Rng) -> Points:
    """The landmarks of a false positive: a crumpled hand on an ear, a chin or a collar."""
    arm = performance.arms[0]
    index = rng.generator.integers(len(arm.hand))
    shape = (arm.hand[index] - arm.hand[index].mean()) / arm.metre[index] * rng(0.3, 1) * np.exp(1j * rng.about(1))
    place = complex(rng.about(0.08), rng(-0.25, 0.1))
    return np.asarray(performance.neck[0] + (place + shape + rng.scatter(21) * 0.012) * performance.body_metre)
