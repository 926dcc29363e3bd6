"""The demo's controls show the settings that are in force."""

from operator import methodcaller
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from support import repainted, swipe_frames

from .pages import TOKEN, enter_token, events, expect_live, record_starts, start_camera, starts, stop, swipes
from .relay import relay_to


def count_gestures(page):
    """The page's `fired` counts the gestures that the server sends."""
    page.add_init_script("""
        window.fired = 0;
        WebSocket = class extends WebSocket {
            constructor(url) {
                super(url);
                this.addEventListener("message", ({ data }) => (fired += JSON.parse(data).type === "gesture"));
            }
        };
    """)


def default_labels(model):
    return [gesture["label"] for gesture in model["gestures"] if gesture["default"] is not False]


def expect_controls_in_force(page, server, sensitivity, turned_off):
    """Checks what the controls show, and that the last `start` message says the same."""
    model = server.get("/v1/models/default", headers={"Authorization": f"Bearer {TOKEN}"}).json()
    labels = default_labels(model)
    expect(page.locator(".card strong")).to_have_text([label.replace("_", " ").capitalize() for label in labels])
    expect_live(page)
    ticked = page.locator(".card:has(:checked)").evaluate_all("(cards) => cards.map((card) => card.dataset.label)")
    assert ticked == [label for label in labels if label not in turned_off]
    expect(page.get_by_role("slider")).to_have_value(str(sensitivity))
    expect(page.locator("#sensitivity-value")).to_have_text(f"{sensitivity:+}" if sensitivity else "Default")

    start, detector, shift = starts(page)[-1], model["detector"], 0.05 * sensitivity
    assert start["gestures"] == ticked
    assert start["threshold"] == pytest.approx(detector["threshold"] - shift)
    assert start["thresholds"] == pytest.approx({label: own - shift for label, own in detector["thresholds"].items()})


def test_settings_are_in_force_after_a_change_back_and_a_reload(open_page, server):
    page = start_camera(open_page(server.link, before=record_starts))
    expect_controls_in_force(page, server, 0, [])
    page.get_by_role("checkbox", name="Wave").uncheck()
    page.get_by_role("slider", name="Sensitivity").fill("3")
    expect_controls_in_force(page, server, 3, ["wave"])

    page.get_by_role("link", name="slide deck").click()
    page.wait_for_url("**/slides.html*")
    page.go_back()
    expect_controls_in_force(start_camera(page), server, 3, ["wave"])
    page.reload()
    expect_controls_in_force(start_camera(page), server, 3, ["wave"])


def test_settings_are_in_force_after_a_new_token(open_page, server, other_server):
    with relay_to(server) as relay:
        page = start_camera(open_page(relay.link, before=record_starts))
        page.get_by_role("checkbox", name="Wave").uncheck()
        page.get_by_role("slider").fill("-2")
        expect_live(page)
        relay.switch_to(other_server)
        expect(page.locator("#start")).to_have_text("Start camera")
        enter_token(page, TOKEN)
        expect(page.locator(".card")).to_have_count(11)
        expect_controls_in_force(page, other_server, -2, ["wave"])


@pytest.mark.parametrize("turned_off", ["wave", "circle_clockwise"], ids=["old start refused", "old start accepted"])
def test_the_page_follows_a_server_that_comes_back_with_another_model(open_page, server, other_server, turned_off):
    with relay_to(server) as relay:
        page = start_camera(open_page(f"{relay.link}#token={quote(TOKEN)}", before=record_starts))
        page.locator(f"[data-label={turned_off}] input").uncheck()
        expect_live(page)
        relay.switch_to(other_server)
        expect_controls_in_force(page, other_server, 0, [turned_off])
        expect(page.get_by_role("alert")).to_be_hidden()


def test_with_every_gesture_turned_off_none_is_listed(open_page, server):
    page = open_page(server.link, before=count_gestures, footage=swipes("swipe_left"))
    expect(page.locator(".card")).to_have_count(12)
    page.get_by_role("checkbox").evaluate_all("(boxes) => boxes.forEach((box) => box.click())")
    start_camera(page).wait_for_function("() => fired")
    expect(events(page)).to_have_count(0)


def test_the_page_works_where_storage_is_blocked(open_page, server):
    def block(page):
        record_starts(page)
        page.add_init_script("Object.defineProperty(window, 'sessionStorage', { get() { throw new Error() } })")

    page = start_camera(open_page(server.link, before=block))
    page.get_by_role("slider").fill("1")
    expect_controls_in_force(page, server, 1, [])


def test_a_held_pose_is_listed_once_across_changes_of_settings(open_page, server):
    still = swipe_frames("swipe_left")[33].image  # The open palm sways, since one that never stirs fires nothing.
    pose = [repainted(still, methodcaller("rotate", 0, translate=(x, 0))) for x in (0, 1, 2, 3, 4, 3, 2, 1)]

    def until_the_server_fires_again(change):
        fired = page.evaluate("fired")
        change()
        page.wait_for_function("(before) => fired > before", arg=fired)

    page = start_camera(open_page(server.link, footage=pose, loop=True, before=count_gestures))
    expect(events(page)).to_have_text(["Stop"])
    until_the_server_fires_again(page.get_by_role("checkbox", name="Wave").uncheck)
    # The score of a pose fades while it is held, so a low score must not pass for a release.
    page.wait_for_function(
        "() => parseFloat(document.querySelector('[data-label=stop] .score span').style.scale) < 0.05"
    )
    until_the_server_fires_again(lambda: page.get_by_role("slider").fill("1"))
    assert events(page).all_inner_texts() == ["Stop"]

    stop(page)
    expect(events(start_camera(page))).to_have_text(["Stop", "Stop"])
