"""A real uvicorn, in this process so that its waits can be made short."""

import socket
import threading
from contextlib import suppress

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from gesturewire.server import batcher
from gesturewire.server.runner import DrainingServer, listen
from gesturewire.server.service import Service
from gesturewire.server.settings import Settings
from support import Wire, swipe_frames, wait_until


@pytest.fixture
def impatient(model):
    service = Service([model], Settings(first_message_timeout_s=1, idle_timeout_s=2, send_timeout_s=0.3))
    server = DrainingServer(service, None, None)
    with listen("127.0.0.1", 0) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        wait_until(lambda: service.warm)
        yield service, listener.getsockname()[1]
        server.should_exit = True
        thread.join(30)


@pytest.mark.parametrize("starts", [False, True])
def test_a_silent_client_is_told_and_let_go(impatient, starts):
    with Wire(impatient[1]) as wire:
        if starts:
            wire.start()
        assert wire.read()["code"] == "idle"
        assert wire.read_until_closed() == 1008


def test_a_client_that_never_reads_loses_its_session(impatient, caplog):
    service, port = impatient
    caplog.set_level("INFO")
    deaf = socket.create_connection(("127.0.0.1", port))
    deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    with connect(f"ws://127.0.0.1:{port}/v1/stream", sock=deaf, max_queue=1, close_timeout=0) as client:
        with suppress(ConnectionClosed):
            for _ in range(5000):
                client.send(b"")
        wait_until(lambda: "ended" in caplog.text)
    assert 0 < service.metrics.registry.get_sample_value("gesturewire_frames_total", {"status": "rejected"}) < 5000


def test_stuck_inference_fails_the_health_check_and_a_fault_closes_with_1011(impatient, monkeypatch):
    def hang_then_fail(batch):
        release.wait(30)
        raise ZeroDivisionError

    service, port = impatient
    release, health = threading.Event(), f"http://127.0.0.1:{port}/healthz"
    monkeypatch.setattr(batcher, "_STUCK_S", 0)
    monkeypatch.setattr(service.find("hands"), "step", hang_then_fail)
    with Wire(port) as wire:
        wire.frame(swipe_frames("swipe_left")[0].image, 0)
        wait_until(lambda: httpx.get(health).status_code == 503)
        release.set()
        assert wire.read_until_closed() == 1011
    assert wire.of("error")[0]["code"] == "internal"
    assert httpx.get(health).status_code == 200
