"""Short forms of benchmarks/unattended.py, against a real server. They assert counts, and never timings."""

import asyncio
import json
import resource
from contextlib import ExitStack, suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from websockets.exceptions import ConnectionClosed

from gesturewire.bench.cameras import churn, frame_message
from gesturewire.bench.servers import our_command, running
from support import Wire, encoded, swipe_frames, wait_until


@pytest.fixture(scope="module")
def own():
    with running(
        our_command("--device", "cpu", "--processes", 1, "--max-sessions", 40, "--overload", "queue")
    ) as server:
        yield server


@pytest.fixture(scope="module")
def images():
    return [frame.image for frame in swipe_frames("swipe_left")[::2]]


def test_under_overload_every_frame_gets_one_ack_and_memory_levels_off(own, images):
    def overload():
        with ExitStack() as stack:
            wires = [stack.enter_context(Wire(own.port)) for _ in range(10)]
            for wire in wires:
                for seq in range(100):
                    wire.socket.send(frame_message(images, seq))
            for wire in wires:
                wire.finish()
                assert sorted(ack["seq"] for ack in wire.of("ack")) == list(range(100))
        assert any(ack["status"] == "dropped" for wire in wires for ack in wire.of("ack"))
        return own.usage().memory_mb

    assert overload() + 40 > overload()


def test_sessions_that_end_or_are_cut_off_leave_nothing_behind(own, images):
    def after(sessions):
        asyncio.run(churn(own.url, images, sessions))
        wait_until(lambda: own.metrics()["gesturewire_sessions"] == 0)
        return own.usage()

    before, later = after(50), after(200)
    wait_until(lambda: own.usage().files <= before.files)
    assert later.threads <= before.threads
    assert later.memory_mb < before.memory_mb + 15


def test_silent_sockets_are_bounded_and_shut_nobody_out(own):
    with ExitStack() as stack:
        silent = [stack.enter_context(Wire(own.port)) for _ in range(45)]
        assert [wire.read()["code"] for wire in silent[:5]] == ["server_full"] * 5
        assert stack.enter_context(Wire(own.port)).start()["type"] == "ready"


def test_100_megapixels_are_refused_under_a_memory_cap(own):
    huge = [encoded(Image.new(mode, (10_000, 10_000)), kind) for mode, kind in (("1", "PNG"), ("L", "JPEG"))]
    with Wire(own.port) as wire:
        wire.start(mode="lossless")
        with open(f"/proc/{own.pid}/status") as status:  # noqa: PTH123
            data_kb = next(int(line.split()[1]) for line in status if line.startswith("VmData"))
        usual = resource.prlimit(own.pid, resource.RLIMIT_DATA, (1024 * data_kb + 60_000_000, resource.RLIM_INFINITY))
        for number, image in enumerate(huge):
            wire.frame(image, 100 * number)
        wire.finish()
        resource.prlimit(own.pid, resource.RLIMIT_DATA, usual)
    assert [error["code"] for error in wire.of("error")] == ["too_many_pixels"] * 2


VALUES = st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=3)
FIELDS = st.sampled_from(
    ["model", "mode", "rotation", "gestures", "threshold", "thresholds", "smoothing_ms", "token", "x"]
)
CONTROLS = st.builds(
    lambda kind, fields: json.dumps({"type": kind} | fields),
    st.sampled_from(["start", "reset", "reset", "other"]),
    st.dictionaries(FIELDS, VALUES, max_size=2),
)
FRAMES = st.tuples(
    st.sampled_from([b"GW\x01\x00", b"GW\x01", b"GW", b""]), st.binary(min_size=12, max_size=12), st.booleans()
)


@settings(suppress_health_check=[HealthCheck.too_slow])
@given(messages=st.lists(CONTROLS | st.text() | FRAMES, max_size=6))
def test_any_messages_get_sound_answers(own, messages):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    image, texts = encoded(Image.effect_noise((32, 32), 50)), []
    with Wire(own.port) as wire, suppress(ConnectionClosed):
        with suppress(ConnectionClosed):
            for message in messages:
                wire.socket.send(message if isinstance(message, str) else message[0] + message[1] + image * message[2])
            wire.say("end")
        while True:
            texts.append(wire.socket.recv(timeout=60))
    answers = [json.loads(text, parse_constant=refuse) for text in texts]
    if answers[-1]["type"] == "summary":
        assert sum(answer["type"] == "ack" for answer in answers) == sum(isinstance(m, tuple) for m in messages)
        assert all(answer["server_ms"] >= 0 for answer in answers if answer["type"] == "ack")
    else:
        assert [answer.get("code") for answer in answers][-1] == "bad_start"
