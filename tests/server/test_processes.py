"""One server that runs as several worker processes."""

import json
import signal
import socket
from contextlib import ExitStack

import psutil

from support import SWIPES, Wire, run_cli, serving, swipe_frames, wait_until

TWO = "--processes", 2, "--device", "cpu"


def workers(server):
    """The processes that serve connections. There must be some, since a check of an empty list would pass."""
    children = psutil.Process(server.process.pid).children(recursive=True)
    found = [child for child in children if "multiprocessing.resource_tracker" not in " ".join(child.cmdline())]
    assert len(found) == 2
    return found


def test_they_share_the_cap_and_the_metrics_log_by_session_and_drain_together(tmp_path):
    options = *TWO, "--max-sessions", 20, "--token", "hunter2", "--log-format", "json"
    with (tmp_path / "log").open("w") as log, serving(*options, stderr=log) as server, ExitStack() as stack:
        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as garbled:
            garbled.sendall(b"?\r\n\r\n")
            assert garbled.recv(12) == b"HTTP/1.1 400"
        assert "--port" in run_cli("serve", *TWO, "--port", server.port).stderr
        wires = [stack.enter_context(Wire(server.port)) for _ in range(21)]
        answers = [wire.start(token="hunter2") for wire in wires]
        assert [answer.get("code") for answer in answers] == [None] * 20 + ["server_full"]
        assert all(len(worker.net_connections("tcp")) >= 9 for worker in workers(server)), "they fill evenly"
        for wire in wires[:20]:
            wire.frame(swipe_frames("swipe_left")[0].image, 0)
            wire.read()
        text = server.get("/metrics?token=hunter2", headers={"Authorization": "Bearer hunter2"}).text
        assert {'gesturewire_frames_total{status="processed"} 20.0', "gesturewire_sessions 20.0"} < {*text.splitlines()}
        server.process.send_signal(signal.SIGTERM)
        assert [wire.read_until_closed() for wire in wires[:20]] == [1012] * 20
        assert server.process.wait(30) == 0
    lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    ended = {line["session"]: line["processed"] for line in lines if line["message"] == "Session ended"}
    assert ended == {answer["session"]: 1 for answer in answers[:20]}
    assert any("Invalid HTTP" in line["message"] for line in lines), "uvicorn logs through our handler"
    assert "hunter2" not in (tmp_path / "log").read_text()


def test_with_a_gpu_only_the_parent_loads_torch_and_each_worker_gets_its_own_gestures():
    def has_torch(process):
        return any("libtorch" in mapped.path for mapped in process.memory_maps())

    with serving("--processes", 2, "--device", "torch-cpu") as server, ExitStack() as stack:
        wires = {label: stack.enter_context(Wire(server.port)) for label in SWIPES}
        for label, wire in wires.items():
            wire.start(mode="lossless")
            for frame in swipe_frames(label)[20:64:2]:
                wire.frame(frame.image, frame.time_ms)
        for label, wire in wires.items():
            wire.finish()
            assert [gesture["label"] for gesture in wire.of("gesture")] == [label]
        assert [*map(has_torch, [psutil.Process(server.process.pid), *workers(server)])] == [True, False, False]
        server.process.terminate()
        assert server.process.wait(30) == 0


def test_when_one_dies_the_server_stops():
    with serving(*TWO) as server:
        first, second = workers(server)
        first.kill()
        assert server.process.wait(30) == 1
        assert not second.is_running()


def test_they_do_not_outlive_their_parent():
    with serving(*TWO) as server:
        orphans = workers(server)
        server.process.kill()
        wait_until(lambda: not any(child.is_running() and child.status() != "zombie" for child in orphans))


def test_a_mistake_is_reported_once():
    [line] = run_cli("serve", *TWO, "--port", 0, "--model", "absent").stderr.splitlines()
    assert "No model 'absent'" in line


def test_a_mistake_that_only_the_workers_meet_is_reported_once():
    failed = run_cli("serve", *TWO, "--port", 0, "--model", "hands", "--model", "default")
    [line] = failed.stderr.splitlines()
    assert failed.returncode and "same name" in line


def test_only_the_parent_holds_the_port():
    with serving(*TWO) as server:
        connections = [connection for worker in workers(server) for connection in worker.net_connections("tcp")]
        assert psutil.CONN_LISTEN not in [connection.status for connection in connections]
