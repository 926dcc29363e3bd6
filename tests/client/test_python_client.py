"""The client library and `gesturewire stream`, against real servers."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, aclosing

import pytest

from gesturewire_client import Ack, Gesture, Start, StreamError, Summary, connect
from gesturewire_client.watching import watch
from http_camera import mjpeg_camera
from rtsp_camera import rtsp_camera
from support import ROOT, run_cli, serving, swipe_frames, swipe_path, with_cache_in
from videos import cut, remux


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def test_sending_waits_for_acks_and_messages_are_typed(server):
    async def main():
        async with connect(server.url, acks=True) as stream:
            for frame in swipe_frames("swipe_left"):
                await stream.send(frame.image, frame.time_ms)
            await stream.end()
            return [message async for message in stream]

    *messages, summary = asyncio.run(main())
    assert isinstance(summary, Summary)
    assert sum(isinstance(message, Ack) for message in messages) == len(swipe_frames("swipe_left"))
    # Without flow control, most of these frames would be dropped in live mode.
    assert summary.frames["processed"] > 3 * summary.frames["dropped"]
    [gesture] = (message for message in messages if isinstance(message, Gesture))
    assert gesture.label == "swipe_left"
    assert gesture.delay.capture_to_receipt_ms > gesture.delay.server_ms


def test_a_refusal_is_raised_with_the_servers_words(server):
    async def main():
        async with connect(server.url, Start(gestures=["jazz_hands"])):
            pass

    with pytest.raises(StreamError, match="jazz_hands") as refusal:
        asyncio.run(main())
    assert not refusal.value.worth_retrying


def test_a_camera_and_a_server_that_go_away_are_both_reconnected():
    async def next_gesture(messages):
        return await asyncio.wait_for(anext(m async for m in messages if isinstance(m, Gesture)), 60)

    async def main(camera, servers):
        port = servers.enter_context(serving()).port
        async with aclosing(watch(camera, f"127.0.0.1:{port}")) as messages:
            # The camera hangs up after each showing of the clip.
            seen = [await next_gesture(messages), await next_gesture(messages)]
            await asyncio.to_thread(servers.close)
            await asyncio.to_thread(servers.enter_context, serving(port=port))
            return [*seen, await next_gesture(messages)]

    with rtsp_camera(swipe_path("swipe_left")) as camera, ExitStack() as servers:
        gestures = asyncio.run(main(camera, servers))
    assert [gesture.label for gesture in gestures] == ["swipe_left"] * 3
    assert len({gesture.id for gesture in gestures}) == 3


def test_stream_prints_a_readable_line(server):
    run = run_cli("stream", swipe_path("swipe_left"), "--url", server.url)
    [line] = run.stdout.splitlines()
    assert run.returncode == 0
    assert all(word in line for word in ("swipe_left", "began", "onset", "server", "capture to receipt"))


def test_stream_prints_json_for_a_folder_and_names_its_bad_frame(server, tmp_path):
    for index, frame in enumerate(swipe_frames("swipe_right")):
        (tmp_path / f"{index}.jpg").write_bytes(b"" if index == 3 else frame.image)
    run = run_cli("stream", tmp_path, "--fps", 30, "--json", "--url", f"ws://127.0.0.1:{server.port}/v1/stream")
    assert [json.loads(line)["label"] for line in run.stdout.splitlines()] == ["swipe_right"]
    assert "frame 3: The frame is empty" in run.stderr


def test_stream_explains_each_failure_in_one_line(server, closed_port):
    clip = swipe_path("swipe_left")
    for arguments, cause in [
        ([clip, "--url", f"ws://127.0.0.1:{closed_port}"], "Cannot reach"),
        ([clip, "--url", "ftp://127.0.0.1"], "should look like"),
        ([clip, "--url", server.url, "--rotation", 45], "rotation"),
        (["absent.mp4", "--url", server.url], "does not exist"),
        ([f"rtsp://admin:hunter2@127.0.0.1:{closed_port}/live", "--url", server.url], "Cannot read rtsp://127.0.0.1"),
        (["rtsp://admin:my", "hunter2@127.0.0.1/live"], "one colour source"),
    ]:
        run = run_cli("stream", *arguments)
        [line] = run.stderr.splitlines()
        assert run.returncode == 1
        assert cause in line
        assert "hunter2" not in line


def test_stream_prints_the_gestures_of_a_cut_off_file_and_exits_with_3(server, tmp_path):
    run = run_cli("stream", cut(remux(swipe_path("swipe_left"), tmp_path / "cut.mkv"), 0.95), "--url", server.url)
    assert "swipe_left" in run.stdout
    assert "cut.mkv is cut off after" in run.stderr
    assert run.returncode == 3


def test_a_swipe_is_seen_by_a_slow_mjpeg_camera(server):
    async def main(camera):
        async with aclosing(watch(camera, server.url)) as messages:
            return await asyncio.wait_for(anext(m async for m in messages if isinstance(m, Gesture)), 60)

    with mjpeg_camera([frame.image for frame in swipe_frames("swipe_left")[::3]], fps=10) as camera:
        assert asyncio.run(main(camera)).label == "swipe_left"


def test_the_example_acts_on_a_camera(server):
    script = ROOT / "clients/python/examples/playlist.py"
    with (
        rtsp_camera(swipe_path("swipe_right")) as camera,
        subprocess.Popen([sys.executable, script, camera, server.url], stdout=subprocess.PIPE, text=True) as example,
    ):
        deadline = threading.Timer(60, example.kill)
        deadline.start()
        lines = [example.stdout.readline() for _ in range(2)]
        deadline.cancel()
        example.kill()
    assert lines == ["Now playing: Night\n", "Now playing: Evening\n"]


def test_stream_trusts_the_generated_certificate_only_when_told_to(tmp_path):
    with serving("--lan", "--host", "127.0.0.1", "--token", "secret", env=with_cache_in(tmp_path)) as server:
        command = "stream", swipe_path("swipe_left"), "--url", server.url, "--token", "secret"
        assert "not trusted" in run_cli(*command).stderr
        assert "swipe_left" in run_cli(*command, "--ca-file", tmp_path / "gesturewire/certificate.pem").stdout
        server.process.terminate()
        printed = server.process.stdout.read()
    assert f"{server.url}/ca.crt" in printed
    assert str(tmp_path / "gesturewire/certificate.pem") in printed
