"""What the demo and the slide deck say and do when the server, the camera or a file gives trouble."""

import json

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from .pages import BOTH_PAGES, expect_live, start_camera, stop
from .relay import relay_to


@BOTH_PAGES
def test_an_outage_is_shown_until_stop(open_page, server, path):
    with relay_to(server) as relay:
        page = open_page(relay.link + path)
        relay.switch_to(None)
        expect(start_camera(page).get_by_role("alert")).to_contain_text("keeps trying")
        stop(page)
        expect(page.get_by_text("keeps trying")).to_have_count(0)


@BOTH_PAGES
def test_a_warning_is_shown_as_text_and_the_session_goes_on(open_page, server, path):
    message = "Capture times <b>run backwards</b>."

    def warn_after_ready(socket):
        def pass_on(data):
            socket.send(data)
            kinds.append(json.loads(data)["type"])
            if kinds[-1] == "ready":
                socket.send(json.dumps({"type": "warning", "code": "clock", "message": message}))

        socket.connect_to_server().on_message(pass_on)

    kinds = []
    page = open_page(server.link + path, before=lambda page: page.route_web_socket("**/v1/stream", warn_after_ready))
    page.wait_for_load_state("networkidle")
    expect(start_camera(page).locator("#warning")).to_have_text(message)
    while kinds.count("ack") < 5:
        expect(page.locator("#warning")).to_have_text(message)
    assert kinds.count("ready") == 1
    stop(page)
    expect(page.locator("#warning")).to_be_empty()


def test_start_works_after_the_only_camera_is_replaced(open_page, server):
    # Chromium's camera cannot be unplugged, so it first goes by an id that the browser will refuse later.
    disguise = """
        window.unplugged = false;
        const { getSettings } = MediaStreamTrack.prototype;
        const { enumerateDevices } = MediaDevices.prototype;
        MediaStreamTrack.prototype.getSettings = function () {
            return { ...getSettings.call(this), ...(unplugged ? {} : { deviceId: "old" }) };
        };
        MediaDevices.prototype.enumerateDevices = async function () {
            return unplugged ? enumerateDevices.call(this) : [{ kind: "videoinput", label: "Old", deviceId: "old" }];
        };
    """
    page = start_camera(open_page(server.link, before=lambda page: page.add_init_script(disguise)))
    expect_live(page)
    page.evaluate("unplugged = true; video.srcObject.getTracks()[0].dispatchEvent(new Event('ended'))")
    expect(page.get_by_role("alert")).to_contain_text("The camera stopped")
    expect_live(start_camera(page))
    expect(page.locator("#cameras")).to_have_value(
        page.evaluate("video.srcObject.getTracks()[0].getSettings().deviceId")
    )


@pytest.mark.parametrize("sound", [False, True], ids=["silent", "with sound"])
def test_an_mp4_in_an_unsupported_codec_is_told_so(open_page, server, tmp_path, sound):
    with av.open(str(tmp_path / "old.mp4"), "w") as container:
        video = container.add_stream("mpeg4", rate=10, width=64, height=48)
        if sound:
            audio = container.add_stream("aac", rate=48000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 48000), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 48000, 0
            container.mux(audio.encode(silence) + audio.encode())
        for _ in range(10):
            container.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8), "rgb24")))
        container.mux(video.encode())
    page = open_page(server.link)
    page.locator("#file").set_input_files(tmp_path / "old.mp4")
    expect(page.get_by_role("alert")).to_contain_text("old.mp4: its codec is not supported")
    expect(page.locator("#start")).to_have_text("Start camera")
