"""From each person's probabilities to events: held poses, and whose gesture it is."""

from dataclasses import replace

import numpy as np
import pytest

from gesturewire.events.events import EventMaker
from gesturewire.perception.observation import Box, Person, TrackedHand

VIEW, FACE = Box(0, 0, 1, 1), Box(0.4, 0.1, 0.6, 0.3)


OPEN = 0.5 + 0.4j - 0.006j * np.arange(21)
CLOSED = 0.5 + 0.4j - 0.06j * np.sin(np.arange(21))


def person(points=OPEN, face=FACE, handedness=1, number=0):
    return Person(number, VIEW, () if points is None else (TrackedHand(points, handedness),), face)


def events(engine, frames, labels=None):
    maker, found = EventMaker(engine.spec, engine.spec.detector), []
    for tick, (people, label) in enumerate(zip(frames, labels or ["swipe_left"], strict=True)):
        found += maker.update(67 * tick, [(p, np.eye(13)[engine.spec.labels.index(label)]) for p in people])
    return found


@pytest.mark.parametrize(
    ("between", "count"),
    [
        (person(), 1),
        (Person(0, VIEW, (TrackedHand(CLOSED + 0.4, -1, id=1), TrackedHand(OPEN, 1, leads=False)), FACE), 1),
        (person(CLOSED), 2),
        (person(None), 2),
    ],
)
def test_a_pose_fires_again_only_if_its_hand_has_changed_or_gone(engine, between, count):
    frames, labels = [[person()]] * 5 + [[between]] * 15 + [[person()]] * 5, ["stop"] * 5 + ["none"] * 15 + ["stop"] * 5
    assert len(events(engine, frames, labels)) == count


@pytest.mark.parametrize(("label", "count"), [("wave", 0), ("stop", 1)])
def test_a_picture_that_has_long_been_still_holds_no_movement(engine, label, count):
    assert len(events(engine, [[replace(person(), still_ms=1500)]], [label])) == count


def test_motion_with_no_hand_and_no_face_counts_only_when_nobody_else_is_there(engine):
    shadow = person(None, face=None, number=1)
    assert [(event.person, event.hand) for event in events(engine, [[shadow]])] == [(1, None)]
    assert [event.person for event in events(engine, [[person(), shadow]])] == [0]


@pytest.mark.parametrize(("handedness", "hand"), [(0.9, "right"), (-0.9, "left"), (0.1, None)])
def test_the_hand_is_named_only_when_it_is_known(engine, handedness, hand):
    assert [event.hand for event in events(engine, [[person(handedness=handedness)]])] == [hand]
