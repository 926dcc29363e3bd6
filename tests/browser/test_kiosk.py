"""The kiosk keeps an order for one visitor, who may use a hand, a finger, a mouse or a keyboard."""

import pytest
from playwright.sync_api import expect

from gesturewire.sample.clips import GESTURES, LOWERED_HAND, paint, wrist_places
from gesturewire_client.sources import encode_jpeg
from support import empty_room

from .pages import KIOSK, PHONE
from .scripted import FilmedServer, ScriptedServer

HERE, ELSEWHERE = [0.2, 0.2, 0.2, 0.3], [0.7, 0.2, 0.2, 0.3]
OAT_MILK = "#cards button"


class Kiosk(ScriptedServer):
    def wake(self, person=0, box=HERE):
        self.frame(faces=[{"person": person, "box": box}])
        self.send("attention", awake=True, person=person)

    def gesture(self, label, person=0):
        self.send("gesture", label=label, person=person, delay={})

    def palm(self, phase, person=0):
        self.send("pose", phase=phase, label="stop", person=person)

    def pinch(self, selector, person=0):
        for phase in ("move", "down", "up"):
            self.point(phase, selector, person=person)


def expect_order(page, step, summary=""):
    expect(page.locator("main")).to_have_attribute("data-step", step)
    expect(page.locator("#confirm .summary")).to_have_text(summary)


@pytest.fixture
def kiosk(open_page, server):
    """A phone-sized kiosk at which person 0 has chosen an Americano."""
    kiosk = Kiosk(open_page, server.link + KIOSK, **PHONE)
    kiosk.started()
    kiosk.wake()
    kiosk.gesture("two")
    expect_order(kiosk.page, "adjusting", "Americano, 65 °C")
    return kiosk


def test_a_hand_orders_on_a_phone_and_then_orders_again(kiosk):
    page = kiosk.page
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [390, 664]
    for phase, selector in [("move", OAT_MILK), ("down", OAT_MILK), ("move", "#cup"), ("up", "#cup")]:
        kiosk.point(phase, selector)
    for phase, angle in [("down", 0), ("move", -30), ("up", -30)]:
        kiosk.point(phase, "#dial", angle)
    kiosk.send("pose", phase="start", label="thumb_up")
    expect(page.locator("#place")).to_contain_class("holding")
    kiosk.gesture("thumb_up")
    kiosk.send("pose", phase="end", label="thumb_up")
    expect(page.locator("#done .summary")).to_have_text("Americano, oat milk, 55 °C")
    expect(page.locator("#done")).to_be_visible()

    kiosk.wait(5)
    expect_order(page, "asleep")
    kiosk.palm("start")
    expect(page.locator("#wake")).to_contain_class("holding")
    kiosk.frame(500)
    expect_order(page, "asleep")
    kiosk.frame(500)
    kiosk.gesture("four")
    expect_order(page, "adjusting", "Mocha, 65 °C")


def test_an_order_is_one_visitors_and_leaves_with_them(kiosk):
    page = kiosk.page
    kiosk.wake(person=1, box=ELSEWHERE)
    kiosk.pinch(OAT_MILK, person=1)
    kiosk.send("pose", phase="start", label="thumb_up", person=1)
    kiosk.gesture("thumb_up", person=1)
    expect(page.locator(".holding, .gesturewire-cursor")).to_have_count(0)
    expect_order(page, "adjusting", "Americano, 65 °C")

    kiosk.send("attention", awake=False)
    kiosk.gesture("thumb_up", person=1)
    expect_order(page, "asleep")
    kiosk.palm("start", person=1)
    kiosk.wait(1)
    kiosk.gesture("one")
    kiosk.gesture("thumb_up", person=1)
    expect_order(page, "choosing")


def test_with_a_real_server_the_next_visitor_gets_an_order_of_their_own(open_page, server, wire):
    def filmed(places):
        return [encode_jpeg(paint(place, nose=400 + 150j)[..., ::-1].copy()) for place in places]

    arriving, waking = filmed([LOWERED_HAND]) * 15, filmed(wrist_places(GESTURES["stop"]))
    nobody = [empty_room(arriving[0])]
    camera = FilmedServer(open_page, server.link + KIOSK, wire)
    page = camera.started()
    camera.play(waking)
    expect_order(page, "choosing")
    page.get_by_text("Mocha").click()
    camera.play(arriving * 4)
    expect_order(page, "adjusting", "Mocha, 65 °C")
    camera.play(nobody * 50)
    expect_order(page, "asleep")
    camera.play(nobody * 30 + arriving)
    expect_order(page, "asleep")
    camera.play(waking)
    expect_order(page, "choosing")
    first, second = (attention["person"] for attention in wire.of("attention") if attention["awake"])
    assert first != second


def test_a_hand_on_its_way_to_a_card_does_not_change_the_drink(kiosk):
    kiosk.point("move", "#cup")
    kiosk.send("pose", phase="start", label="three")
    kiosk.gesture("three")
    expect(kiosk.page.locator(".holding")).to_have_count(0)
    expect_order(kiosk.page, "adjusting", "Americano, 65 °C")
    kiosk.pinch("[data-hold=four]")
    expect_order(kiosk.page, "adjusting", "Mocha, 65 °C")


def test_a_pinch_neither_orders_nor_stops_the_camera(kiosk):
    kiosk.pinch("#place")
    kiosk.pinch("#start")
    expect_order(kiosk.page, "adjusting", "Americano, 65 °C")
    expect(kiosk.page.locator("#start")).to_have_text("Stop")
    expect(kiosk.page.locator("#start")).not_to_be_focused()
    kiosk.page.locator("#start").tap()
    expect(kiosk.page.locator("#start")).to_have_text("Start camera")


