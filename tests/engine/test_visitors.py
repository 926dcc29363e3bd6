"""One person after another in front of a camera, composed from a real clip and the drawn hand."""

import pytest

from gesturewire import Engine
from gesturewire.sample.clips import GESTURES, film
from support import empty_room, real_swipe_frames

TICK_MS = 1000 / 15


def visit(label):
    return [frame.image for frame in real_swipe_frames(label)[::2]]


def play(engine, pictures, **options):
    stream = engine.stream(awake_ms=60_000, **options)
    return [stream.push(picture, tick * TICK_MS) for tick, picture in enumerate(pictures)]


def attention(results):
    return [message for result in results for message in result.attention]


def gestures(results):
    return [event for result in results for event in result.gestures]


@pytest.mark.parametrize(("tracking", "limit_ms"), [("full", 1200), ("economy", 1800)])
@pytest.mark.parametrize("empty_ticks", [30, 120])
def test_someone_who_leaves_falls_asleep_and_the_next_is_a_new_person(engine, tracking, limit_ms, empty_ticks):
    first, engine = visit("swipe_left"), Engine(device=engine.backend, tracking=tracking)
    pictures = first + [empty_room(first[0])] * empty_ticks + visit("swipe_right") + first
    results = play(engine, pictures, wake="swipe_left")
    woke, slept, newcomer = attention(results)
    assert (slept.person, slept.awake) == (woke.person, False)
    assert 0 < slept.time_ms - len(first) * TICK_MS < limit_ms
    assert newcomer.person != woke.person
    assert not gestures(results)


def test_someone_who_keeps_still_or_is_hidden_for_a_moment_stays_awake(engine):
    first = visit("swipe_left")
    pictures = first + first[-1:] * 90 + [empty_room(first[0])] * 6 + visit("swipe_right")
    results = play(engine, pictures, wake="swipe_left", gestures=["swipe_right"])
    [woke], [swipe] = attention(results), gestures(results)
    assert (swipe.label, swipe.person) == ("swipe_right", woke.person)


@pytest.mark.parametrize(("away_ticks", "expected"), [(15, ["swipe_left"]), (60, [])])
def test_a_hand_with_no_face_can_be_lowered_for_a_moment_but_not_for_long(engine, away_ticks, expected):
    stop, swipe = (list(film(GESTURES[label]))[::2] for label in ("stop", "swipe_left"))
    results = play(engine, stop + swipe[:1] * away_ticks + swipe, wake="stop")
    assert [event.label for event in gestures(results)] == expected
