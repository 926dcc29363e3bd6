"""Tokens in links and typed into the demo and the slide deck."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from support import serving

from .pages import TOKEN, enter_token, expect_live, start_camera


def expect_a_session(page):
    with page.expect_websocket() as opened:
        start_camera(page)
    # Only a session that was accepted gets acks, so the first of these two tells how it went.
    answer = opened.value.wait_for_event("framereceived", lambda data: '"ack"' in data or '"error"' in data)
    assert '"ack"' in answer


@pytest.mark.parametrize("written", [quote(TOKEN), TOKEN], ids=["printed", "by hand"])
def test_a_token_in_a_link_works_and_goes_on_to_the_deck(open_page, other_server, written):
    page = open_page(f"{other_server.url}/#token={written}")
    expect(page.locator(".card")).to_have_count(11)
    expect_a_session(open_page(page.locator("#slides").evaluate("(link) => link.href")))


def test_a_typed_token_is_answered_replaces_a_wrong_one_and_survives_a_reload(open_page, other_server):
    page = start_camera(open_page(f"{other_server.url}/#token=wrong"))
    page.wait_for_function("() => stage.dataset.state === 'stopped'")
    expect(page.get_by_role("alert")).to_contain_text("Enter the one that the server was started with")
    enter_token(page, "also wrong")
    expect(page.get_by_role("alert")).to_contain_text("That token was refused")
    expect(page.get_by_label("Token")).to_be_focused()
    enter_token(page, TOKEN)
    expect_live(page)
    expect(page.get_by_label("Token")).to_be_hidden()
    page.reload()
    assert "token" not in page.url
    expect_a_session(page)


def test_a_wrong_token_outside_latin_1_is_not_called_an_outage(open_page, other_server):
    page = open_page(f"{other_server.url}/#token=ключ")
    expect(page.get_by_role("alert")).to_contain_text("token is missing or wrong")


def test_a_token_outside_latin_1_works(open_page):
    with serving("--token", "ключ €") as server:
        page = open_page(server.url)
        enter_token(page, "ключ €")
        expect(page.get_by_text("Token accepted.")).to_be_visible()
        expect(page.locator(".card")).to_have_count(12)
        expect_live(start_camera(page))
