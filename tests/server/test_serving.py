"""The HTTP endpoints, access, and the server's start and end."""

import os
import signal
import ssl
import sys
from urllib.parse import quote

import psutil
import pytest
from jsonschema import Draft202012Validator

from gesturewire.perception.tracker_weights import ensure_tracker_weights
from support import Wire, run_cli, serving, swipe_frames, wait_until, with_cache_in

NO_INDEX = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "PIP_CONFIG_FILE": os.devnull}


def test_models_are_described(server):
    listing = server.get("/v1/models").json()
    [model] = listing["models"]
    assert listing["default"] == model["name"] == model["architecture"] == "hands"
    assert (model["fps"], model["device"], model["modalities"], model["licence"]) == (
        15,
        "cpu",
        ["colour"],
        "Apache-2.0",
    )
    assert [gesture["default"] for gesture in model["gestures"]] == [True] * 12 + [False] * 8
    assert all(gesture["description"] for gesture in model["gestures"])
    assert {"window_frames", "parameters", "detector", "accuracy"} <= set(model)
    assert server.get("/v1/models/hands").json() == model
    assert server.get("/v1/models/absent").status_code == 404


@pytest.mark.skipif(sys.platform != "linux", reason="the libraries are read from /proc")
def test_a_cpu_server_loads_neither_torch_nor_openvinos_model_converter(server):
    family = [parent := psutil.Process(server.process.pid), *parent.children()]
    libraries = " ".join(mapped.path for process in family for mapped in process.memory_maps())
    assert "libopenvino" in libraries
    assert "libtorch" not in libraries
    assert "py_tensorflow_frontend" not in libraries


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/docs", "/openapi.json", "/metrics"])
def test_endpoints_answer(server, path):
    assert server.get(path).status_code == 200


@pytest.mark.parametrize(
    ("origin", "answer"),
    [
        ("http://localhost:5173", "ready"),
        ("http://[::1]", "ready"),
        ("https://example.com", "error"),
        ("null", "error"),
    ],
)
def test_without_a_token_only_local_pages_connect(server, origin, answer):
    with Wire(server.port, origin=origin) as wire:
        assert (wire.start() if answer == "ready" else wire.read())["type"] == answer


@pytest.fixture(scope="module")
def guarded():
    with serving(env=os.environ | {"GESTUREWIRE_TOKEN": "sésame", "GESTUREWIRE_MAX_SESSIONS": "1"}) as running:
        yield running


def test_a_token_guards_all_but_health(guarded):
    assert [guarded.get(path).status_code for path in ("/healthz", "/v1/models", "/metrics")] == [200, 401, 401]
    for options in ({}, {"token": "wrong"}):
        with Wire(guarded.port) as wire:
            assert wire.start(**options)["code"] == "bad_token"
            assert wire.read_until_closed() == 1008


def test_a_full_server_says_so_and_silent_sockets_take_no_place(guarded):
    with Wire(guarded.port), Wire(guarded.port) as first, Wire(guarded.port) as second:
        assert first.start(token="sésame")["type"] == "ready"
        assert second.start(token="sésame")["code"] == "server_full"
        assert second.read_until_closed() == 1013
        first.finish()


def test_the_token_can_come_in_a_header(guarded):
    header = {"Authorization": f"Bearer {quote('sésame')}"}
    wait_until(lambda: "gesturewire_sessions 0" in guarded.get("/metrics", headers=header).text)
    with Wire(guarded.port, additional_headers=header) as wire:
        assert guarded.get("/v1/models", headers=header).status_code == 200
        assert wire.start()["type"] == "ready"


def test_a_client_that_vanishes_leaves_no_session(server):
    with Wire(server.port) as wire:
        wire.start(mode="lossless")
        wire.play(swipe_frames("swipe_left"))
        wire.socket.close_socket()
    wait_until(lambda: server.metric("gesturewire_sessions") == 0)


def test_a_server_with_a_folder_of_weights_needs_no_network_and_sigterm_answers_its_accepted_frames(tmp_path):
    offline = NO_INDEX | {"XDG_CACHE_HOME": str(tmp_path), "HOME": str(tmp_path)}
    with serving("--weights-dir", ensure_tracker_weights(), env=offline) as server, Wire(server.port) as wire:
        assert server.get("/healthz").status_code == 200
        wire.start(mode="lossless")
        wire.play(swipe_frames("swipe_left")[:9])
        wire.read()
        server.process.send_signal(signal.SIGTERM)
        assert wire.read_until_closed() == 1012
    assert len(wire.of("draining")) == 1
    assert sorted(ack["seq"] for ack in wire.of("ack")) == list(range(9))
    assert not list(tmp_path.iterdir()), "nothing may be written, a telemetry id included"


def test_no_network_on_first_run_gives_one_line(tmp_path):
    run = run_cli("serve", "--port", 0, env=NO_INDEX | {"XDG_CACHE_HOME": str(tmp_path), "HOME": str(tmp_path)})
    [line] = (run.stdout + run.stderr).splitlines()
    assert run.returncode == 1
    assert "gesturewire weights DIR" in line
    assert "--weights-dir" in line


def test_a_port_in_use_gives_one_line(server):
    [line] = run_cli("serve", "--port", server.port).stderr.splitlines()
    assert "--port" in line


def test_real_messages_satisfy_the_published_schema(server, wire):
    validator = Draft202012Validator(server.get("/v1/schema").json())
    wire.start(mode="lossless", scores=True)
    wire.frame(b"", 0)
    wire.play(swipe_frames("swipe_left"))
    wire.finish()
    assert {message["type"] for message in wire.received} == {"ready", "error", "ack", "gesture", "summary"}
    for message in [*wire.received, {"type": "start", "rotation": 90}, {"type": "end"}]:
        validator.validate(message)
    assert not any(map(validator.is_valid, [{}, {"type": "ack"}, {"type": "start", "rotation": 45}]))


def test_the_generated_certificate_is_kept_its_ca_is_offered_and_a_users_own_is_served(tmp_path):
    certificate, key = tmp_path / "gesturewire/certificate.pem", tmp_path / "gesturewire/key.pem"
    presented, offered = [], []
    for options in (["--lan"], ["--lan"], ["--tls-cert", certificate, "--tls-key", key]):
        with serving(*options, "--host", "127.0.0.1", env=with_cache_in(tmp_path)) as server:
            presented.append(ssl.get_server_certificate(("127.0.0.1", server.port)))
            offered.append(server.get("/ca.crt"))
    assert len(set(presented)) == 1
    assert certificate.read_text().startswith(presented[0])
    assert [answer.status_code for answer in offered] == [200, 200, 404]
    assert offered[0].content == (tmp_path / "gesturewire/ca.crt").read_bytes()
    assert offered[0].headers["content-type"] == "application/x-x509-ca-cert"
    assert key.stat().st_mode & 0o077 == 0
    assert "--tls-key" in run_cli("serve", "--tls-cert", certificate).stderr
