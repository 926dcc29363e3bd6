"""The pointer: where it points, when it presses, and that whatever opens is closed."""

import re
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesturewire import Event, Pointer
from gesturewire.perception.budget import ECONOMY_RATE, EVERY_FRAME_RATE
from scripted_hands import TICK_MS, Step, acted, hand, head_says, observation, of, outputs, person
from support import SWIPES, fired, real_swipe_frames, recognise

RAISED = Step(600, "stop")


def pointed(engine, *steps):
    return outputs(engine, acted(RAISED, *steps), pointer=True, gestures=["wave"])


def presses(log):
    return [(message.phase, message.cancelled) for message in of(Pointer, log) if message.phase != "move"]


@pytest.mark.parametrize(("place", "corner"), [(2 - 1.5j, (0, 0)), (-2 + 1.5j, (1, 1))])
def test_a_corner_is_two_palms_away_and_the_pictures_left_is_the_persons_right(engine, place, corner):
    first, *_, last = pointed(engine, Step(500, "stop", place), Step(500, "stop", place))
    assert [(first.x, first.y), (last.x, last.y)] == [(0.5, 0.5), corner]


def test_it_is_steady_at_rest_and_keeps_up_in_motion(engine):
    noise = np.random.default_rng(0).normal(0, 0.012, (40, 2)) @ [1, 1j]
    resting = pointed(engine, *(Step(TICK_MS, "stop", place) for place in noise))[-30:]
    assert np.std([complex(message.x, message.y) for message in resting]) < 0.003 < np.std(noise) / 3.6
    log = pointed(engine, Step(2000, "stop", -1), Step(1000, "stop", -1))
    as_the_hand_stops, in_the_end = log[-16].x, log[-1].x
    assert 0 < 2000 * (in_the_end - as_the_hand_stops) / (in_the_end - 0.5) < 80


def test_the_jolt_of_a_pinch_does_not_move_it(engine):
    jolt = 0.2 + 0.15j
    log = pointed(engine, Step(TICK_MS, "pinch", jolt), Step(900, "pinch", jolt), Step(TICK_MS, "stop"), RAISED)
    assert presses(log) == [("down", None), ("up", None)]
    assert max(abs(complex(message.x, message.y) - (0.5 + 0.5j)) for message in log) < 0.01


def test_a_drag_moves_it_and_a_turn_is_clockwise_as_the_person_sees_it(engine):
    log = pointed(
        engine, Step(400, "pinch"), Step(600, "pinch", -1, -40), Step(600, "pinch", -1, -40), Step(TICK_MS, "stop", -1)
    )
    assert log[-1].phase == "up"
    assert (log[-1].x, log[-1].angle) == pytest.approx((0.5 + 1 / 3.6, 40), rel=0.03)


def test_a_fist_and_a_hand_that_comes_up_pinched_press_nothing(engine):
    assert not presses(pointed(engine, Step(TICK_MS, "pinch"), Step(900, "fist")))
    assert not presses(outputs(engine, acted(Step(1500, "pinch")), pointer=True))


def test_a_hand_that_lies_on_its_side_has_no_pointer_and_presses_nothing(engine):
    lying = Step(600, "stop", turn=90), Step(600, "pinch", turn=90)
    assert not outputs(engine, acted(*lying), pointer=True)
    assert not presses(pointed(engine, *lying))


def test_fingers_that_close_in_a_quick_movement_press_nothing_until_the_hand_aims_again(engine):
    flourish = Step(130, "stop", 0.8), Step(130, "pinch", 1.6), Step(600, "pinch", 1.6)
    assert not presses(pointed(engine, *flourish))
    assert presses(pointed(engine, *flourish, Step(200, "stop", 1.6), Step(300, "pinch", 1.6))) == [("down", None)]


@pytest.mark.parametrize(("palms_a_second", "pressed"), [(2.5, [("down", None)]), (3.5, [])])
def test_only_a_hand_that_is_slow_enough_to_aim_can_press(engine, palms_a_second, pressed):
    place = 0.4 * palms_a_second
    assert presses(pointed(engine, Step(400, "stop", place), Step(400, "pinch", place))) == pressed


