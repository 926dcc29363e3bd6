"""Teaching in the demo, with a real clip as the camera."""

import base64
import json
import re

from playwright.sync_api import expect

from gesturewire_client.sources import read_frames
from support import ROOT, data_path, serving

from .pages import PHONE, events, expect_live, record_starts, start_camera, starts

NAME = "<i>sorry</i>"
VERDICT = re.compile("works|caution|failed")

# Chromium's fake camera plays a loop that cannot be timed, so this one shows the clip at "Go" and at `perform()`.
_CAMERA = """
    const frames = FRAMES;
    const wait = setTimeout; // The countdown's beats are shortened, to save the test's time.
    window.setTimeout = (callback, ms) => wait(callback, ms === 800 ? 100 : ms);
    let began = -Infinity;
    window.perform = () => (began = performance.now());
    navigator.mediaDevices.getUserMedia = async () => {
        const blob = (data) => new Blob([Uint8Array.from(atob(data), (character) => character.charCodeAt(0))]);
        const pictures = await Promise.all(frames.map(([, data]) => createImageBitmap(blob(data))));
        const canvas = Object.assign(document.createElement("canvas"), { width: 480, height: 360 });
        setInterval(() => {
            const index = frames.findIndex(([ms]) => ms >= 0.75 * (performance.now() - began));
            canvas.getContext("2d").drawImage(pictures[Math.max(index, 0)], 0, 0, canvas.width, canvas.height);
        }, 66);
        const count = document.getElementById("cue-count");
        new MutationObserver(() => count.textContent === "Go" && perform()).observe(count, { childList: true });
        return canvas.captureStream();
    };
"""


def with_clip_as_camera(path):
    frames = [(frame.time_ms, base64.b64encode(frame.image).decode()) for frame in read_frames(path)][::2]
    return lambda page: page.add_init_script(_CAMERA.replace("FRAMES", json.dumps(frames)))


def expect_recognised(page):
    expect_live(page)
    page.evaluate("perform(); setInterval(perform, 5000)")
    expect(events(page).filter(has_text=NAME).first).to_have_text(NAME)


def test_a_gesture_is_taught_kept_downloaded_and_served(open_page, server, tmp_path):
    camera = with_clip_as_camera(data_path("clips/sign_sorry.mkv"))
    page = open_page(server.link, before=camera)
    page.get_by_label("New gesture").fill(NAME)
    page.get_by_role("button", name="Record 3 takes").click()
    expect(page.locator("#verdict")).to_have_attribute("data-tone", VERDICT, timeout=90_000)
    for number in range(3):  # A starved machine can spoil takes.
        if page.locator("#verdict").get_attribute("data-tone") == "failed":
            page.get_by_role("button", name=f"Redo take {number + 1}").click()
            expect(page.locator("#verdict")).to_have_attribute("data-tone", VERDICT)
    expect(page.locator("#verdict")).to_contain_text("Saved as a movement")
    expect(page.locator("#takes canvas")).to_have_count(3)
    expect_recognised(page)

    page.reload()
    expect_recognised(start_camera(page))
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Download {NAME}").click()
    download.value.save_as(tmp_path / "taught" / download.value.suggested_filename)
    page.close()

    with serving("--taught", tmp_path / "taught", "--processes", 1) as with_file:
        expect_recognised(start_camera(open_page(with_file.link, before=camera)))


def test_files_are_loaded_renamed_and_deleted_on_a_phone(open_page, server, tmp_path):
    page = open_page(server.link, before=record_starts, **PHONE)
    page.on("dialog", lambda dialog: dialog.accept())
    released = ROOT / "tests/released/taught-1"
    (tmp_path / "cut.json").write_text((released / "vee.json").read_text()[:300])
    expect(page.locator("#teaching")).to_be_visible()
    page.locator("#taught-files").set_input_files(
        [released / "vee.json", tmp_path / "cut.json", released / "horns.json"]
    )
    expect(page.locator("#taught-problem")).to_contain_text("cut.json is damaged")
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
