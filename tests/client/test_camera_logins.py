"""Where a camera's password goes: logins, certificates, redirects and proxies."""

import asyncio
import hashlib
import logging
import re
import socket
import socketserver
import threading
from contextlib import closing, contextmanager
from urllib.request import parse_http_list, parse_keqv_list

import pytest
from PIL import Image

from certificates import self_signed
from gesturewire_client import connect
from gesturewire_client.sources import SourceError, read_frames
from http_camera import http_server, serve_file
from rtsp_camera import rtsp_camera
from support import encoded, run_cli, swipe_path
from videos import write_clip

JPEG = encoded(Image.new("RGB", (64, 48)))
PASSWORD = "hunter2"
BASIC = "Basic bWU6aHVudGVyMg=="


def with_login(url, password=PASSWORD):
    return url.replace("://", f"://me:{password}@")


def first_image(url, **options):
    with closing(read_frames(url, **options)) as frames:
        return next(frames).image


def is_signed(authorization, path):
    scheme, _, rest = authorization.partition(" ")
    if scheme != "Digest":
        return authorization == BASIC
    fields = parse_keqv_list(parse_http_list(rest))

    def digest(*parts):
        return hashlib.new(fields["algorithm"].replace("-", ""), ":".join(parts).encode()).hexdigest()

    account, request = digest("me", "camera", PASSWORD), digest("GET", path)
    return fields["response"] == digest(account, "n", fields["nc"], fields["cnonce"], "auth", request)


@contextmanager
def camera(offers=("Basic",), tls=None):
    """Yield the URL of a camera that needs a login, and a list of each request's `Authorization`."""
    seen = []
    challenges = [
        'Basic realm="camera"'
        if offer == "Basic"
        else f'Digest realm="camera", nonce="n", qop="auth", algorithm={offer}'
        for offer in offers
    ]

    def respond(request):
        seen.append(request.headers.get("Authorization", ""))
        if not is_signed(seen[-1], request.path):
            return 401, {"WWW-Authenticate": challenges}, []
        return 200, {"Content-Type": "multipart/x-mixed-replace; boundary=b"}, [b"--b\r\n\r\n" + JPEG]

    with http_server(respond, tls=tls) as url:
        yield url + "/video?channel=1", seen


def redirecting(location):
    return http_server(lambda _: (302, {"Location": location}, []))


@pytest.fixture
def own(tmp_path):
    """A camera's own certificate, which names the address that the camera had in the factory."""
    return self_signed(tmp_path / "own.pem", "192.0.2.1")


@pytest.fixture(params=["https", "rtsps"])
def secure_camera(request, tmp_path):
    """Makes a camera with this certificate, and gives its URL and a list that grows when it is asked for anything."""

    @contextmanager
    def rtsps(tls):
        with rtsp_camera(
            write_clip(tmp_path / "clip.mp4", range(0, 1200, 40)), transports=(seen := []), tls=tls
        ) as url:
            yield url, seen

    return lambda certificate: camera(tls=certificate.tls) if request.param == "https" else rtsps(certificate.tls)


@pytest.mark.parametrize(
    "offers", [["MD5"], ["SHA-256"], ["MD5", "SHA-256"], ["SHA-512-256", "SHA-256"], ["Basic", "SHA-256"]], ids=" ".join
)
def test_a_digest_login_works_and_never_shows_the_password(offers, caplog):
    caplog.set_level(logging.DEBUG)
    with camera(offers) as (url, seen):
        assert first_image(with_login(url)) == JPEG
        with pytest.raises(SourceError, match="check the user and the password"):
            first_image(with_login(url, "wrong"))
    assert [authorization[:6] for authorization in seen] == ["", "Digest"] * 2
    assert "channel=1" not in caplog.text


def test_a_refused_rtsp_login_advises_md5():
    class Refusing(socketserver.StreamRequestHandler):
        def handle(self):
            challenge = b'WWW-Authenticate: Digest realm="camera", nonce="n", algorithm="SHA-256"'
            for count in (line for line in self.rfile if line.startswith(b"CSeq")):
                self.wfile.write(b"RTSP/1.0 401 Unauthorized\r\n%b%b\r\n\r\n" % (count, challenge))

    with socketserver.TCPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(SourceError, match="digest to MD5"):
            first_image(with_login(f"rtsp://127.0.0.1:{server.server_address[1]}/live"))


