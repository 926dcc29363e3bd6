"""The slide deck's wake option, and the footer that it shares with the kiosk."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from gesturewire.sample.clips import GESTURES, film
from gesturewire_client.sources import encode_jpeg

from .pages import DECK, KIOSK, TOKEN, enter_token, record_starts, start_camera, starts
from .scripted import FilmedServer, ScriptedServer


def without_frames(page):
    """The session opens and stays idle, and no message expires."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.add_init_script("HTMLVideoElement.prototype.requestVideoFrameCallback = () => {}")


def test_the_deck_can_wait_to_be_woken(open_page, server, wire):
    *rise, (_, start), (_, end), _ = GESTURES["swipe_left"]
    images = [encode_jpeg(rgb[..., ::-1].copy()) for rgb in film([*rise, (2.2, start), (2.9, end), (3.2, end)])]
    camera = FilmedServer(open_page, f"{server.link}{DECK}?wake", wire)
    page = camera.started()
    expect(page.locator("#attention")).to_have_text("Asleep")
    camera.play(images[:64])
    expect(page.locator("#attention")).to_have_text("Listening")
    camera.play(images[64:])
    expect(page.locator("#position")).to_have_text("2 / 4")


def test_space_advances_the_deck_after_wake_is_ticked_or_unticked(open_page, server):
    script = ScriptedServer(open_page, server.link + DECK)
    page = script.started()
    wake = page.get_by_label("Wake with a palm")
    page.get_by_text("Wake with a palm").click()
    assert script.accept()["wake"] == "stop"
    page.keyboard.press("Space")
    expect(page.locator("#position")).to_have_text("2 / 4")
    expect(wake).to_be_checked()

    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    assert "wake" not in script.accept()
    page.keyboard.press("Space")
    expect(page.locator("#position")).to_have_text("3 / 4")
    expect(wake).not_to_be_checked()
    expect(page.locator("#attention")).to_be_empty()


@pytest.mark.parametrize("path", [DECK, KIOSK], ids=["deck", "kiosk"])
def test_a_typed_token_is_answered_and_survives_a_reload(open_page, other_server, path):
    page = start_camera(open_page(f"{other_server.url}/{path}#token=wrong", before=without_frames))
    message = page.locator("#message")
    expect(message).to_contain_text("Enter the one that the server was started with")
    enter_token(page, "also wrong")
    expect(message).to_contain_text("That token was refused")
    expect(page.get_by_label("Token")).to_be_focused()
    enter_token(page, TOKEN)
    expect(message).to_have_text("The token was accepted.")
    expect(page.get_by_label("Token")).to_be_hidden()
    expect(page.locator("#start")).to_have_text("Stop")

    record_starts(page)
    page.reload()
    assert "token" not in page.url
    start_camera(page).wait_for_function("starts.length")
    assert starts(page)[0]["token"] == TOKEN


def test_a_token_corrected_in_the_address_bar_is_tried(open_page, other_server):
    page = start_camera(open_page(f"{other_server.url}/{DECK}#token=wrong", before=without_frames))
    expect(page.locator("#message")).to_contain_text("token is missing or wrong")
    page.goto(f"{other_server.url}/{DECK}#token={quote(TOKEN)}")
    expect(page.locator("#message")).to_have_text("The token was accepted.")
