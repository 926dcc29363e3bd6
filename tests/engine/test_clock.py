"""The frame clock, which places a stream's frames on the model's time grid."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesturewire.engine.clock import FrameClock


def admitted(times_ms):
    clock = FrameClock(15)
    return [moment for time_ms in times_ms if (moment := clock.admit(time_ms))]


def test_jitter_at_the_models_rate_skips_nothing():
    luck = random.Random(1)
    moments = admitted(index * 1000 / 15 + luck.uniform(-20, 20) for index in range(1000))
    assert [moment.tick for moment in moments] == list(range(1000))


@pytest.mark.parametrize("fps", [5, 8, 12, 15, 20, 29.97, 30, 60, 240])
def test_ticks_follow_capture_time_at_any_rate(fps):
    moments = admitted(index * 1000 / fps for index in range(round(20 * fps)))
    assert len(moments) == pytest.approx(20 * min(fps, 15), abs=1)
    assert all(abs(moment.tick - moment.time_ms * 15 / 1000) <= 1 for moment in moments)


def test_time_that_jumps_or_runs_backwards_starts_a_new_run():
    assert [moment.run for moment in admitted([0, 100, 50, 150, 60_000, 60_100])] == [1, 1, 2, 2, 3, 3]


@given(st.lists(st.floats(-(2.0**53), 2.0**53) | st.floats(0, 3000)))
def test_moments_always_move_forward(times_ms):
    order = [(moment.run, moment.tick) for moment in admitted(times_ms)]
    assert order == sorted(set(order))
