"""Bad input gets an error that names its cause, and the same session then recognises a gesture."""

import math

import pytest
from PIL import Image

from support import Wire, encoded, swipe_frames


def recognises_the_next_swipe(wire):
    wire.play(swipe_frames("swipe_right"), offset_ms=1000)
    return wire.finish() == ["swipe_right"]


BAD_FRAMES = {
    "empty_frame": ("empty", lambda wire, good: wire.frame(b"", 0)),
    "damaged_image": ("truncated", lambda wire, good: wire.frame(good[: len(good) // 2], 0)),
    "not_an_image": ("not an image", lambda wire, good: wire.frame(b"<html></html>", 0)),
    "too_many_pixels": ("9000x9000", lambda wire, good: wire.frame(encoded(Image.new("1", (9000, 9000)), "PNG"), 0)),
    "bad_timestamp": ("timestamp is nan", lambda wire, good: wire.frame(good, math.nan)),
    "bad_header": ("version 9", lambda wire, good: wire.frame(good, 0, version=9)),
    "unsupported_modality": ("modality 1", lambda wire, good: wire.frame(good, 0, modality=1)),
}


@pytest.mark.parametrize("code", BAD_FRAMES)
def test_a_bad_frame_is_rejected(wire, code):
    cause, send = BAD_FRAMES[code]
    wire.start(mode="lossless")
    send(wire, swipe_frames("swipe_right")[0].image)
    error, ack = wire.read(), wire.read()
    assert (error["code"], error["fatal"], error["seq"]) == (code, False, 0)
    assert cause in error["message"]
    assert (ack["status"], ack["seq"]) == ("rejected", 0)
    assert recognises_the_next_swipe(wire)


@pytest.mark.parametrize("message", [b"", b"GW", b"GW\x01\x00\x00"])
def test_a_first_message_too_short_to_be_a_frame_still_opens_the_session(wire, message):
    wire.socket.send(message)
    assert [wire.read()["type"] for _ in range(3)] == ["ready", "error", "ack"]


@pytest.mark.parametrize("time_ms", [math.inf, -1e300, 1e15, -1e15, 0])
def test_a_wild_timestamp_is_rejected_or_restarts_the_window(wire, time_ms):
    image = swipe_frames("swipe_right")[0].image
    wire.start(mode="lossless")
    wire.frame(image, 900)
    wire.frame(image, time_ms)
    assert recognises_the_next_swipe(wire)
    status = next(ack["status"] for ack in wire.of("ack") if ack["seq"] == 1)
    assert status == ("processed" if abs(time_ms) < 1e16 else "rejected")


def test_bad_frames_in_mid_stroke_do_not_lose_the_swipe(wire):
    wire.start(mode="lossless")
    for index, frame in enumerate(swipe_frames("swipe_left")):
        wire.frame(frame.image[:2000] if index % 12 == 7 else frame.image, frame.time_ms)
        wire.frame(b"", frame.time_ms)
    assert wire.finish() == ["swipe_left"]


def test_bad_control_messages_are_named(wire):
    causes = {"{not json": "Invalid JSON", "[]": "object", '{"type": "dance"}': "dance", '{"type": "start"}': "first"}
    causes |= {"[" * 5000: "Invalid JSON", "x" * 100_000: "binary", '{"type": "reset", "all": true}': "all"}
    wire.start(mode="lossless")
    for text, cause in causes.items():
        wire.socket.send(text)
        error = wire.read()
        assert (error["code"], error["fatal"]) == ("bad_message", False)
        assert cause in error["message"]
    assert recognises_the_next_swipe(wire)


def test_bad_json_before_start_leaves_room_for_a_good_start(wire):
    wire.socket.send("{oops")
    assert wire.read()["fatal"] is False
    assert wire.start()["type"] == "ready"


@pytest.mark.parametrize(
    "option",
    [
        {"treshold": 0.5},
        {"threshold": 2},
        {"rotation": 45},
        {"mode": "fast"},
        {"mirrored": "yes"},
        {"gestures": ["jazz_hands"]},
        {"thresholds": {"jazz_hands": 0.5}},
        {"model": "absent"},
    ],
    ids=str,
)
def test_a_bad_start_names_the_option_and_closes(wire, option):
    error = wire.start(**option)
    assert (error["code"], error["fatal"]) == ("bad_start", True)
    assert next(iter(option)) in error["message"]
    assert wire.read_until_closed() == 1008


def test_a_message_over_the_byte_limit_closes_with_its_reason(server):
    with Wire(server.port) as wire:
        wire.socket.send(bytes(wire.start()["limits"]["max_frame_bytes"] + 1))
        assert wire.read()["code"] == "message_too_large"
        assert wire.read_until_closed() == 1009
