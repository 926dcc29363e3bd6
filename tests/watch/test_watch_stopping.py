"""`gesturewire watch` when its output is not read, and when it is told to stop."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from itertools import cycle

import httpx

from http_camera import mjpeg_camera
from receivers import Subscriber, WebhookReceiver, free_port, full_pipe, mosquitto
from support import GESTUREWIRE, swipe_frames, wait_until

PATIENCE_S = 200
# This is the command with deadlines that a busy machine cannot miss.
UNHURRIED = f"""
from gesturewire import cli, shutdown
from gesturewire.watch import outbox
outbox.DEADLINE_S = shutdown._GRACE_S = {PATIENCE_S}
cli.main()
"""


@contextmanager
def watching_swipes(folder, outputs, *arguments, command=GESTUREWIRE, **streams):
    """Run the command on a camera that shows one swipe after another."""
    with mjpeg_camera(cycle(frame.image for frame in swipe_frames("swipe_left")[::2]), 15) as url:
        settings = {"cameras": {"lounge": {"source": url, "wake": None}}} | outputs
        (folder / "cameras.yaml").write_text(json.dumps(settings))
        line = [*command, "watch", folder / "cameras.yaml", "--device", "cpu", "--tracking", "full", *arguments]
        with subprocess.Popen(line, **streams) as process:
            try:
                yield process
            finally:
                process.kill()


def test_a_full_pipe_stops_neither_the_other_outputs_nor_health_nor_sigterm(tmp_path):
    port = free_port()
    with (
        full_pipe() as pipe,
        WebhookReceiver() as receiver,
        watching_swipes(tmp_path, {"webhooks": [receiver.url]}, "--port", str(port), stdout=pipe, stderr=pipe) as watch,
    ):
        wait_until(lambda: receiver.events, PATIENCE_S)
        assert httpx.get(f"http://127.0.0.1:{port}/healthz", timeout=PATIENCE_S).status_code == 200
        watch.terminate()
        assert watch.wait(PATIENCE_S) == 128 + signal.SIGTERM


def test_sigterm_delivers_the_waiting_events_and_names_those_that_it_could_not(tmp_path):
    """Both webhooks are frozen until after the signal. Then one thaws, and the other goes away."""
    log, out, thawing = tmp_path / "log", tmp_path / "out", WebhookReceiver()
    with ExitStack() as stack:
        frozen = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        stack.enter_context(mosquitto(tmp_path, port := free_port()))
        subscriber = stack.enter_context(Subscriber(port))
        outputs = {
            "mqtt": {"host": "127.0.0.1", "port": port},
            "webhooks": [thawing.url, f"http://127.0.0.1:{frozen.getsockname()[1]}"],
        }
        streams = {"stdout": stack.enter_context(out.open("w")), "stderr": stack.enter_context(log.open("w"))}
        watch = stack.enter_context(
            watching_swipes(tmp_path, outputs, command=[sys.executable, "-c", UNHURRIED], **streams)
        )
        wait_until(out.read_text, PATIENCE_S)
        watch.terminate()
        wait_until(lambda: "Stopping" in log.read_text())
        watch.terminate()
        stack.enter_context(thawing)
        frozen.close()
        assert watch.wait(PATIENCE_S) == 128 + signal.SIGTERM
        wait_until(lambda: subscriber.on("gesturewire/lounge/available")[-2:] == ["online", "offline"])

    printed = [json.loads(line) for line in out.read_text().splitlines()]
    assert thawing.events == printed
    assert [json.loads(text) for text in subscriber.on("gesturewire/lounge/gesture")] == printed
    assert log.read_text().count('Dropped a gesture camera="lounge" part="webhook 2"') == len(printed)
    assert "Traceback" not in log.read_text()
