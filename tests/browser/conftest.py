"""Chromium, with a real clip as its camera."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from support import require, swipe_frames

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def chromium():
    require(shutil.which("chromium"), "chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium


@pytest.fixture
def open_page(chromium, tmp_path):
    """`camera` is the JPEG frames that it shows at 30 fps, in a loop. None is no camera."""

    def open_(url, camera="swipe_left", allowed=True, before=None, flags=(), **options):
        flags = [*QUIET, *flags, "--use-fake-ui-for-media-stream" + ("" if allowed else "=deny")]
        frames = [frame.image for frame in swipe_frames(camera)] if isinstance(camera, str) else camera
        if frames:
            (tmp_path / "camera.mjpeg").write_bytes(b"".join(frames))
            flags.append(f"--use-file-for-fake-video-capture={tmp_path / 'camera.mjpeg'}")
        flags.append("--use-fake-device-for-media-stream" + ("" if frames else "=device-count=0"))
        browser = stack.enter_context(chromium.launch(executable_path=shutil.which("chromium"), args=flags))
        page = browser.new_page(ignore_https_errors=True, **options)
        page.on("pageerror", lambda error: crashes.append(error))
        if before:
            before(page)
        page.goto(url)
        return page

    crashes = []
    with ExitStack() as stack:
        yield open_
    assert not crashes
