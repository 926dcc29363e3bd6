"""Films a performance at some camera's frame rate, and reads it as the served model would."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gesturewire.arrays import Floats, Integers, Pixels
from gesturewire.engine.clock import FrameClock
from gesturewire.models.hands.features import FPS, FRAME_MS, WITHOUT_MOTION, FeatureState
from gesturewire.perception.motion import NO_MOTION, update_motion
from gesturewire.training.annotations import Annotation, frame_targets
from gesturewire.training.simulator import flawed_tracker
from gesturewire.training.simulator.painter import Painter
from gesturewire.training.simulator.performance import DISTANT_METRE, Performance
from gesturewire.training.simulator.rng import Rng

TICKS = 96
CLIP_SECONDS = TICKS / FPS + 0.3

_TOLD_BY_MOTION = ("swipe_left", "swipe_right")


@dataclass(frozen=True)
class Example:
    """One row for each tick, stored small."""

    features: Floats
    maps: Pixels
    targets: Integers
    hand_suffices: bool
    """Its targets can be told from the landmarks alone."""


def film(show: Performance, rng: Rng, pictures: bool = True) -> Example:
    """Without `pictures` only the hand stream is filled, which is several times quicker."""
    times, repeats = _capture_times(rng)
    elapsed_ms = np.diff(1000 * times, prepend=1000 * times[0] - FRAME_MS)
    sensor_fps = rng(10, 15) if rng.chance(0.1) else 1000  # in dim light a camera slows, and its frames are repeated
    exposed = show.begins + (times * sensor_fps).round() / sensor_fps
    indices = np.searchsorted(show.seconds, exposed).clip(max=len(show.seconds) - 1)
    painter = Painter(show, rng)
    reports = list(flawed_tracker.track(show, indices, painter.exposure, rng))

    maps = _motion_maps(painter.paint(indices), elapsed_ms) if pictures else np.stack([NO_MOTION] * len(times))
    state, rows = FeatureState(), []
    for report, shake, frame_maps, elapsed in zip(reports, painter.shake[indices], maps, elapsed_ms, strict=True):
        points = None if report.points is None else report.points + shake
        earlier = FeatureState() if report.switched else state
        state, row = earlier.describe(points, report.handedness, frame_maps, show.aspect, elapsed)
        rows.append(row)
    features = np.stack(rows) * (1 if pictures else WITHOUT_MOTION)
    frames = np.repeat(np.arange(len(times)), repeats)[:TICKS]
    seen_at = show.begins + times[[report.performing for report in reports]]
    by_motion = _TOLD_BY_MOTION if show.body_metre > DISTANT_METRE else ()
    annotations = [
        annotation
        for annotation in show.annotations
        if annotation.label in (None, *by_motion) or _was_seen(annotation, seen_at)
    ]
    targets = frame_targets(annotations, show.begins + times)
    return Example(
        features[frames].astype(np.float16),
        (255 * maps[frames] + 0.5).astype(np.uint8),
        targets[frames],
        hand_suffices=all(
            _was_seen(annotation, seen_at)
            for annotation in annotations
            if annotation.label and annotation.onset < show.begins + times[-1]
        ),
    )


def _motion_maps(thumbnails: Iterable[Pixels], elapsed_ms: Floats) -> Floats:
    state, maps = None, []
    for thumbnail, elapsed in zip(thumbnails, elapsed_ms, strict=True):
        state, frame_maps = update_motion(state, thumbnail, elapsed)
        maps.append(frame_maps)
    return np.stack(maps)


def _was_seen(annotation: Annotation, seen_at: Floats) -> bool:
    """A gesture that left no evidence must not be a target, or the head would learn to guess."""
    return int(((seen_at > annotation.onset - 0.2) & (seen_at < annotation.plain_from + 0.3)).sum()) >= 3


def _capture_times(rng: Rng) -> tuple[Floats, Integers]:
    """The frames that the model's clock lets through, and how many ticks each fills."""
    fps = rng.weighted({30: 4, 15: 2, 12: 3, 10: 1, 8: 1, 20: 1, 25: 1})
    lost, jitter = rng.pick(0, 0, 0, 0, 0.1, 0.25), rng.pick(0, 0, 0.006)
    times: list[float] = []
    clock, ticks, count = FrameClock(FPS), [-1], 0
    while ticks[-1] < TICKS - 1:
        time, count = count / fps + rng(0, 2 * jitter), count + 1
        overdue = not times or time - times[-1] > 0.3
        if (overdue or not rng.chance(lost)) and (moment := clock.admit(1000 * time)):
            times.append(time)
            ticks.append(moment.tick)
    return np.array(times), np.diff(ticks)
