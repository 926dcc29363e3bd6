"""The frame clock, which places a stream's frames on the model's time grid."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesturewire import Modality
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
    moments = admitted([500, 600, 50, 150, 250, 60_000, 60_100])
    assert [(moment.time_ms, moment.run) for moment in moments] == [(500, 1), (600, 1), (150, 2), (250, 2), (60_100, 3)]


def test_every_frame_of_a_very_slow_camera_is_admitted():
    assert [moment.run for moment in admitted([0, 2000, 4000, 6000])] == [1, 2, 3, 4]


@pytest.mark.parametrize("error_ms", [7e6, -7e6, 900, -900, -80])
def test_a_lone_outlier_starts_no_new_run(error_ms):
    moments = admitted(100 * index + error_ms * (index % 20 == 10) for index in range(101))
    assert {moment.run for moment in moments} == {1}
    assert moments[-1].time_ms == 10_000


def test_an_outlier_in_two_modalities_is_still_alone():
    clock = FrameClock(15)
    moments = [clock.admit(ms, modality) for ms in (0, 100, 7e6, 300) for modality in (Modality.COLOUR, Modality.DEPTH)]
    assert [moment and moment.run for moment in moments] == [1, 1, 1, 1, None, None, 1, 1]


@given(st.lists(st.floats(-(2.0**53), 2.0**53) | st.floats(0, 3000)))
def test_moments_always_move_forward(times_ms):
    order = [(moment.run, moment.tick) for moment in admitted(times_ms)]
    assert order == sorted(set(order))
