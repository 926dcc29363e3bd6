"""Network cameras and files behind URLs, served on loopback."""

import asyncio
import base64
import io
import socket
import traceback
from contextlib import closing
from functools import partial
from itertools import islice, pairwise

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.ciphers.modes import CBC
from PIL import Image

from gesturewire_client.live import LiveFeed
from gesturewire_client.redaction import redact_url
from gesturewire_client.sources import SourceError, open_source, read_frames
from http_camera import http_server, mjpeg_camera, serve_file, serving_bytes
from rtsp_camera import rtsp_camera
from support import encoded
from videos import FAST_START, FRAGMENTED, STEADY_MS, cut, write_clip

JPEG = encoded(Image.fromarray(np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)))
SECRET = "hunter2"


@pytest.mark.parametrize("multipart", [True, False])
def test_an_mjpeg_camera_is_timed_by_arrival(multipart):
    with mjpeg_camera([JPEG] * 25, fps=1000, multipart=multipart) as url, open_source(url + "/video") as source:
        assert [picture.timestamp_s for picture in source.pictures] == [None] * 25  # FFmpeg would invent them.


def test_a_live_stream_with_timestamps_keeps_them(tmp_path):
    with serving_bytes(write_clip(tmp_path / "live.ts").read_bytes(), with_length=False) as url:
        assert [frame.time_ms for frame in read_frames(url)] == pytest.approx(STEADY_MS)


def test_time_runs_on_when_a_source_is_opened_again():
    async def main(opener):
        async with LiveFeed(opener) as feed:
            return [(await feed.next()).time_ms for _ in range(4)]

    with serving_bytes(JPEG) as url:
        times = asyncio.run(main(partial(open_source, url + "/snapshot.jpg")))
    assert all(later - earlier > 50 for earlier, later in pairwise(times))


@pytest.mark.parametrize(
    ("path", "suffix", "writing", "with_length", "live"),
    [
        ("/stream.mp4?src=cam", "mp4", {"options": FRAGMENTED, "piped": True}, False, True),
        ("/stream.ts", "ts", {}, False, True),
        ("/stream.webm", "webm", {"piped": True}, False, True),
        ("/stream.avi", "avi", {"piped": True}, False, True),
        ("/clip.ts", "ts", {}, True, False),
        ("/talk.MP4?key=1", "mp4", {"options": FAST_START}, True, False),
        ("/download?id=7", "mkv", {}, True, False),
        ("/unsized.mp4", "mp4", {"options": FAST_START}, False, False),
        ("/unsized.mkv", "mkv", {}, False, False),
        ("/unsized.avi", "avi", {}, False, False),
    ],
)
def test_the_answer_and_not_the_name_tells_a_live_stream_from_a_file(
    tmp_path, path, suffix, writing, with_length, live
):
    reports = []
    with serving_bytes(write_clip(tmp_path / f"clip.{suffix}", **writing).read_bytes(), with_length) as url:
        source = open_source(url + path, on_damage=reports.append)
        assert (source.live, len(list(source.frames)), reports) == (live, len(STEADY_MS), [])


@pytest.mark.parametrize(("share", "cut_off"), [(1, False), (0.5, True)])
def test_a_download_that_ends_by_hanging_up_is_reported_only_if_it_is_short(tmp_path, share, cut_off, caplog):
    data = cut(write_clip(tmp_path / "clip.mkv"), share).read_bytes()
    with http_server(lambda _: (200, {}, [data])) as url:
        assert len(list(read_frames(url))) >= 50 * share
    assert ("is cut off" in caplog.text) == cut_off


@pytest.mark.parametrize(("ending", "live"), [("", True), ("#EXT-X-ENDLIST\n", False)])
def test_an_hls_playlist_is_live_until_it_has_an_end(tmp_path, ending, live):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n0.ts\n{ending}".encode()
    files = {"/index.m3u8": playlist, "/0.ts": write_clip(tmp_path / "0.ts", range(0, 6000, 40)).read_bytes()}
    with http_server(lambda request: serve_file(request, files[request.path])) as url:
        source = open_source(url + "/index.m3u8")
        with closing(source.frames) as frames:
            assert (source.live, next(frames).time_ms) == (live, 0)


def test_an_mp4_whose_index_is_at_its_end_is_read_in_ranges(tmp_path):
    path, ranges = write_clip(tmp_path / "clip.mp4", range(0, 40_000, 40), audio_s=40), []

    def respond(request):
        ranges.append(request.headers["Range"])
        return serve_file(request, path.read_bytes())

    with http_server(respond) as url:
        assert list(read_frames(url + "/clip.mp4")) == list(read_frames(path))
    assert 1 < len(ranges) < 100


