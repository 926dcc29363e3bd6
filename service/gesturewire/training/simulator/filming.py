"""Films a performance at a random frame rate, and computes its features as the served model would."""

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
    """One training clip. Each array has a row for each tick, in a compact dtype."""

    features: Floats
    maps: Pixels
    targets: Integers
    hand_suffices: bool
    """True when the targets can be told from the landmarks alone, without the motion maps."""


def film(performance: Performance, rng: Rng, pictures: bool = True) -> Example:
    """Turn a performance into an example. Without `pictures`, motion is blank, which is several times quicker."""
    times, repeats = _capture_times(rng)
    elapsed_ms = np.diff(1000 * times, prepend=1000 * times[0] - FRAME_MS)
    # In dim light a camera's sensor slows down, and its frames are repeated.
    sensor_fps = rng(10, 15) if rng.chance(0.1) else 1000
    exposed = performance.begins + (times * sensor_fps).round() / sensor_fps
    indices = np.searchsorted(performance.seconds, exposed).clip(max=len(performance.seconds) - 1)
    painter = Painter(performance, rng)
    reports = list(flawed_tracker.track(performance, indices, painter.exposure, rng))

    maps = _motion_maps(painter.paint(indices), elapsed_ms) if pictures else np.stack([NO_MOTION] * len(times))
    state, rows = FeatureState(), []
    for report, shake, frame_maps, elapsed in zip(reports, painter.shake[indices], maps, elapsed_ms, strict=True):
        points = None if report.points is None else report.points + shake
        earlier = FeatureState() if report.switched else state
        state, row = earlier.describe(points, report.handedness, frame_maps, performance.aspect, elapsed)
        rows.append(row)
    features = np.stack(rows) * (1 if pictures else WITHOUT_MOTION)
    frames = np.repeat(np.arange(len(times)), repeats)[:TICKS]
    seen_at = performance.begins + times[[report.performing for report in reports]]
    by_motion = _TOLD_BY_MOTION if performance.body_metre > DISTANT_METRE else ()
    annotations = [
        annotation
        for annotation in performance.annotations
        if annotation.label in (None, *by_motion) or _was_seen(annotation, seen_at)
    ]
    targets = frame_targets(annotations, performance.begins + times)
    return Example(
        features[frames].astype(np.float16),
        (255 * maps[frames] + 0.5).astype(np.uint8),
        targets[frames],
        hand_suffices=all(
            _was_seen(annotation, seen_at)
            for annotation in annotations
            if annotation.label and annotation.onset < performance.begins + times[-1]
        ),
    )


def _motion_maps(thumbnails: Iterable[Pixels], elapsed_ms: Floats) -> Floats:
    state, maps = None, []
    for thumbnail, elapsed in zip(thumbnails, elapsed_ms, strict=True):
        state, frame_maps = update_motion(state, thumbnail, elapsed)
        maps.append(frame_maps)
    return np.stack(maps)


def _was_seen(annotation: Annotation, seen_at: Floats) -> bool:
    """Whether the tracker saw the gesture. An unseen one must not be a target, or the head would learn to guess."""
    return int(((seen_at > annotation.onset - 0.2) & (seen_at < annotation.plain_from + 0.3)).sum()) >= 3


def _capture_times(rng: Rng) -> tuple[Floats, Integers]:
    """The times of the frames that the stream's clock admits, and the number of ticks that each fills."""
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
