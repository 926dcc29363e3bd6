"""The cursor works plain pages, and the kiosk, the deck and the demo use the controls."""

import json

from playwright.sync_api import expect

from gesturewire.sample.clips import GESTURES, film
from gesturewire_client.sources import encode_jpeg
from pinching import pinching
from support import wait_until

from .pages import DECK, KIOSK, PHONE, record_starts, start_camera, starts

PLAIN_PAGE = """async () => {
    document.body.innerHTML = `
        <button style="position: fixed; inset: 25% 42%">Press</button>
        <input type="range" value="0" style="position: fixed; left: 60%; top: 25%; width: 38%; height: 50%">`;
    window.seen = [];
    for (const type of ["click", "change"]) addEventListener(type, ({ target }) => seen.push(`${type} ${target.type}`));
    const [{ GestureWire }, { attachCursor }] = await Promise.all([import("/gesturewire.js"), import("/cursor.js")]);
    window.wire = new GestureWire();
    attachCursor(wire);
    await wire.start();
}"""


class ScriptedServer:
    """Answers `start`, and then sends only what a test gives it."""

    def __init__(self, open_page, url, **options):
        self.socket = None
        self.page = open_page(url, before=self._route, **options)

    def _route(self, page):
        page.route_web_socket("**/v1/stream", lambda socket: socket.on_message(lambda data: self._hear(socket, data)))

    def _hear(self, socket, data):
        if isinstance(data, str):
            self.socket, self.start = socket, json.loads(data)
            self.send("ready", fps=15, max_in_flight=1)

    def started(self):
        start_camera(self.page)
        while not self.socket:
            self.page.wait_for_timeout(20)
        return self.page

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, "person": 0, "time_ms": 0, **fields}))

    def point(self, phase, selector, angle=0):
        box, screen = self.page.locator(selector).first.bounding_box(), self.page.viewport_size
        x, y = (box["x"] + box["width"] / 2) / screen["width"], (box["y"] + box["height"] / 2) / screen["height"]
        self.send("pointer", phase=phase, x=x, y=y, angle=angle)


def test_footage_as_the_camera_clicks_a_plain_button_and_moves_a_plain_range_input(open_page, server):
    aside, further = -30, -65
    click = (1.5, False, 0), (0.6, True, 0), (0.5, False, 0)
    drag = (0.5, False, aside), (0.4, False, aside), (0.5, True, aside), (0.6, True, further), (0.3, True, further)
    frames = pinching(*click, *drag, (0.6, False, further), (0.6, False, 0))
    page = open_page(f"{server.url}/healthz", camera=[frame.image for frame in frames])
    page.evaluate(PLAIN_PAGE)
    page.wait_for_function("seen.includes('click submit') && seen.includes('change range')")
    assert int(page.locator("input").input_value()) > 40
    expect(page.locator(".gesturewire-cursor")).to_be_visible()
    page.evaluate("wire.stop()")
    expect(page.locator(".gesturewire-cursor")).to_have_count(0)


def test_the_kiosk_takes_an_order_on_a_phone_and_a_lost_connection_presses_nothing(open_page, server, wire):
    script = ScriptedServer(open_page, server.link + KIOSK, **PHONE)
    page = script.started()
    assert wire.start(**script.start)["type"] == "ready"
    script.send("pose", phase="start", label="stop")
    expect(page.locator("#wake")).to_contain_class("holding")
    script.send("attention", awake=True)
    script.send("gesture", label="three", delay={})
    expect(page.get_by_label("Flat white")).to_be_checked()
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [390, 664]
    for phase, selector in [("move", "#cards button"), ("down", "#cards button"), ("move", "#cup"), ("up", "#cup")]:
        script.point(phase, selector)
    for phase, angle in [("down", 0), ("move", -30), ("up", -30)]:
        script.point(phase, "#dial", angle)
    script.send("gesture", label="thumb_up", delay={})
    expect(page.locator("#done .summary")).to_have_text("Flat white, oat milk, 55 °C")
    expect(page.locator("#done")).to_be_visible()

    script.point("down", "#start")
    script.socket.close()
    expect(page.locator(".gesturewire-cursor")).to_have_count(0)
    expect(page.locator("#wake")).not_to_contain_class("holding")
    expect(page.locator("#start")).to_have_text("Stop")


def test_the_deck_can_wait_to_be_woken(open_page, server):
    *rise, (_, start), (_, end), _ = GESTURES["swipe_left"]
    camera = [encode_jpeg(rgb[..., ::-1].copy()) for rgb in film([*rise, (2.2, start), (2.9, end), (3.2, end)])]
    page = start_camera(open_page(f"{server.link}{DECK}?wake", before=record_starts, camera=camera))
    expect(page.locator("#attention")).to_have_text("Listening")
    expect(page.locator("#position")).to_have_text("2 / 4")
    page.get_by_label("Wake with a palm").uncheck()
    page.wait_for_function("starts.length === 2")
    assert [start.get("wake") for start in starts(page)] == ["stop", None]
    expect(page.locator("#attention")).to_be_empty()


def test_the_demo_draws_each_person_and_says_when_a_hand_is_too_low(open_page, server):
    script = ScriptedServer(open_page, server.link)
    page = script.started()
    page.evaluate("void (window.drawn = [], CanvasRenderingContext2D.prototype.fillText = (text) => drawn.push(text))")
    faces = [{"person": number, "box": [0.1 + 0.4 * number, 0.1, 0.2, 0.3]} for number in range(2)]
    hand = {"person": 1, "hand": "left", "landmarks": [[0.5, 0.9, 0]] * 21, "pinch": 0}
    ack = {"seq": -1, "status": "processed", "scores": {}, "landmarks": [], "faces": faces}

    def is_told():
        script.send("ack", **ack, hands=[hand | {"too_low": True}])
        return "too low" in page.locator("#hint").text_content()

    wait_until(is_told)
    script.send("ack", **ack, hands=[hand | {"too_low": False, "pose": "stop"}])
    expect(page.locator("#hint")).not_to_contain_text("too low")
    page.wait_for_function("() => drawn.at(-1) !== 'Too low'")
    assert page.evaluate("drawn")[-6:] == ["Person 0", "Person 1", "Too low", "Person 0", "Person 1", "Left · Stop"]
