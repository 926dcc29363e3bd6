"""Clients with very large frames neither exhaust the server's memory nor starve a camera."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed

from gesturewire.bench.cameras import open_session
from gesturewire.bench.servers import our_command, running
from gesturewire.perception.image_headers import is_costly_to_decode
from gesturewire_client.protocol import FrameHeader, Start
from support import Wire, encoded, swipe_frames, wait_until

LARGEST = encoded(Image.new("RGB", (1650, 1690)), "PNG", compress_level=0)


@pytest.fixture(scope="module")
def own():
    with running(our_command("--device", "cpu", "--processes", 1, "--overload", "queue")) as server:
        yield server


@pytest.fixture
def idle(own):
    """The server, once the last test's sessions have given back their memory."""
    wait_until(lambda: own.metrics()["gesturewire_sessions"] == 0)
    return own


def test_clients_that_drop_with_large_frames_queued_leave_no_memory_behind(idle):
    async def send_and_drop(socket):
        with suppress(ConnectionClosed):
            for seq in range(4):
                await socket.send(FrameHeader(seq, 100 * seq).pack() + LARGEST)
        socket.transport.abort()

    async def crowd():
        sockets = [await open_session(idle.url, Start(mode=mode)) for mode in ["live", "lossless"] * 8]
        await asyncio.gather(*map(send_and_drop, sockets))

    before_mb = idle.usage().memory_mb
    for _ in range(2):
        asyncio.run(crowd())
        wait_until(lambda: idle.metrics()["gesturewire_sessions"] == 0)
    wait_until(lambda: idle.usage().memory_mb < before_mb + 60, timeout=30)


def test_past_the_memory_limit_large_frames_are_refused_and_ordinary_ones_are_not(idle):
    def first_answer(wire, image):
        wire.start(mode="lossless")
        wire.frame(image, 0)
        return wire.read().get("code", "ack")

    with ExitStack() as stack:
        wires = [stack.enter_context(Wire(idle.port)) for _ in range(27)]
        assert [first_answer(wire, LARGEST) for wire in wires[:25]] == ["ack"] * 24 + ["server_full"]
        assert "no memory" in wires[24].of("error")[0]["message"]
        assert first_answer(wires[25], swipe_frames("swipe_left")[0].image) == "ack"
        wires[0].finish()
        assert first_answer(wires[26], LARGEST) == "ack"


def test_a_new_connection_for_each_16_megapixel_webp_does_not_starve_a_camera(idle):
    def pester():
        """Returns how many of its frames were processed."""
        processed = 0
        while not done.is_set():
            with Wire(idle.port) as wire:
                wire.frame(webp, 0)
                wire.finish()
            processed += sum(ack["status"] == "processed" for ack in wire.of("ack"))
        return processed

    done, webp = threading.Event(), encoded(Image.radial_gradient("L").resize((4096, 4096)), "WEBP", method=0)
    with ThreadPoolExecutor(4) as pool, Wire(idle.port) as camera:
        assert camera.start()["type"] == "ready"
        pests = [pool.submit(pester) for _ in range(4)]
        try:
            camera.play_live(swipe_frames("swipe_left"))
            assert camera.finish() == ["swipe_left"]
        finally:
            done.set()
    assert sum(pest.result() for pest in pests) > 0


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("JPEG", {"progressive": True}),
        ("PNG", {}),
        ("WEBP", {"method": 0}),
        ("WEBP", {"lossless": True, "method": 0}),
        ("WEBP", {"exif": b"Exif\0\0II*\0", "method": 0}),
    ],
)
def test_the_header_tells_a_costly_frame_from_a_cheap_one(kind, options):
    sizes = (1920, 1080), (1920, 1081), (1081, 1920)
    costly = [is_costly_to_decode(encoded(Image.new("RGB", size), kind, **options)) for size in sizes]
    assert costly == [False, True, True]


def test_a_4k_cameras_jpeg_is_cheap_and_a_broken_header_is_not():
    jpeg = encoded(Image.new("RGB", (3840, 2160)))
    assert [is_costly_to_decode(data) for data in (jpeg, jpeg[:20], b"RIFF0000WEBPVP8 ")] == [False, True, True]
