"""Simulates the hands that teaching compares a new gesture with: `python -m gesturewire.training.references`."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from gesturewire.arrays import Points
from gesturewire.models.hands.features import FPS
from gesturewire.models.hands.vocabulary import LABELS, POSES
from gesturewire.models.spec import BACKGROUND
from gesturewire.perception.config import ViewConfig
from gesturewire.perception.observation import Observation, TrackedHand
from gesturewire.teaching.distances import Example
from gesturewire.teaching.references import REFERENCES_FILE, save_references
from gesturewire.teaching.takes import find_take
from gesturewire.training.simulator.performance import Performance, improvise
from gesturewire.training.simulator.rng import Rng

_SCENES, _SECONDS = 700, 7.0
_WANTED = dict.fromkeys(LABELS, 12) | {BACKGROUND: 120}


def main() -> None:
    kept, counts = [], Counter[str]()
    for number in range(_SCENES):
        for label, example in _examples(improvise(Rng(0, number), _SECONDS, ViewConfig())):
            counts[label] += 1
            if counts[label] <= _WANTED[label]:
                kept.append((label, example))
    save_references(REFERENCES_FILE, kept)
    print(f"Wrote {REFERENCES_FILE}: {dict(Counter(label for label, _ in kept))}")


def _examples(scene: Performance) -> Iterator[tuple[str, Example]]:
    if scene.needs_context:  # These are the scenes of talk and signing.
        hand = _filmed(scene, 0, 0, _SECONDS)
        yield from ((BACKGROUND, example) for example in _as_examples(hand, moving=True, held=True))
    for annotation in scene.annotations:
        if annotation.label and annotation.plain_until < scene.seconds[-1]:
            is_pose = annotation.label in POSES
            hand = _filmed(scene, annotation.arm, annotation.onset - 0.1, annotation.plain_until + 0.3 * is_pose)
            yield from ((annotation.label, example) for example in _as_examples(hand, not is_pose, is_pose))


def _filmed(scene: Performance, arm: int, start: float, end: float) -> Points:
    return scene.arms[arm].hand[np.searchsorted(scene.seconds, np.arange(start, min(end, scene.seconds[-1]), 1 / FPS))]


def _as_examples(hand: Points, moving: bool, held: bool) -> Iterator[Example]:
    """The path and the pose of a hand, from the frames in which it is above the bottom of the picture."""
    frames = [(TrackedHand(points, 0),) if points.imag.mean() < 1 else () for points in hand]
    take = find_take([(1000 * i / FPS, Observation.of_whole_frame(1, hands=hands)) for i, hands in enumerate(frames)])
    if take and moving and len(take.path) > 1:
        yield Example(take.path, None)
    if take and held and take.pose is not None:
        yield Example(take.pose, take.pose)


if __name__ == "__main__":
    main()
