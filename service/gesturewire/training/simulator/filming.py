"""Films a performance at some camera's frame rate, and reads it as the served model would."""

from dataclasses import dataclass

import numpy as np

from gesturewire.arrays import Floats, Integers, Pixels
from gesturewire.models.hands.features import FPS, FRAME_MS, WITHOUT_MOTION, FeatureStream
from gesturewire.models.hands.motion import NO_MOTION, MotionSensor
from gesturewire.recognition.clock import FrameClock
from gesturewire.training.marks import Mark, frame_targets
from gesturewire.training.simulator import flawed_tracker
from gesturewire.training.simulator.dice import Dice
from gesturewire.training.simulator.painter import Painter
from gesturewire.training.simulator.performance import DISTANT_METRE, Performance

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


def film(show: Performance, dice: Dice, pictures: bool = True) -> Example:
    """Without `pictures` only the hand stream is filled, which is several times quicker."""
    times, repeats = _capture_times(dice)
    elapsed_ms = np.diff(1000 * times, prepend=1000 * times[0] - FRAME_MS)
    sensor_fps = dice(10, 15) if dice.chance(0.1) else 1000  # in dim light a camera slows, and its frames are repeated
    exposed = show.begins + (times * sensor_fps).round() / sensor_fps
    indices = np.searchsorted(show.seconds, exposed).clip(max=len(show.seconds) - 1)
    painter, sensor, stream = Painter(show, dice), MotionSensor(), FeatureStream()
    reports = list(flawed_tracker.track(show, indices, painter.exposure, dice))

    thumbnails = zip(painter.paint(indices), elapsed_ms, strict=True)
    maps = np.stack([sensor.update(*frame) for frame in thumbnails] if pictures else [NO_MOTION] * len(times))
    rows = []
    for report, shake, frame_maps, elapsed in zip(
        reports, painter.shake[indices], maps, elapsed_ms.tolist(), strict=True
    ):
        if report.switched:
            stream.forget_hand()
        points = None if report.points is None else report.points + shake
        rows.append(stream.update(points, report.handedness, frame_maps, show.aspect, elapsed))
    features = np.stack(rows) * (1 if pictures else WITHOUT_MOTION)
    frames = np.repeat(np.arange(len(times)), repeats)[:TICKS]
    seen_at = show.begins + times[[report.performing for report in reports]]
    by_motion = _TOLD_BY_MOTION if show.body_metre > DISTANT_METRE else ()
    marks = [mark for mark in show.marks if mark.label in (None, *by_motion) or _was_seen(mark, seen_at)]
    targets = frame_targets(marks, show.begins + times)
    return Example(
        features[frames].astype(np.float16),
        (255 * maps[frames] + 0.5).astype(np.uint8),
        targets[frames],
        hand_suffices=all(
            _was_seen(mark, seen_at) for mark in marks if mark.label and mark.onset < show.begins + times[-1]
        ),
    )


def _was_seen(mark: Mark, seen_at: Floats) -> bool:
    """A gesture that left no evidence must not be a target, or the head would learn to guess."""
    return int(((seen_at > mark.onset - 0.2) & (seen_at < mark.plain_from + 0.3)).sum()) >= 3


def _capture_times(dice: Dice) -> tuple[Floats, Integers]:
    """The frames that the model's clock lets through, and how many ticks each fills."""
    fps = dice.weighted({30: 4, 15: 2, 12: 3, 10: 1, 8: 1, 20: 1, 25: 1})
    lost, jitter = dice.pick(0, 0, 0, 0, 0.1, 0.25), dice.pick(0, 0, 0.006)
    times: list[float] = []
    clock, ticks, count = FrameClock(FPS), [-1], 0
    while ticks[-1] < TICKS - 1:
        time, count = count / fps + dice(0, 2 * jitter), count + 1
        overdue = not times or time - times[-1] > 0.3
        if (overdue or not dice.chance(lost)) and (moment := clock.admit(1000 * time)):
            times.append(time)
            ticks.append(moment.tick)
    return np.array(times), np.diff(ticks)
