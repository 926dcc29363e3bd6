"""From each person's probabilities to events: the prior on attention, and whose gesture it is."""

import numpy as np
import pytest

from gesturewire.outputs.events import EventMaker
from gesturewire.perception.observation import Box, Person, TrackedHand

VIEW, FACE = Box(0, 0, 1, 1), Box(0.4, 0.1, 0.6, 0.3)


def person(depth=0.8, turn=0, face=FACE, handedness=1, number=0):
    hands = () if depth is None else (TrackedHand(np.full(21, 0.5 + (0.2 + 0.2 * depth) * 1j), handedness),)
    return Person(number, VIEW, hands, face, head_turn=turn)


def events(engine, frames, probability=0.6):
    maker = EventMaker(engine.spec, engine.spec.detector)
    row = np.eye(13)[0] * (1 - probability) + np.eye(13)[1] * probability
    return [e for tick, people in enumerate(frames) for e in maker.update(67 * tick, [(p, row) for p in people])]


@pytest.mark.parametrize("posture", [{"depth": 1.7}, {"turn": 0.4}, {"depth": 2, "turn": 2}])
def test_someone_who_looks_away_or_keeps_the_hand_low_needs_a_clearer_gesture(engine, posture):
    assert events(engine, [[person()]])
    assert not events(engine, [[person(**posture)]])
    assert events(engine, [[person(**posture)]], probability=0.9)


def test_a_hand_over_the_face_does_not_pass_for_a_turned_head(engine):
    assert events(engine, [[person(depth=0, turn=0.4)]])


def test_a_low_hand_with_no_face_in_view_is_not_held_back(engine):
    assert events(engine, [[person(depth=3, face=None)]])


def test_motion_with_no_hand_and_no_face_counts_only_when_nobody_else_is_there(engine):
    shadow = person(depth=None, face=None, number=1)
    assert [(event.person, event.hand) for event in events(engine, [[shadow]])] == [(1, None)]
    assert [event.person for event in events(engine, [[person(), shadow]])] == [0]


@pytest.mark.parametrize(("handedness", "hand"), [(0.9, "right"), (-0.9, "left"), (0.1, None)])
def test_the_hand_is_named_only_when_it_is_known(engine, handedness, hand):
    assert [event.hand for event in events(engine, [[person(handedness=handedness)]])] == [hand]
