"""Chromium, with a real clip as its camera."""

import base64
import json
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support import ROOT, require, serving, swipe_frames

from .pages import TOKEN

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]
PATIENCE_MS = 60_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def chromium():
    require(shutil.which("chromium"), "chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium


def launch(chromium, folder, camera="swipe_left", allowed=True, flags=()):
    """`camera` is the JPEG frames that it shows at 30 fps, in a loop. None is no camera."""
    flags = [*QUIET, *flags, "--use-fake-ui-for-media-stream" + ("" if allowed else "=deny")]
    frames = [frame.image for frame in swipe_frames(camera)] if isinstance(camera, str) else camera
    if frames:
        (folder / "camera.mjpeg").write_bytes(b"".join(frames))
        flags.append(f"--use-file-for-fake-video-capture={folder / 'camera.mjpeg'}")
    flags.append("--use-fake-device-for-media-stream" + ("" if frames else "=device-count=0"))
    return chromium.launch(executable_path=shutil.which("chromium"), args=flags)


def lockstep_camera(footage, loop):
    """A script that plays these JPEG frames, of 30 a second, at the server's pace. The client takes every other one."""
    images = [base64.b64encode(image).decode() for image in footage[::2]]
    script = Path(__file__).with_name("footage.js").read_text()
    return f"{script}\nplayFootage({json.dumps(images)}, {json.dumps(loop)});"


@pytest.fixture(scope="package")
def shared_browser(chromium, tmp_path_factory):
    with launch(chromium, tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def open_page(chromium, shared_browser, tmp_path):
    """Opens a page in a fresh context. It gets a browser of its own only if it passes one of `launch`'s options.

    Chromium's own camera runs in real time, so load can cost it a gesture. `footage` replaces it with one that waits.
    """

    def open_(url, before=None, footage=None, loop=False, **options):
        own = {name: options.pop(name) for name in ("camera", "allowed", "flags") if name in options}
        browser = stack.enter_context(launch(chromium, tmp_path, **own)) if own else shared_browser
        context = stack.enter_context(browser.new_context(**{"ignore_https_errors": True, **options}))
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda crash: crashes.append(crash.error))
        page = context.new_page()
        if footage:
            page.add_init_script(lockstep_camera(footage, loop))
        if before:
            before(page)
        page.goto(url)
        return page

    crashes = []
    with ExitStack() as stack:
        yield open_
    assert not crashes


@pytest.fixture(scope="package")
def other_server(tmp_path_factory):
    """A server that needs TOKEN, and whose model has another threshold and lacks `circle_clockwise`."""
    folder = tmp_path_factory.mktemp("model") / "other"
    shutil.copytree(ROOT / "service/gesturewire/models/hands/shipped", folder)
    spec = json.loads((folder / "model.json").read_text())
    spec["gestures"] = [gesture for gesture in spec["gestures"] if gesture["label"] != "circle_clockwise"]
    spec["detector"]["threshold"] = 0.5
    (folder / "model.json").write_text(json.dumps(spec))
    with serving("--token", TOKEN, "--model", folder) as server:
        yield server
