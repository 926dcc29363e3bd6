"""The cursor works plain pages, and the demo shows the controls."""

from playwright.sync_api import expect

from pinching import pinching

from .scripted import FilmedServer, ScriptedServer

PLAIN_PAGE = """async () => {
    document.body.innerHTML = `
        <button style="position: fixed; inset: 25% 42%">Press</button>
        <input type="range" value="0" style="position: fixed; left: 60%; top: 25%; width: 38%; height: 50%">`;
    window.seen = [];
    for (const type of ["click", "change"]) addEventListener(type, ({ target }) => seen.push(`${type} ${target.type}`));
    const [{ GestureWire }, { attachCursor }] = await Promise.all([import("/gesturewire.js"), import("/cursor.js")]);
    window.wire = new GestureWire();
    attachCursor(wire, { accept: ({ person }) => person !== window.refused });
    await wire.start();
}"""


def test_footage_of_a_pinch_clicks_a_plain_button_and_moves_a_plain_range_input(open_page, server, wire):
    aside, further = -30, -65
    click = (1, False, 0), (0.6, True, 0), (0.5, False, 0)
    drag = (0.5, False, aside), (0.4, False, aside), (0.5, True, aside), (0.6, True, further), (0.3, True, further)
    camera = FilmedServer(open_page, f"{server.url}/healthz", wire)
    page = camera.page
    page.evaluate(PLAIN_PAGE)
    camera.accept()
    camera.play([frame.image for frame in pinching(*click, *drag, (0.6, False, further))])
    assert page.evaluate("seen") == ["click submit", "change range", "click range"]
    assert int(page.locator("input").input_value()) > 40
    expect(page.locator(".gesturewire-cursor")).to_be_visible()
    page.evaluate("wire.stop()")
    expect(page.locator(".gesturewire-cursor")).to_have_count(0)


def test_a_pinch_is_cancelled_when_its_hand_is_lost_or_its_pointer_is_refused(open_page, server):
    script = ScriptedServer(open_page, f"{server.url}/healthz")
    page = script.page
    page.evaluate(PLAIN_PAGE)
    script.accept()
    page.evaluate("void (onpointercancel = onpointerup = onmouseup = ({ type }) => seen.push(type))")
    script.point("down", "button")
    script.point("up", "button", cancelled=True)
    script.point("down", "button")
    page.evaluate("refused = 0")
    script.point("up", "button")
    assert page.evaluate("seen") == ["pointercancel", "pointerup", "mouseup"] * 2
    expect(page.locator(".gesturewire-cursor")).to_have_count(0)


def test_the_demo_draws_each_person_and_says_when_a_hand_is_too_low(open_page, server):
    script = ScriptedServer(open_page, server.link)
    page = script.started()
    page.evaluate("void (window.drawn = [], CanvasRenderingContext2D.prototype.fillText = (text) => drawn.push(text))")
    faces = [{"person": number, "box": [0.1 + 0.4 * number, 0.1, 0.2, 0.3]} for number in range(2)]
    hand = {"person": 1, "hand": "left", "landmarks": [[0.5, 0.9, 0]] * 21, "pinch": 0}
    ack = {"scores": {}, "landmarks": [], "faces": faces}

    def show_for_a_second(**fields):
        for _ in range(5):
            script.frame(200, **ack, hands=[hand | fields])

    show_for_a_second(too_low=True)
    expect(page.locator("#hint")).to_contain_text("hand is too low")
    show_for_a_second(too_low=False, pose="stop")
    expect(page.locator("#hint")).not_to_contain_text("hand is too low")
    drawn = page.evaluate("drawn")
    assert drawn[:3] + drawn[-3:] == ["Person 0", "Person 1", "Too low", "Person 0", "Person 1", "Left · Stop"]
