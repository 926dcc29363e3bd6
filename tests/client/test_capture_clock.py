"""The capture clock, on simulated timestamps and arrivals."""

import random
from itertools import pairwise

import numpy as np
import pytest

from gesturewire_client.capture_clock import CaptureClock

FPS, HOURS_S = 25, 7200


def play(seconds, stamp=lambda time_s: time_s, arrival=lambda time_s: time_s, reader_waits=True):
    """Each frame's time and lag. `stamp` and `arrival` are given its true time, and the network adds jitter."""
    jitter, clock, last, placed = random.Random(0), None, 0, []
    for index in range(seconds * FPS):
        now = max(100 + arrival(index / FPS) + jitter.expovariate(1 / 0.01), last)
        clock = clock or CaptureClock(now)
        time_s, captured_at = clock.place(stamp(index / FPS), now, min(now - last, 1) * 0.7 * reader_waits)
        placed.append((time_s, now - captured_at))
        last = now
    return np.array(placed).T


@pytest.mark.parametrize("error_s", [HOURS_S, -HOURS_S, 1.7, -1.7, None])
@pytest.mark.parametrize("first", [0, 1, 30])
def test_a_stray_timestamp_leaves_no_mark(error_s, first):
    def stamp(time_s):
        if round(time_s * FPS) % (2 * FPS) != first:
            return time_s
        return error_s and time_s + error_s

    times, lags = play(20, stamp)
    assert np.diff(times)[3:] == pytest.approx(1 / FPS, rel=0.02)
    assert lags.max() < 0.15


@pytest.mark.parametrize("jump_s", [HOURS_S, -HOURS_S])
def test_time_runs_on_when_the_camera_s_clock_is_set(jump_s):
    times, lags = play(10, lambda time_s: time_s + jump_s * (time_s > 5))
    assert np.diff(times) == pytest.approx(1 / FPS, rel=0.02)
    assert lags.max() < 0.15


@pytest.mark.parametrize("stamped_fps", [20, 25.1, 30, 45])
def test_a_steady_drift_is_followed_and_a_stall_on_top_of_it_is_seen(stamped_fps):
    times, lags = play(300, lambda time_s: time_s * FPS / stamped_fps, lambda time_s: time_s + 3 * (time_s >= 290))
    assert lags[: 290 * FPS].max() < 2
    assert lags[6 * FPS : 290 * FPS].max() < 0.15
    assert times[280 * FPS] - times[10 * FPS] == pytest.approx(270, rel=0.005)
    assert lags[290 * FPS :].min() > 2.7


@pytest.mark.parametrize("at_s", [0.5, 1.5, 2.5, 20])
def test_video_that_stays_late_after_a_stall_is_late(at_s):
    _, lags = play(30, arrival=lambda time_s: time_s + 3 * (time_s >= at_s))
    assert lags[round((at_s + 0.1) * FPS) :][: 5 * FPS].min() > 2.7


def test_a_burst_after_a_stall_keeps_its_spacing_and_catches_up():
    times, lags = play(20, arrival=lambda time_s: 15 if 10 <= time_s < 15 else time_s)
    assert np.diff(times) == pytest.approx(1 / FPS, rel=0.02)
    assert lags[[10 * FPS, 13 * FPS, 16 * FPS]] == pytest.approx([5, 2, 0], abs=0.15)


def test_a_connection_that_turns_slow_falls_behind():
    _, lags = play(46, arrival=lambda time_s: time_s + max(time_s - 40, 0) / 2)
    assert lags[-1] > 2.7


def test_a_reader_that_cannot_keep_up_falls_behind_from_the_start():
    _, lags = play(15, arrival=lambda time_s: 1.2 * time_s, reader_waits=False)
    assert lags[-1] > 2.7


@pytest.mark.parametrize("stamp", [None, 7.0])
def test_without_timestamps_that_advance_frames_are_timed_by_arrival(stamp):
    times, lags = play(10, lambda _: stamp, lambda time_s: time_s + 3 * (time_s >= 5))
    assert times[-1] == pytest.approx(13, abs=0.15)
    assert all(earlier <= later for earlier, later in pairwise(times))
    assert lags.max() < 1e-6
