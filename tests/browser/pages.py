"""What the tests do to the demo and the slide deck, and read from them."""

import json

import pytest
from playwright.sync_api import expect

from support import swipe_frames

TOKEN = "a+b/c&d%="
"""It has each character that a link can garble."""

DECK, KIOSK = "examples/slides.html", "examples/kiosk.html"
BOTH_PAGES = pytest.mark.parametrize("path", ["", DECK], ids=["demo", "deck"])

# With `is_mobile` the page can be laid out wider than the screen, as on a phone. A narrow window does not do that.
PHONE = {"viewport": {"width": 390, "height": 664}, "is_mobile": True, "has_touch": True, "device_scale_factor": 2}

_RECORD_STARTS = """
    window.starts = [];
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) {
        if (typeof data === "string") starts.push(data);
        send.call(this, data);
    };
"""


def swipes(*labels):
    """Footage of these swipes, with a rest before and after each."""
    clips = [[frame.image for frame in swipe_frames(label)] for label in labels]
    return [image for clip in clips for image in clip[:1] * 20 + clip + clip[-1:] * 20]


def record_starts(page):
    page.add_init_script(_RECORD_STARTS)


def starts(page):
    """The `start` messages sent since the page was loaded. It needs `record_starts`."""
    return [json.loads(message) for message in page.evaluate("starts")]


def start_camera(page):
    page.get_by_role("button", name="Start camera").click()
    return page


def stop(page):
    page.get_by_role("button", name="Stop").click()


def expect_live(page):
    expect(page.locator("#state")).to_have_text("Live")


def enter_token(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def events(page):
    return page.locator("#events li strong")
