"""Teaching in the demo, with a real clip as the camera."""

import re

from playwright.sync_api import expect

from gesturewire_client.sources import read_frames
from support import ROOT, data_path, serving

from .pages import PHONE, events, expect_live, record_starts, start_camera, starts
from .relay import relay_to
from .teaching_panel import QUICK_COUNTDOWN

NAME = "<i>sorry</i>"

# The clip plays at each "Go". The third waits for the test, the first time that it comes.
_PERFORM_ON_CUE = """() => {
    const count = document.getElementById("cue-count");
    let cues = 0;
    const onCue = () => count.textContent === "Go" && (++cues === 3 ? freeze() : perform());
    new MutationObserver(onCue).observe(count, { childList: true });
}"""


def expect_recognised(page):
    expect_live(page)
    page.evaluate("perform()")
    expect(events(page).filter(has_text=NAME).first).to_have_text(NAME)


def test_a_gesture_is_taught_through_a_restart_kept_downloaded_and_served(open_page, server, tmp_path):
    footage = [frame.image for frame in read_frames(data_path("clips/sign_sorry.mkv"))]
    with relay_to(server) as relay:
        page = open_page(relay.link, footage=footage)
        page.evaluate(QUICK_COUNTDOWN)
        page.evaluate(_PERFORM_ON_CUE)
        page.get_by_label("New gesture").fill(NAME)
        page.get_by_role("button", name="Record 3 takes").click()
        expect(page.locator("#cue")).to_contain_text(re.compile(r"Go\s*Take 3"), timeout=180_000)
        relay.switch_to(server)
        expect(page.locator("#verdict")).to_contain_text("connection to the server was interrupted")
        expect(page.locator("#takes small")).to_have_text(["", "", ""])
        page.get_by_role("button", name="Resume recording").click()
        expect(page.locator("#verdict")).to_contain_text("Saved as a movement", timeout=180_000)
        expect_recognised(page)

        page.reload()
        expect_recognised(start_camera(page))
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download {NAME}").click()
        download.value.save_as(tmp_path / "taught" / download.value.suggested_filename)
        page.close()

    with serving("--taught", tmp_path / "taught", "--processes", 1) as with_file:
        expect_recognised(start_camera(open_page(with_file.link, footage=footage)))


def test_files_are_loaded_renamed_and_deleted_on_a_phone(open_page, server, tmp_path):
    page = open_page(server.link, before=record_starts, **PHONE)
    page.on("dialog", lambda dialog: dialog.accept())
    released = ROOT / "tests/released/taught-1"
    (tmp_path / "cut.json").write_text((released / "vee.json").read_text()[:300])
    expect(page.locator("#teaching")).to_be_visible()
    page.locator("#taught-files").set_input_files(
        [released / "vee.json", tmp_path / "cut.json", released / "horns.json"]
    )
    expect(page.locator("#taught-problem")).to_contain_text("cut.json was not loaded. It is damaged")
    expect(page.locator(".card")).to_have_count(14)

    for name, problem in (("Swipe left", "already a gesture"), (NAME, "")):
        page.get_by_label("Rename").first.fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("#taught-problem")).to_contain_text(problem)
    page.get_by_role("button", name="Delete horns").click()
    expect(page.locator(".card")).to_have_count(13)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]

    page.reload()
    expect(page.locator(".card strong").first).to_have_text(NAME)
    expect_live(start_camera(page))
    assert [gesture["label"] for gesture in starts(page)[-1]["taught"]] == [NAME]