@pytest.mark.parametrize("label", SWIPES)
def test_a_real_swipe_that_is_thrown_from_a_closed_hand_is_no_click(engine, label):
    results = recognise(engine, real_swipe_frames(label), pointer=True)
    phases = {message.phase for result in results for message in result.pointers}
    assert (fired(results), phases - {"leave"}) == ([label], {"move"})


def test_a_drag_survives_a_missed_frame_and_is_cancelled_when_the_hand_is_lost(engine):
    log = pointed(engine, Step(400, "pinch"), Step(130, None), Step(400, "pinch"), Step(600, None))
    assert presses(log) == [("down", None), ("up", True), ("leave", None)]


def test_a_swipe_fires_before_and_after_a_drag_but_not_during_it(engine):
    frames = acted(RAISED, Step(400, "pinch"), Step(400, "pinch", 1.5), Step(1500, "stop", 1.5))
    swipes = [head_says("swipe_left", ms) for ms in (400, 1000, 1600, 2600)]
    events = of(Event, outputs(engine, frames, swipes, pointer=True))
    assert [round(event.time_ms) for event in events] == [400, 2600]


def test_each_person_has_one_pointer_which_the_other_hand_takes_only_when_it_is_idle(engine):
    waving = [hand("stop", 3 + np.sin(tick / 2), id=1, handedness=-1) for tick in range(40)]
    frames = [
        [person((other, hand("stop")) if tick > 5 else (hand("stop"),)), person((hand("two"),), 1)]
        for tick, other in enumerate(waving)
    ]
    log = outputs(engine, frames, pointer=True)
    assert re.fullmatch("r{20,}Ll+", "".join("L" if m.phase == "leave" else m.hand[0] for m in log if m.person == 0))
    assert {message.phase for message in log if message.person == 1} == {"move"}


def test_a_hand_that_moves_with_the_whole_picture_can_point_but_holds_no_pose(engine):
    frames = acted(Step(300, "two"), Step(300, "two", 1), Step(600, "two", 1), has_moved=False)
    assert {type(item) for item in outputs(engine, frames, pointer=True, gestures=["two"])} == {Pointer}


def test_a_pointer_is_measured_on_every_frame_whatever_the_load(engine):
    streams = engine.stream(pointer=True), engine.stream()
    for stream in streams:
        stream.token_rate = ECONOMY_RATE
    assert [stream.token_rate for stream in streams] == [EVERY_FRAME_RATE, ECONOMY_RATE]


_SHAPES = st.sampled_from(["stop", "stop", "pinch", "pinch", "two", "fist", None])
_TROUBLE = st.sampled_from([None] * 6 + ["reset", "jump", "rewind", "rotated", "gone", "swapped"])
_SCENES = st.lists(
    st.tuples(_SHAPES, _SHAPES, st.integers(1, 9), st.sampled_from([0, 0, 0.5, 4j]), _TROUBLE), max_size=8
)
_GRAMMAR = {
    "pointer": "(move (move |down (move )*up )*leave )*",
    "pose": "(start end )*",
    "attention": "(True False )*",
}


@settings(max_examples=40)
@given(_SCENES, st.sampled_from([{}, {"wake": "stop", "awake_ms": 700}]))
def test_whatever_opens_is_closed_once(engine, scenes, options):
    stream = engine.stream(pointer=True, poses=True, gestures=["stop", "two", "fist"], **options)
    time_ms, messages = 0, []
    opening = [("stop", "stop", 14, 0, None), ("pinch", "two", 4, 0, None)]
    for first, second, ticks, place, trouble in opening + scenes:
        if trouble == "reset":
            stream.reset()
        time_ms += {"jump": 5000, "rewind": -900}.get(trouble, 0)
        own = (hand(first, place, id=int(trouble == "swapped")),) if first else ()
        people = person(own, 2 if trouble == "gone" else 0), person((hand(second),) if second else (), 1)
        for _ in range(ticks):
            time_ms += TICK_MS
            messages += stream.push(observation(*people, rotation=90 * (trouble == "rotated")), time_ms).controls
    histories = defaultdict(str)
    for message in messages + stream.finish():
        what = message.awake if message.type == "attention" else message.phase
        histories[message.type, message.person, getattr(message, "label", None)] += f"{what} "
    assert "down" in histories["pointer", 0, None]
    assert all(re.fullmatch(_GRAMMAR[kind], history) for (kind, *_), history in histories.items()), histories
    assert not stream.finish()
