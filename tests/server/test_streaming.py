"""The wire contract, against a real server."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from PIL import Image, ImageOps

from gesturewire.cores import usable_cores
from gesturewire.server.settings import Settings
from support import SWIPES, ManualClock, Wire, real_swipe_frames, repainted, serving_in_process, swipe_frames


def test_six_cameras_at_once_each_give_exactly_their_event(server):
    def play(label, frames):
        with Wire(server.port) as wire:
            wire.play_live(frames)
            assert wire.finish() == [label]

    labels = SWIPES * 3
    with ThreadPoolExecutor(len(labels)) as pool:
        assert len(list(pool.map(play, labels, map(swipe_frames, labels)))) == 6


def test_bare_images_are_numbered_and_timed_by_their_arrival(engine):
    clock, frames = ManualClock(), swipe_frames("swipe_right")
    with serving_in_process(engine, Settings(), clock=clock) as (_, port), Wire(port) as wire:
        for frame in frames:
            clock.now = frame.time_ms / 1000
            wire.socket.send(frame.image)
            wire.read_ack()
        assert wire.finish() == ["swipe_right"]
    [gesture] = wire.of("gesture")
    assert gesture["time_ms"] == pytest.approx(frames[gesture["seq"]].time_ms, abs=0.01)


@pytest.mark.parametrize("label", SWIPES)
def test_a_real_persons_swipe_gives_exactly_its_event(wire, label):
    wire.start(mode="lossless")
    wire.play(real_swipe_frames(label))
    assert wire.finish() == [label]


def test_waiting_sessions_share_a_batch(server):
    def play(label):
        with Wire(server.port) as wire:
            wire.start(mode="lossless")
            wire.play(swipe_frames(label))
            return wire.finish()

    def larger_than_one():
        return server.metric("gesturewire_batch_size_count") - server.metric('gesturewire_batch_size_bucket{le="1.0"}')

    before, labels = larger_than_one(), SWIPES * (min(usable_cores(), 8) + 1)
    with ThreadPoolExecutor(len(labels)) as pool:
        assert list(pool.map(play, labels)) == [[label] for label in labels]
    assert larger_than_one() > before


def test_a_lossless_session_has_every_message_of_the_contract(wire):
    ready, frames = wire.start(mode="lossless"), swipe_frames("swipe_left")
    wire.play(frames, offset_ms=5e12)
    wire.finish()

    assert (ready["type"], ready["model"], ready["fps"]) == ("ready", "hands", 15)
    assert "swipe_left" in ready["gestures"]
    assert ready["max_in_flight"] >= 1
    assert ready["limits"]["max_frame_bytes"] == 8 * 2**20
    assert sorted(ack["seq"] for ack in wire.of("ack")) == list(range(len(frames)))

    [gesture] = wire.of("gesture")
    deciding_ack = next(ack for ack in wire.of("ack") if ack["seq"] == gesture["seq"])
    assert wire.received.index(gesture) < wire.received.index(deciding_ack)
    assert gesture["time_ms"] == 5e12 + frames[gesture["seq"]].time_ms
    # In the clip the hand starts to move at 1.2 s and leaves the picture at about 1.7 s.
    assert 1100 < gesture["start_ms"] - 5e12 < 1500 < gesture["time_ms"] - 5e12 + 100 < 2100
    assert datetime.fromisoformat(gesture["server_time"]).tzinfo == UTC
    delay = gesture["delay"]
    assert delay["onset_ms"] == gesture["time_ms"] - gesture["start_ms"]
    assert delay["server_ms"] == pytest.approx(delay["queue_ms"] + delay["decode_ms"] + delay["inference_ms"], abs=0.1)

    summary = wire.received[-1]
    assert (summary["type"], summary["gestures"]) == ("summary", 1)
    assert summary["frames"] == {"processed": 46, "skipped": 45, "dropped": 0, "rejected": 0}
    assert summary["server_ms"]["p50"] <= summary["server_ms"]["p95"]


def test_a_live_flood_is_dropped_and_every_frame_is_acked_once(wire):
    image = swipe_frames("swipe_left")[0].image
    for index in range(300):
        wire.frame(image, index * 1000 / 15)
    wire.finish()
    statuses = {ack["seq"]: ack["status"] for ack in wire.of("ack")}
    assert len(wire.of("ack")) == len(statuses) == 300
    assert set(statuses.values()) == {"processed", "dropped"}
    assert statuses[299] == "processed"


@pytest.mark.parametrize(
    ("options", "change"),
    [
        ({"mirrored": True}, ImageOps.mirror),
        ({"rotation": 90}, lambda image: image.transpose(Image.Transpose.ROTATE_90)),
        ({"rotation": 180}, lambda image: image.transpose(Image.Transpose.ROTATE_180)),
        ({"rotation": 270, "mirrored": True}, lambda image: ImageOps.mirror(image).rotate(-90, expand=True)),
    ],
)
def test_directions_are_the_performers_own(wire, options, change):
    wire.start(mode="lossless", **options)
    wire.play([replace(frame, image=repainted(frame.image, change)) for frame in swipe_frames("swipe_left")])
    assert wire.finish() == ["swipe_left"]


def test_the_size_may_change_in_mid_stroke(wire):
    frames = swipe_frames("swipe_left")
    smaller = [replace(frame, image=repainted(frame.image, lambda image: image.reduce(2))) for frame in frames[43:]]
    wire.start(mode="lossless")
    wire.play(frames[:43] + smaller)
    assert wire.finish() == ["swipe_left"]


def test_gestures_restricts_what_is_reported(wire):
    assert wire.start(mode="lossless", gestures=["swipe_right"], threshold=0.5)["gestures"] == ["swipe_right"]
    wire.play(swipe_frames("swipe_left"))
    wire.play(swipe_frames("swipe_right"), offset_ms=10_000)
    assert wire.finish() == ["swipe_right"]


def test_a_gesture_can_have_its_own_threshold(wire):
    wire.start(mode="lossless", thresholds={"swipe_left": 1})
    wire.play(swipe_frames("swipe_left"))
    wire.play(swipe_frames("swipe_right"), offset_ms=10_000)
    assert wire.finish() == ["swipe_right"]


def test_reset_leaves_nothing_of_what_came_before(wire):
    frames = swipe_frames("swipe_left")
    wire.start(mode="lossless", scores=True)
    wire.frame(frames[0].image, -1)
    wire.play(frames[1:44])
    wire.say("reset")
    wire.frame(frames[0].image, frames[44].time_ms)
    wire.finish()
    first, *_, last = (ack for ack in wire.of("ack") if ack["status"] == "processed")
    assert (last["scores"], last["landmarks"]) == (first["scores"], first["landmarks"])


@pytest.mark.parametrize("mirrored", [False, True])
def test_scores_adds_probabilities_and_landmarks_in_the_clients_own_view(wire, mirrored):
    wire.start(scores=True, mirrored=mirrored)
    wire.frame(swipe_frames("swipe_left")[30].image, 0)
    ack = wire.read()
    assert sum(ack["scores"].values()) == pytest.approx(1, abs=0.01)
    assert len(ack["landmarks"]) == 21
    assert all(0.2 < x < 0.55 and 0.25 < y < 0.75 for x, y in ack["landmarks"])
