"""From each person's probabilities to events: held poses, whose gesture it is, and why one is refused."""

from dataclasses import replace

import numpy as np
import pytest

from gesturewire.sample.clips import GESTURES, film
from scripted_hands import TICK_MS, Step, acted, decide, hand, head_says, outputs, person
from support import fired

SWIPE = [head_says("swipe_left", 0)]
PALM = (hand("stop"),)


def reasons(engine, frames, head, **options):
    return [refusal.reason for output in decide(engine, frames, head, **options) for refusal in output.refusals]


@pytest.mark.parametrize(
    ("between", "count"),
    [
        (PALM, 1),
        ((hand("stop", turn=30),), 1),
        ((hand("fist", 4, id=1, handedness=-1), hand("stop", leads=False)), 1),
        ((hand("fist"),), 2),
        ((hand("stop", 3.5j),), 2),
        ((), 2),
    ],
    ids=["held", "turned", "the other hand leads", "closed", "lowered", "gone"],
)
def test_a_pose_fires_again_only_if_its_hand_has_changed_or_gone(engine, between, count):
    frames = [PALM] * 5 + [between] * 15 + [PALM] * 5
    assert len(outputs(engine, frames, [head_says("stop", 100), head_says("stop", 1500)])) == count


def test_a_held_pose_does_not_fire_again_when_its_hand_passes_to_another_person(engine):
    frames = [[person(PALM)]] * 10 + [[person(PALM, 1)]] * 10
    assert reasons(engine, frames, [head_says("stop", 100), head_says("stop", 1000, 1)]) == ["repeat"]


@pytest.mark.parametrize("jump_ms", [4000, -60_000])
def test_a_pose_that_is_held_through_a_reconnection_fires_once_and_a_new_one_fires_again(engine, jump_ms):
    stop = list(film(GESTURES["stop"]))[::2]
    trembling = [picture[shift : shift + 460] for picture in stop[-1:] for shift in (10, 0, 20, 10, 10, 10)] * 2
    rising, held = [picture[10:470] for picture in stop], trembling + trembling[-1:] * 30

    def events(after):
        stream = engine.stream()
        times_ms = (tick * TICK_MS + jump_ms * (tick >= len(rising)) for tick in range(len(rising + after)))
        return fired(map(stream.push, rising + after, times_ms))

    assert (events(held), events(rising)) == (["stop"], ["stop", "stop"])


@pytest.mark.parametrize(("label", "count"), [("wave", 0), ("stop", 1)])
def test_a_picture_that_has_long_been_still_holds_no_movement(engine, label, count):
    assert len(outputs(engine, [[replace(person(PALM), still_ms=1500)]], [head_says(label, 0)])) == count


def test_stop_waits_for_a_hand_that_may_be_a_palm(engine):
    frames, head = [(hand("fist"),), (hand("stop"),)], [head_says("stop", 0), head_says("stop", TICK_MS)]
    assert [event.time_ms for event in outputs(engine, frames, head)] == [pytest.approx(TICK_MS)]


def test_a_finger_heart_is_no_thumb_up_until_the_thumb_stands_free(engine):
    thumb = hand("thumb", turn=-70)
    heart = replace(thumb, points=thumb.points.copy())
    heart.points[7:9] = thumb.points[3:5].mean() + np.array([0, 0.02])
    head = [head_says("thumb_up", 0), head_says("thumb_up", TICK_MS)]
    assert [event.time_ms for event in outputs(engine, [(heart,), (thumb,)], head)] == [pytest.approx(TICK_MS)]


@pytest.mark.parametrize(
    ("widths", "hands", "after_ms", "count"), [(1, (), 400, 0), (0.3, (), 400, 1), (1, PALM, 400, 1), (1, (), 1200, 1)]
)
def test_a_swipe_needs_its_hand_only_while_the_face_is_on_the_move(engine, widths, hands, after_ms, count):
    before = person(hands)
    step = widths * before.face.width
    after = replace(before, face=before.face._replace(left=before.face.left + step, right=before.face.right + step))
    assert len(outputs(engine, [[before]] + [[after]] * 20, [head_says("swipe_left", after_ms)])) == count


def test_motion_with_no_hand_and_no_face_counts_only_when_nobody_else_is_there(engine):
    shadow, both = replace(person((), 1), face=None), [*SWIPE, head_says("swipe_left", 0, 1)]
    assert [(event.person, event.hand) for event in outputs(engine, [[shadow]], both)] == [(1, None)]
    assert [event.person for event in outputs(engine, [[person(PALM), shadow]], both)] == [0]


@pytest.mark.parametrize(("handedness", "side"), [(0.9, "right"), (-0.9, "left"), (0.1, None)])
def test_the_hand_is_named_only_when_it_is_known(engine, handedness, side):
    assert [event.hand for event in outputs(engine, [(hand("stop", handedness=handedness),)], SWIPE)] == [side]


def test_a_tracked_hand_stays_itself_where_an_earlier_one_with_its_id_was_lost(engine):
    frames = [PALM, ()] + [(hand("stop", place),) for place in (4.5, 3, 1.5, 0)]
    assert len({output.hands[0] for output in list(decide(engine, frames))[2:]}) == 1


def test_a_swipe_made_while_asleep_starts_no_cooldown(engine):
    head = [*SWIPE, head_says("wave", 470), head_says("swipe_left", 940)]
    _, swipe = outputs(engine, acted(Step(1200, "one")), head, wake="wave", cooldown_ms=1000)
    assert swipe.label == "swipe_left"


@pytest.mark.parametrize(
    ("head", "options", "reason"),
    [
        (SWIPE, {"wake": "wave"}, "asleep"),
        (SWIPE, {"gestures": ["wave"]}, "not_reported"),
        ([*SWIPE, head_says("swipe_left", 67)], {}, "repeat"),
        ([*SWIPE, head_says("swipe_right", 200)], {}, "quiet"),
        ([*SWIPE, head_says("swipe_left", 600)], {"cooldown_ms": 1000}, "cooldown"),
    ],
)
def test_a_refusal_has_its_reason(engine, head, options, reason):
    assert reasons(engine, acted(Step(1000, "one")), head, **options) == [reason]
