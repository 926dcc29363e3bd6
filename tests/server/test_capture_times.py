"""Capture times that are wrong get a warning, and a jump in time keeps the cooldown."""

import asyncio

import pytest
from PIL import Image

from gesturewire.sample.clips import GESTURES, film
from gesturewire_client import SessionWarning, Start, connect
from support import encoded, swipe_frames

CLOCKS = {
    "seconds": (lambda time_ms: time_ms / 1000, "seconds"),
    "whole seconds": (lambda time_ms: time_ms // 1000, "milliseconds"),
    "microseconds": (lambda time_ms: time_ms * 1000, "microseconds"),
    "equal": (lambda time_ms: 5, "do not advance"),
    "backwards": (lambda time_ms: -time_ms, "backwards"),
}


@pytest.mark.parametrize("kind", CLOCKS)
def test_wrong_capture_times_get_one_warning_and_the_session_goes_on(wire, kind):
    clock, cause = CLOCKS[kind]
    wire.start(mode="lossless")
    for frame in swipe_frames("swipe_left")[:30]:
        wire.frame(frame.image, clock(frame.time_ms))
    wire.play(swipe_frames("swipe_right"), offset_ms=1e7)
    assert wire.finish() == ["swipe_right"]
    [warning] = wire.of("warning")
    assert warning["code"] == "clock"
    assert cause in warning["message"]


def test_a_fast_camera_a_repeated_time_and_a_seek_get_no_warning(wire):
    wire.start(mode="lossless")
    for time_ms in [*range(0, 200, 4), 200, 200, 9000, 9067, 0, 67]:
        wire.frame(swipe_frames("swipe_left")[0].image, time_ms)
    wire.finish()
    assert not wire.of("warning")


def test_the_python_client_yields_and_logs_a_warning(server, caplog):
    async def send_in_seconds():
        async with connect(server.url, Start(mode="lossless")) as stream:
            for frame in swipe_frames("swipe_left")[:20]:
                await stream.send(frame.image, frame.time_ms / 1000)
            await stream.end()
            return [message async for message in stream]

    warning, _ = asyncio.run(send_in_seconds())
    assert isinstance(warning, SessionWarning)
    assert warning.message in caplog.text


@pytest.mark.parametrize(("offset_ms", "count"), [(10_000, 1), (-4e6, 1), (4e6, 2)])
def test_a_cooldown_lasts_through_a_jump_in_time(wire, offset_ms, count):
    wire.start(mode="lossless", cooldown_ms=3_600_000)
    wire.play(swipe_frames("swipe_left"))
    wire.play(swipe_frames("swipe_left"), offset_ms)
    assert wire.finish() == ["swipe_left"] * count


def test_reset_clears_a_cooldown(wire):
    wire.start(mode="lossless", cooldown_ms=3_600_000)
    wire.play(swipe_frames("swipe_left"))
    wire.say("reset")
    wire.play(swipe_frames("swipe_left"))
    assert wire.finish() == ["swipe_left"] * 2


@pytest.mark.parametrize(("options", "kind"), [({}, "gesture"), ({"wake": "stop", "awake_ms": 60_000}, "attention")])
def test_stray_timestamps_neither_repeat_a_held_palm_nor_put_its_owner_to_sleep(wire, options, kind):
    rising = [encoded(Image.fromarray(picture)) for picture in list(film(GESTURES["stop"]))[::2]]
    wire.start(mode="lossless", **options)
    for tick, image in enumerate(rising + rising[-1:] * 90):
        error_ms = 0 if tick % 30 < 29 else 7e6 * (-1) ** (tick // 30)
        wire.frame(image, 1000 * tick / 15 + error_ms)
    wire.finish()
    assert [message.get("awake", True) for message in wire.of(kind)].count(True) == 1
    assert not wire.of("warning")