@pytest.mark.parametrize("kind", ["plain", "encrypted", "byte ranges"])
def test_hls_is_followed_through_redirects_and_behind_a_login(tmp_path, kind):
    segment, key = write_clip(tmp_path / "0.ts").read_bytes(), bytes(range(16))
    tags = ""
    if kind == "encrypted":
        padding = 16 - len(segment) % 16
        segment = Cipher(AES(key), CBC(bytes(16))).encryptor().update(segment + bytes([padding]) * padding)
        tags = '#EXT-X-KEY:METHOD=AES-128,URI="key"\n'
    elif kind == "byte ranges":
        segment, tags = bytes(500) + segment + segment, f"#EXT-X-BYTERANGE:{len(segment)}@500\n"
    moved = {"/camera": "/a/master", "/a/low.m3u8": "/b/low.m3u8"}
    files = {
        "/a/master": b"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1000\nlow.m3u8\n",
        "/b/low.m3u8": f"#EXTM3U\r\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{tags}0.ts\r\n#EXT-X-ENDLIST\n".encode(),
        "/b/0.ts": segment,
        "/b/key": key,
    }

    def respond(request):
        if request.headers["Authorization"] != "Basic " + base64.b64encode(b"me:p@ss").decode():
            return 401, {"WWW-Authenticate": 'Basic realm="camera"'}, []
        if request.path in moved:
            return 302, {"Location": moved[request.path], "Set-Cookie": "seen=1; Path=/"}, []
        assert request.headers["Cookie"] == "seen=1"
        status, headers, body = serve_file(request, files[request.path])
        return status, headers | {"Content-Type": "application/vnd.apple.mpegurl"}, body

    with http_server(respond) as url:
        frames = list(read_frames(url.replace("//", "//me:p%40ss@") + "/camera"))
    assert [frame.time_ms for frame in frames] == pytest.approx(STEADY_MS)


def test_a_local_name_that_is_not_found_is_explained(monkeypatch):
    def not_found(*_):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", not_found)
    with pytest.raises(SourceError, match="does not resolve in a container"):
        open_source("http://camera.local:81/video")


def test_a_file_url_is_not_live(tmp_path):
    assert not open_source(write_clip(tmp_path / "clip.ts").as_uri()).live


@pytest.mark.parametrize(("udp_only", "expected"), [(False, ["tcp"]), (True, ["tcp", "udp"])])
def test_rtsp_uses_tcp_unless_the_camera_has_only_udp(tmp_path, udp_only, expected):
    asked = []
    with rtsp_camera(write_clip(tmp_path / "clip.mp4"), udp_only, asked) as url:
        source = open_source(url)
        with closing(source.frames) as frames:
            sizes = {Image.open(io.BytesIO(frame.image)).size for frame in islice(frames, 5)}
    assert (source.live, sizes, asked) == (True, {(640, 480)}, expected)


def everything_shown(address):
    """Return the error for an address, with its traceback and the errors behind it."""
    with pytest.raises(SourceError) as caught:
        list(read_frames(address))
    error = caught.value
    return "".join([*traceback.format_exception(error), repr(error), repr(error.__context__), str(error.__context__)])


@pytest.mark.parametrize(
    "pattern",
    [
        "rtsp://{secret}:{secret}@{host}/live",
        "rtsp://{host}/user=admin&password={secret}&channel=1",
        "http://{host}?password={secret}",
        "http://{host}/{secret}/video#{secret}",
        "http://{host}/video?password=a@{secret}",
        "http://admin:{secret}/{secret}@{host}/live",
        "https://admin:{secret}@{host}/{secret}",
        "rtsps://admin:{secret}@{host}/{secret}",
        "rtsps://admin:{secret}/x@{host}/live",
        "rtsp://admin:p@{secret}@{host}/live",
        "rstp://admin:{secret}@{host}/live",
        "rtsp:/admin:{secret}@{host}",
        "rtsp:/{host}/{secret}",
        "rtsp//{host}/{secret}",
        "rtsp:\\\\admin:{secret}@{host}",
        "://admin:{secret}@{host}",
        "//127.0.0.1/{secret}",
        "admin:{secret}@{host}",
        "127.0.0.1/{secret}",
        "/clips/rtsp:/{host}/{secret}",
        " rtsp://admin:{secret}@{host}",
        "rtsp:/{host}/" + "{secret}" * 50,
    ],
    ids=lambda pattern: pattern[:50],
)
def test_no_error_or_log_shows_an_address_s_secrets(pattern, capfd, caplog):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        shown = everything_shown(pattern.format(secret=SECRET, host=f"127.0.0.1:{closed.getsockname()[1]}"))
    assert SECRET not in shown + "".join(capfd.readouterr()) + caplog.text


@pytest.mark.parametrize(("status", "body"), [(401, b""), (404, b""), (200, b"<html>Log in</html>")])
def test_a_refusal_names_only_the_scheme_host_and_port(status, body, capfd, caplog):
    with http_server(lambda _: (status, {}, [body])) as url:
        shown = everything_shown(f"{url}/{SECRET}?key={SECRET}")
    assert f"Cannot read {url} as video" in shown
    assert SECRET not in shown + "".join(capfd.readouterr()) + caplog.text


def test_a_cut_off_file_behind_a_url_is_reported_without_its_secrets(tmp_path, caplog):
    with serving_bytes(cut(write_clip(tmp_path / "clip.mkv"), 0.5).read_bytes()) as url:
        assert list(read_frames(f"{url}/{SECRET}.mkv"))
    assert f"{url} is cut off" in caplog.text
    assert SECRET not in caplog.text


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:secret@camera.local:554/live?key=1", "rtsp://camera.local:554"),
        ("http://[::1]:8080/secret", "http://[::1]:8080"),
        ("rtsp://admin:123/456@camera.local/live", "the address"),
        ("rtsp://admin:se#cret@camera.local", "the address"),
        ("rtsp://admin:secret", "the address"),
        ("rtsp://camera.local&password=secret", "the address"),
        ("rtsp://[secret", "the address"),
    ],
)
def test_a_url_is_shown_only_as_far_as_it_is_unambiguous(url, shown):
    assert redact_url(url) == shown
