"""`POST /v1/teach` and `start.taught`, against a real server."""

import base64
import json

import httpx
import pytest

from gesturewire.engine.stream import GestureStream
from gesturewire.events.detector import Event
from gesturewire.server.settings import Settings
from gesturewire_client.sources import read_frames
from gesturewire_client.taught import MAX_GESTURES
from support import ROOT, Wire, data_path, serving_in_process, swipe_frames, swipe_path
from taught_hands import played, strokes

VEE = json.loads((ROOT / "tests/released/taught-1/vee.json").read_text())
NAME = '<b>"sorry"</b> ✓'


@pytest.fixture(scope="module")
def port(engine):
    with serving_in_process(engine, Settings()) as (_, port):
        yield port


def post(port, **options):
    return httpx.post(f"http://127.0.0.1:{port}/v1/teach", timeout=300, **options)


def as_take(engine, frames):
    results = played(engine, frames, hands=True)
    described = [
        {"time_ms": r.time_ms, "hands": [h.model_dump() for h in r.hands], "faces": [f.model_dump() for f in r.faces]}
        for r in results
    ]
    return {"frames": described, "aspect": results[0].aspect}


def test_acks_teach_a_gesture_and_name_the_empty_take(engine, port):
    takes = [as_take(engine, frames) for frames in strokes("zed")] + [{"frames": [], "aspect": 1}]
    answer = post(port, json={"gestures": [{"label": "zed", "takes": takes}], "taught": [VEE]}).json()
    assert [take["status"] for take in answer["report"][0]["takes"]] == [*3 * ["recognised"], "no_hand"]
    assert [gesture["label"] for gesture in answer["taught"]] == ["zed"]


def test_videos_teach_a_gesture_for_one_session_only(port):
    clip = data_path("clips/sign_sorry.mkv")
    take = {"video": base64.b64encode(clip.read_bytes()).decode()}
    answer = post(port, json={"gestures": [{"label": NAME, "takes": [take, take | {"mirrored": True}]}]}).json()
    with Wire(port) as wire:
        assert NAME in wire.start(mode="lossless", taught=answer["taught"])["gestures"], answer["report"]
        wire.play(read_frames(clip))
        assert wire.finish() == [NAME]
    with Wire(port) as wire:
        assert NAME not in wire.start()["gestures"]
    metrics = httpx.get(f"http://127.0.0.1:{port}/metrics").text
    assert 'label="taught"' in metrics
    assert "sorry" not in metrics


def test_a_gesture_that_is_still_being_matched_at_the_end_is_sent_for_a_stream_and_an_upload(port, monkeypatch):
    monkeypatch.setattr(GestureStream, "flush", lambda _: [Event("zed", 0.9, 0, 0)])
    with Wire(port) as wire:
        wire.start(mode="lossless")
        wire.play(swipe_frames("swipe_left")[:1])
        assert wire.finish() == ["zed"]
    found = httpx.post(
        f"http://127.0.0.1:{port}/v1/recognize", content=swipe_path("swipe_left").read_bytes(), timeout=60
    )
    assert [gesture["label"] for gesture in found.json()["gestures"]] == ["swipe_left", "zed"]


def test_the_most_and_largest_gestures_fit_in_a_start(port):
    largest = VEE | {"templates": 5 * [61 * [42 * [-9999]]]}
    with Wire(port) as wire:
        ready = wire.start(taught=[largest | {"label": f"g{number}"} for number in range(MAX_GESTURES)])
    assert f"g{MAX_GESTURES - 1}" in ready["gestures"]


@pytest.mark.parametrize(
    ("taught", "cause"),
    [
        ([VEE | {"label": f"g{number}"} for number in range(MAX_GESTURES + 1)], "at most 32"),
        ([VEE | {"label": "x" * 2**22}], "limited to"),
        ([VEE, VEE], "two gestures"),
        ([VEE | {"label": "wave"}], "own labels"),
        ([VEE | {"templates": [[["x"] * 42]]}], "taught.0.templates"),
        (["vee.json"], "taught.0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_gesture_ends_its_session_with_the_cause(port, taught, cause):
    with Wire(port) as wire:
        error = wire.start(taught=taught)
    assert (error["code"], error["fatal"]) == ("bad_start", True)
    assert cause in error["message"]


def lesson(label="new", **take):
    return json.dumps({"gestures": [{"label": label, "takes": [take]}]})


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("", 400, "empty"),
        ("{", 400, "Invalid JSON"),
        ("[" + "0," * 2**20 + "0]", 413, "values"),
        (lesson(), 400, "either"),
        (lesson("stop", frames=[], aspect=1), 400, "taken"),
        (lesson(frames=[{"time_ms": 1}] * 2, aspect=1), 400, "must increase"),
        (lesson(frames=[{"time_ms": ms} for ms in range(400)], aspect=1), 400, "at most 320"),
        (lesson(video="bm8gdmlkZW8="), 415, "Take 1 of 'new'"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_request_is_refused_with_the_cause(port, body, status, cause):
    response = post(port, content=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_only_an_allowed_page_can_teach_and_it_can_read_the_answer(port):
    body = lesson(frames=[], aspect=1)
    assert post(port, content=body, headers={"Origin": "https://example.com"}).status_code == 403
    allowed = post(port, content=body, headers={"Origin": "http://localhost:8080"})
    assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (200, "*")
