"""Scores the tracker and the pose network on HaGRID's stills, beside a plain rule on the same landmarks.

The rule: a finger is raised if its tip is further from the wrist than its middle joint. The thumb is out if its tip is
further from the little finger's knuckle than its last joint, and over half a palm from the index finger's. Beside four
raised fingers it is out unless it has crossed the palm. A table then names the pose.
A hand that points downwards has none, unless it shows a thumb.
"""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import typer

from gesturewire import Engine, TrackedHand
from gesturewire.arrays import Points
from gesturewire.models.hands.hand_features import hand_scale
from gesturewire.models.poses.network import shipped_network
from pose_labels import best_label, print_scores

_TABLE = {"11111": "stop", "00000": "fist", "01000": "one", "01100": "two", "01110": "three", "11100": "three"}
_TABLE |= {"01111": "four", "00111": "ok", "10111": "ok", "10001": "call", "01001": "rock", "11001": "rock"}


def by_rule(points: Points) -> str:
    is_out = abs(points[4] - points[17]) > abs(points[3] - points[17])
    thumb = is_out and abs(points[4] - points[5]) > hand_scale(points) / 2
    raised = np.abs(points[8::4] - points[0]) > np.abs(points[6::4] - points[0])
    if raised.all():
        crossed = ((points[4] - points[5]) / (points[17] - points[5])).real > 0
        thumb = not crossed
    if thumb and not raised.any():
        return "thumb_up" if points[4].imag < points[2].imag else "thumb_down"
    hangs = (points[9] - points[0]).imag > abs(points[9] - points[0]) / 2
    return "none" if hangs else _TABLE.get("".join(str(int(up)) for up in [thumb, *raised]), "none")


def _highest_hand(engine: Engine, image: bytes) -> TrackedHand | None:
    stream = engine.stream()
    *_, result = (stream.push(image, 67 * tick) for tick in range(4))
    hands = [hand for person in result.people for hand in person.hands]
    return min(hands, key=lambda hand: hand.points.imag.mean(), default=None)


def main(images: Path) -> None:
    engine, missed = Engine(device="cpu"), 0
    network, rule = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
    for path in sorted(images.glob("*/*")):
        hand, label = _highest_hand(engine, path.read_bytes()), path.parent.name
        missed += not hand and label != "no_gesture"
        network[label][
            best_label(shipped_network().probabilities(hand.points, hand.handedness)) if hand else "none"
        ] += 1
        rule[label][by_rule(hand.points) if hand else "none"] += 1
    print(f"The tracker found no hand in {missed} stills of a pose, which count as `none` for both.")
    for name, answers in (("The pose network", network), ("The rule", rule)):
        print(f"\n{name}")
        print_scores(answers)


if __name__ == "__main__":
    typer.run(main)
