"""Tracks the hand in a user's recordings of a gesture, and finds when in each recording the gesture is made."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gesturewire.arrays import Floats, Points
from gesturewire.datasets.clips import Clip, Span
from gesturewire.datasets.footage import clip_frames
from gesturewire.engine.engine import Engine
from gesturewire.errors import UserError, name_all
from gesturewire.evaluation.playback import clip_results
from gesturewire.models.hands.features import FPS
from gesturewire.models.hands.hand_features import hand_scale
from gesturewire.progress import with_bar
from gesturewire.training.recordings import resample

_MIN_FRAMES_WITH_HAND = 5
_STILL = 0.035  # A hand that moves fewer palm lengths than this in a tick is still.
_POSE_SHARE = 0.6
_LOW_IN_FRAME = 0.7


@dataclass(frozen=True)
class Demonstration:
    """One recorded performance of a gesture, as landmarks at the model's frame rate."""

    label: str | None
    """The gesture, or None for a negative example, which must not fire as a taught gesture."""
    hand: Points
    """The landmarks, (ticks, 21) in frame heights, from the first frame with a hand to the last, with gaps filled."""
    handedness: float
    aspect: float
    progress: Floats
    """For each tick, the share of a stroke's path that has been travelled, or 1 while a pose is held and else 0."""
    is_pose: bool


def watch_all(engine: Engine, clips: Sequence[Clip], taught: Sequence[str], cores: int) -> list[Demonstration]:
    """Track the hand through every clip. If any clips cannot be used, one error names them all."""
    with ThreadPoolExecutor(cores) as pool:
        outcomes = list(with_bar(pool.map(partial(_watch, engine, taught), clips), "Watching", len(clips)))
    name_all("clips cannot be used", [outcome for outcome in outcomes if isinstance(outcome, str)])
    return [demonstration for outcome in outcomes if isinstance(outcome, list) for demonstration in outcome]


def _watch(engine: Engine, taught: Sequence[str], clip: Clip) -> list[Demonstration] | str:
    """The clip's demonstrations, or a message that says why it cannot be used."""
    try:
        seconds, hands, handedness, aspect = _track(engine, clip)
    except UserError as error:
        return str(error)
    demonstrations = []
    for span in clip.spans or [Span(clip.background)]:
        during = (1000 * seconds >= (span.start_ms or 0)) & (1000 * seconds <= (span.end_ms or np.inf))
        if during.sum() >= _MIN_FRAMES_WITH_HAND:
            hand = resample(
                hands[during], seconds[during], np.arange(min(seconds[during]), max(seconds[during]), 1 / FPS)
            )
            label = span.label if span.label in taught else None
            side = float(np.median(handedness[during]))
            demonstrations.append(Demonstration(label, hand, side, aspect, *_progress(hand)))
        elif span.label in taught:
            return f"{clip.path}: no hand was found in its {span.label!r}. Record it nearer, or in better light."
    return demonstrations


def _track(engine: Engine, clip: Clip) -> tuple[Floats, Points, Floats, float]:
    """The times at which a hand was seen, its landmarks and handedness at each, and the view's aspect ratio."""
    tracks: dict[int, list[tuple[float, Points, float, float]]] = defaultdict(list)
    for result in clip_results(engine, clip, clip_frames(clip)):
        for person in result.people:
            view = person.view
            if hand := person.lead_hand:
                seen = result.time_ms / 1000, view.to_own_heights(hand.points), hand.handedness, view.aspect
                tracks[person.id].append(seen)
    # The performer is taken to be the person whose hand is seen most.
    if not (own := max(tracks.values(), key=len, default=None)):
        return np.zeros(0), np.zeros((0, 21), complex), np.zeros(0), 1
    seconds, hands, handedness, aspects = map(np.array, zip(*own, strict=True))
    return seconds, hands, handedness, float(aspects[-1])


def _progress(hand: Points) -> tuple[Floats, bool]:
    """The gesture's progress at each tick, and whether it is a pose, in which the hand is mostly still."""
    padded = np.pad(hand, ((2, 1), (0, 0)), "edge")
    steps = np.diff(sliding_window_view(padded, 3, axis=0).mean(axis=2), axis=0)
    steps /= np.median([hand_scale(points) for points in hand])
    speed = np.abs(steps).mean(axis=1)
    still = speed < _STILL
    if still.mean() > _POSE_SHARE:
        # The pose is the longest run of still ticks.
        runs = np.cumsum(~still)
        return (runs == np.bincount(runs[still]).argmax()).astype(float), True
    # A hand that comes up from below the picture, or goes back there, is not yet or no longer making the gesture.
    travel, rising = np.maximum(speed - _STILL / 2, 1e-6), -steps.mean(axis=1).imag / (speed + 1e-6)
    if hand[0].imag.min() > _LOW_IN_FRAME:
        travel[1 : 1 + np.argmin(rising[1:] > 0.6)] = 1e-6
    if hand[-1].imag.min() > _LOW_IN_FRAME:
        travel[len(travel) - np.argmin(rising[::-1] < -0.6) :] = 1e-6
    return np.cumsum(travel) / travel.sum(), False