def test_an_unknown_certificate_gets_no_request_and_the_advice_works(secure_camera, own):
    with secure_camera(own) as (url, seen):
        with pytest.raises(SourceError, match=r"not trusted.*`trust`.*`any`") as refusal:
            first_image(with_login(url))
        assert seen == []
        advised = re.search(r"`(sha256:\w+)`", str(refusal.value))[1]
        assert advised == own.fingerprint
        as_a_browser_shows_it = bytes.fromhex(advised.removeprefix("sha256:")).hex(":").upper()
        for trust in (advised, as_a_browser_shows_it, "any"):
            assert first_image(with_login(url), trust=trust).startswith(b"\xff\xd8")


def test_another_certificate_or_another_name_is_refused(secure_camera, own, tmp_path):
    right = self_signed(tmp_path / "right.pem", "127.0.0.1")
    with secure_camera(own) as (url, seen):
        for trust, words in [(right.fingerprint, "not the one"), (right.path, "not trusted"), (own.path, "mismatch")]:
            with pytest.raises(SourceError, match=words):
                first_image(with_login(url), trust=trust)
        assert seen == []
    with secure_camera(right) as (url, _):
        assert first_image(with_login(url), trust=right.path)


@pytest.mark.parametrize("trust", ["sha256:abc", "none", __file__])
def test_a_wrong_trust_is_explained(trust):
    with camera() as (url, seen), pytest.raises(SourceError, match=r"trust: .*fingerprint"):
        first_image(url, trust=trust)
    assert seen == []


def test_a_redirect_to_https_is_verified_and_keeps_the_login(own):
    with camera(tls=own.tls) as (url, seen), redirecting(url) as front:
        with pytest.raises(SourceError, match=own.fingerprint):
            first_image(with_login(front))
        assert seen == []
        assert first_image(with_login(front), trust=own.fingerprint) == JPEG


def test_a_redirect_to_another_origin_gets_no_password():
    with camera() as (url, seen), redirecting(url) as front, pytest.raises(SourceError, match="401"):
        first_image(with_login(front))
    assert seen == [""]


def test_a_playlist_s_segments_are_verified(own, tmp_path, capfd):
    segment = write_clip(tmp_path / "0.ts").read_bytes()
    with http_server(lambda request: serve_file(request, segment), tls=own.tls) as files:
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n" + f"#EXTINF:3,\n{files}/0.ts\n" * 2 + "#EXT-X-ENDLIST\n"
        with http_server(lambda request: serve_file(request, playlist.encode())) as url:
            with pytest.raises(SourceError, match=own.fingerprint):
                first_image(url + "/index.m3u8")
            assert first_image(url + "/index.m3u8", trust=own.fingerprint)
    assert capfd.readouterr().err == ""


def test_stream_takes_trust(own, server):
    clip = swipe_path("swipe_left").read_bytes()
    with http_server(lambda request: serve_file(request, clip), tls=own.tls) as url:
        [line] = run_cli("stream", url, "--url", server.url).stderr.splitlines()
        assert "--trust" in line
        assert "swipe_left" in run_cli("stream", url, "--url", server.url, "--trust", own.fingerprint).stdout


@pytest.fixture
def proxy(monkeypatch):
    """Sets every proxy variable to a listener, and fails the test if anything connects to that."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{listener.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        yield
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_no_camera_is_reached_through_a_proxy(secure_camera, own, proxy):
    with camera() as (plain, _), secure_camera(own) as (secure, _):
        assert first_image(with_login(plain))
        assert first_image(with_login(secure), trust="any")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_server_on_loopback_is_reached_past_a_proxy(server, proxy, host):
    async def main():
        async with connect(f"ws://{host}:{server.port}") as stream:
            return stream.ready.model

    assert asyncio.run(main()).startswith("hands")
