"""Both shipped clients behind nginx, while replicas are stopped."""

import json
import signal
import subprocess
import threading
from itertools import pairwise

import pytest

from replicas import behind_nginx
from rtsp_camera import rtsp_camera
from support import GESTUREWIRE, Wire, swipe_path, wait_until

from .pages import swipes
from .test_library import START


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_streams_spread_and_clients_carry_on_without_repeating_an_event(open_page, tmp_path, ending):
    def sessions():
        return [replica.metric("gesturewire_sessions") for replica in replicas]

    with behind_nginx(tmp_path, 2) as (url, replicas), rtsp_camera(swipe_path("swipe_left")) as camera:
        port = int(url.rpartition(":")[2])
        with Wire(port) as first, Wire(port) as second:
            first.start(), second.start()
            assert sessions() == [1, 1]
        wait_until(lambda: sessions() == [0, 0])

        page = open_page(f"{url}/healthz", footage=swipes("swipe_left"), loop=True)
        page.evaluate(START, {})
        page.wait_for_function("seen.gesture.length")
        doomed = replicas[sessions().index(1)]
        # With two sockets on the other replica, the next client is sent to the same one as the page.
        with Wire(port) as first, Wire(port) as second, Wire(port) as third:
            ballast = [(wire, wire.start(), sessions()) for wire in (first, second, third)]
            before = [1 * (replica is doomed) for replica in replicas]
            for wire, _, after in ballast:
                if after[replicas.index(doomed)] > before[replicas.index(doomed)]:
                    wire.finish()
                before = after
            wait_until(lambda: doomed.metric("gesturewire_sessions") == 1)
            command = [*GESTUREWIRE, "stream", camera, "--url", url, "--json"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as client:
                (deadline := threading.Timer(90, client.kill)).start()
                gestures = [json.loads(client.stdout.readline())]
                assert doomed.metric("gesturewire_sessions") == 2
                doomed.process.send_signal(ending)
                while session_of(gestures[-1]) == session_of(gestures[0]):
                    gestures.append(json.loads(client.stdout.readline()))
                deadline.cancel()
                client.kill()
        page.wait_for_function("seen.ready.length > 1 && seen.gesture.at(-1).id.startsWith(seen.ready.at(-1).session)")
        in_page = page.evaluate("seen.gesture")

    for seen in (gestures, in_page):
        assert {gesture["label"] for gesture in seen} == {"swipe_left"}
        assert len({gesture["id"] for gesture in seen}) == len(seen)
    times = sorted(gesture["time_ms"] for gesture in in_page)
    assert all(later - earlier > 1000 for earlier, later in pairwise(times)), "one for each showing"


def session_of(gesture):
    return gesture["id"].partition("-")[0]