def test_a_tap_adds_a_card_and_a_cancelled_drag_does_not(kiosk):
    page = kiosk.page
    page.get_by_role("button", name="Vanilla").tap()
    page.get_by_role("button", name="Cinnamon").click()
    kiosk.pinch(OAT_MILK)
    expect_order(page, "adjusting", "Americano, oat milk, vanilla, cinnamon, 65 °C")
    page.get_by_role("button", name="Oat milk").tap()
    kiosk.point("down", OAT_MILK)
    kiosk.point("move", "#cup")
    expect(page.locator("#cup")).to_contain_class("receiving")
    kiosk.point("up", "#cup", cancelled=True)
    expect(page.locator(".dragged, .receiving")).to_have_count(0)
    expect_order(page, "adjusting", "Americano, vanilla, cinnamon, 65 °C")


@pytest.mark.parametrize(("ending", "summary"), [("touchEnd", "Americano, vanilla"), ("touchCancel", "Americano")])
def test_a_fingers_drag_counts_unless_it_is_cancelled(kiosk, ending, summary):
    page = kiosk.page
    screen = page.context.new_cdp_session(page)
    for kind, target in [("touchStart", page.get_by_text("Vanilla")), ("touchMove", page.locator("#cup"))]:
        box = target.bounding_box()
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [middle]})
    expect(page.locator("#cup")).to_contain_class("receiving")
    screen.send("Input.dispatchTouchEvent", {"type": ending, "touchPoints": []})
    expect(page.locator(".dragged")).to_have_count(0)
    expect_order(page, "adjusting", f"{summary}, 65 °C")


def test_a_visitor_who_is_deciding_is_warned_and_can_carry_on(kiosk, wire):
    page, warning = kiosk.page, kiosk.page.get_by_role("alertdialog")
    assert wire.start(**kiosk.start)["type"] == "ready"
    assert kiosk.start["awake_ms"] >= 600_000
    kiosk.wait(19)
    expect(warning).to_be_hidden()
    kiosk.wait(6)
    expect(warning).to_contain_text("cleared in 1")
    kiosk.palm("start", person=1)
    expect(warning).to_be_visible()
    kiosk.palm("start")
    kiosk.wait(16)
    expect(warning).to_be_hidden()
    expect_order(page, "adjusting", "Americano, 65 °C")


def test_a_kiosk_that_is_woken_by_touch_warns_and_then_sleeps(open_page, server):
    page = ScriptedServer(open_page, server.link + KIOSK, **PHONE).page
    page.get_by_label("Start an order").tap()
    page.clock.run_for(41_000)
    expect_order(page, "asleep")

    page.get_by_label("Start an order").tap()
    page.get_by_text("Mocha").tap()
    page.clock.run_for(39_000)
    page.get_by_role("button", name="Keep my order").tap()
    page.clock.run_for(39_000)
    expect(page.get_by_role("alertdialog")).to_be_visible()
    expect_order(page, "adjusting", "Mocha, 65 °C")
    page.clock.run_for(2000)
    expect(page.get_by_role("alertdialog")).to_be_hidden()
    expect_order(page, "asleep")


def test_a_passing_hand_cannot_place_an_order_that_was_made_by_touch(kiosk):
    page = kiosk.page
    page.get_by_role("button", name="Start over").tap()
    page.get_by_label("Start an order").tap()
    page.get_by_text("Mocha").tap()
    kiosk.wake(person=1)
    kiosk.gesture("thumb_up", person=1)
    kiosk.send("attention", awake=False, person=1)
    expect_order(page, "adjusting", "Mocha, 65 °C")
    page.get_by_label("Place the order").tap()
    expect_order(page, "done", "Mocha, 65 °C")


def stall(kiosk):
    """The server starts afresh after a gap between frames, and the socket stays open."""
    kiosk.send("attention", awake=False, time_ms=kiosk.time_ms + 2000)


@pytest.mark.parametrize("interrupt", [Kiosk.reconnect, stall])
def test_an_interruption_keeps_the_order_for_whoever_stands_in_its_visitors_place(kiosk, interrupt):
    page = kiosk.page
    kiosk.point("down", OAT_MILK)
    kiosk.point("move", "#cup")
    interrupt(kiosk)
    expect(page.get_by_role("alertdialog")).to_contain_text("Hold up your palm")
    kiosk.wake(person=0, box=ELSEWHERE)
    kiosk.gesture("thumb_up")
    expect_order(page, "adjusting", "Americano, 65 °C")
    kiosk.wait(3, faces=[{"person": 1, "box": HERE}])
    kiosk.wake(person=1)
    expect(page.get_by_role("alertdialog")).to_be_hidden()
    kiosk.gesture("thumb_up", person=1)
    expect_order(page, "done", "Americano, 65 °C")


def test_an_order_ends_if_its_visitor_left_during_an_interruption(kiosk):
    kiosk.reconnect()
    kiosk.wait(4, faces=[{"person": 0, "box": ELSEWHERE}])
    expect_order(kiosk.page, "asleep")


def test_a_keyboard_alone_orders_twice(open_page, server):
    page = ScriptedServer(open_page, server.link + KIOSK).page
    page.keyboard.press("Tab")
    for choice, drink in [("Space", "Espresso"), ("ArrowRight", "Americano")]:
        for key in ("Enter", choice, "Tab", "Space", "Tab", "Tab", "Tab", "ArrowUp", "Tab"):
            page.keyboard.press(key)
        page.clock.run_for(30_000)
        page.keyboard.press("Escape")
        expect(page.get_by_label("Place the order")).to_be_focused()
        page.keyboard.press("Enter")
        expect_order(page, "done", f"{drink}, oat milk, 66 °C")
        page.clock.run_for(5000)
