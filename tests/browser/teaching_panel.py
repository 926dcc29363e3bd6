"""Works the demo's teaching panel with no footage: takes come at once, and the test answers each check."""

import json
from itertools import count

from playwright.sync_api import expect

from support import ROOT

VEE = json.loads((ROOT / "tests/released/taught-1/vee.json").read_text())

QUICK_COUNTDOWN = """(() => {
    const wait = setTimeout;
    window.setTimeout = (callback, ms, ...rest) => wait(callback, ms === 800 ? 1 : ms, ...rest);
})();"""

# The session is accepted and takes no frames, so the page is live at no cost.
_NO_FOOTAGE = """
    window.WebSocket = class {
        constructor() { setTimeout(() => this.onopen()) }
        send(data) {
            window.session = JSON.parse(data);
            this.onmessage({ data: JSON.stringify({ type: "ready", fps: 15, max_in_flight: 0 }) });
        }
        close() { this.onopen = () => {} }
    };
    import("/gesturewire.js").then(({ GestureWire }) => {
        GestureWire.prototype.record = async () => ({ frames: [], aspect: 1, mirrored: false });
    });
"""

_SHOWN = """() => [...document.querySelectorAll(".card.taught")].map(
    (card) => [card.dataset.label, card.querySelector("input").checked],
)"""

_serials = count(1)


def new_gesture(label):
    """A gesture that can be told from every other by its `serial`."""
    first, *others = VEE["templates"][0][:3]
    return VEE | {"label": label, "templates": [[[next(_serials), *first[1:]], *others]]}


def serial(gesture):
    return gesture["templates"][0][0][0]


class Panel:
    def __init__(self, page, url):
        self.page = page
        self._checks = []
        page.add_init_script(QUICK_COUNTDOWN + _NO_FOOTAGE)
        page.route("**/v1/teach", lambda route: self._checks.append(route))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        expect(page.locator("#teaching")).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def begin(self, name):
        self.page.get_by_label("New gesture").fill(name)
        self.button("Record 3 takes").click()

    def check(self):
        """Waits for the page to ask for a check, and returns the request's route."""
        while not self._checks:
            expect(self.page.locator("#verdict")).to_have_text("Checking…")
        return self._checks.pop()

    def answer(self, check, works=True):
        """Returns the gesture that was sent, once the page has dealt with it."""
        gesture = new_gesture(check.request.post_data_json["gestures"][0]["label"])
        report = {"message": "Checked.", "takes": [], "confused_with": []}
        check.fulfill(json={"taught": [gesture] * works, "report": [report]})
        expect(self.button("Record 3 takes")).to_be_enabled()
        return gesture

    def teach(self, name):
        self.begin(name)
        return self.answer(self.check())

    def name_field(self, label):
        return self.page.locator("#taught li").filter(has=self.button(f"Delete {label}")).get_by_label("Rename")

    def rename(self, label, name):
        field = self.name_field(label)
        field.fill(name)
        field.press("Enter")

    def switch(self, label):
        return self.page.locator(f'.card[data-label="{label}"] input')

    def load(self, gesture):
        file = {"name": "gesture.json", "mimeType": "application/json", "buffer": json.dumps(gesture).encode()}
        self.page.locator("#taught-files").set_input_files(file)

    def expect_cards(self, is_on):
        """`is_on` has the label of each taught gesture, in order."""
        self.page.wait_for_function(
            f"(wanted) => JSON.stringify(({_SHOWN})()) === JSON.stringify(wanted)", arg=list(is_on.items()), polling=20
        )

    def stored(self):
        return self.page.evaluate("JSON.parse(localStorage.getItem('gesturewire.taught')) ?? []")
