"""Makes the training clips, on every core. Each depends only on the seed and its own number."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from gesturewire.cores import usable_cores
from gesturewire.training.simulator.dice import Dice
from gesturewire.training.simulator.filming import CLIP_SECONDS, Example, film
from gesturewire.training.simulator.performance import improvise
from gesturewire.training.simulator.replay import Replayer

_RECORDED_SHARE = 0.15

_replayer = cache(Replayer)


def make_example(
    number: int, seed: int, landmarks: Path | None, leave_out: str | None = None, finishing: bool = False
) -> Example:
    dice = Dice(seed, number)
    if dice.chance(_RECORDED_SHARE) and landmarks:
        return film(_replayer(landmarks, leave_out).perform(dice), dice)
    return film(improvise(dice, CLIP_SECONDS, finishing), dice)


def make_examples(
    numbers: range, seed: int, landmarks: Path | None, leave_out: str | None, finishing: bool
) -> Iterator[Example]:
    if landmarks:
        _replayer(landmarks, leave_out)  # so that bad data is reported before any work
    make = partial(make_example, seed=seed, landmarks=landmarks, leave_out=leave_out, finishing=finishing)
    with ProcessPoolExecutor(usable_cores(), get_context("spawn"), _use_one_thread) as pool:
        yield from pool.map(make, numbers, chunksize=16)


def _use_one_thread() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
