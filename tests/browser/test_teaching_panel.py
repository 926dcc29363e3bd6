"""No taught gesture is lost unless it is deleted, and the panel can be worked on a phone and by keyboard."""

import json
import random
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect

from support import ROOT

from .pages import PHONE, expect_live, start_camera
from .teaching_panel import VEE, Panel, new_gesture, serial

FILL_STORAGE = """() => {
    for (let size = 2 ** 22; size >= 1; size /= 2) {
        try { localStorage.setItem("ballast", (localStorage.getItem("ballast") ?? "") + "x".repeat(size)) } catch {}
    }
}"""


@pytest.fixture
def open_panel(open_page, server):
    """Opens the demo, in another tab of the same browser if it is given a panel to go `beside`."""

    def open_(beside=None, **options):
        page = beside.page.context.new_page() if beside else open_page("about:blank", **options)
        return Panel(page, server.link)

    return open_


def test_the_form_cannot_reach_the_gesture_that_was_taught_before(open_panel):
    panel = open_panel()
    mute = panel.teach("Mute")
    panel.page.get_by_label("New gesture").fill("Lights")
    panel.page.get_by_label("Kind", exact=True).select_option("Held")
    expect(panel.page.locator("#lesson-title")).to_have_text("Takes of “Mute”")
    panel.button("Record 3 takes").click()
    check = panel.check()
    assert check.request.post_data_json["gestures"][0]["kind"] == "pose"
    assert check.request.post_data_json["taught"] == [mute]
    lights = panel.answer(check)
    assert panel.stored() == [mute, lights]


@dataclass(eq=False)
class Kept:
    label: str
    serial: int


class RandomUser:
    """Works two tabs at random, and keeps its own account of what each should hold."""

    # The names in a row count as the same. The last is a built-in gesture's.
    NAMES = (
        ("Mute", "MUTE"),
        ("Lights on", "lights  On", "Lights_on"),
        ("Тише",),
        ("Door",),
        ("Fan",),
        ("Swipe Left",),
    )

    def __init__(self, tabs, seed):
        self.tabs, self.random, self.kept = tabs, random.Random(seed), []
        self.off = {tab: set() for tab in tabs}
        self.lesson = dict.fromkeys(tabs)

    def step(self):
        tab = self.random.choice(self.tabs)
        actions = [self.teach, self.teach, self.load, self.reload]
        actions += [self.rename, self.rename, self.toggle, self.toggle, self.delete] if self.kept else []
        actions += [self.redo] * 4 if self.lesson[tab] in self.kept else []
        action = self.random.choice(actions)
        print(self.tabs.index(tab), action.__name__, self.kept)
        action(tab)
        self.verify()
        return action.__name__

    def verify(self):
        for tab in self.tabs:
            tab.expect_cards({kept.label: kept not in self.off[tab] for kept in self.kept})
            stored = [(gesture["label"], serial(gesture)) for gesture in tab.stored()]
            assert stored == [(kept.label, kept.serial) for kept in self.kept]

    def pick_name(self, own=None):
        """Returns a name, and whether it is free."""
        alike = self.random.choice(self.NAMES)
        taken = ["Swipe Left", *(kept.label for kept in self.kept if kept is not own)]
        return self.random.choice(alike), not set(alike) & set(taken)

    def teach(self, tab):
        name, is_free = self.pick_name()
        tab.begin(name)
        if not is_free:
            expect(tab.page.locator("#verdict")).to_contain_text("already a gesture")
            return
        works = self.random.random() < 0.85
        gesture = tab.answer(tab.check(), works)
        self.lesson[tab] = Kept(name, serial(gesture))
        self.kept += [self.lesson[tab]] * works

    def redo(self, tab):
        """While the answer is on its way, the gesture may be renamed or deleted in either tab."""
        kept, works = self.lesson[tab], self.random.random() < 0.85
        tab.page.get_by_label("New gesture").fill(self.pick_name()[0])
        tab.button(self.random.choice(["Redo take 2", "Check again"])).click()
        check = tab.check()
        if meanwhile := self.random.choice([None, self.rename, self.delete]):
            meanwhile(self.random.choice(self.tabs), kept)
            self.verify()
        gesture = tab.answer(check, works)
        if works:
            kept.serial = serial(gesture)

    def load(self, tab):
        name, is_free = self.pick_name()
        tab.load(gesture := new_gesture(name))
        if is_free:
            self.kept.append(Kept(name, serial(gesture)))
        else:
            expect(tab.page.locator("#taught-problem")).to_contain_text("not loaded. There is already")

    def rename(self, tab, kept=None):
        kept = kept or self.random.choice(self.kept)
        name, is_free = self.pick_name(kept)
        tab.rename(kept.label, name)
        if is_free:
            kept.label = name

    def toggle(self, tab):
        kept = self.random.choice(self.kept)
        tab.switch(kept.label).click()
        self.off[tab] ^= {kept}

    def delete(self, tab, kept=None):
        kept = kept or self.random.choice(self.kept)
        tab.button(f"Delete {kept.label}").click()
        self.kept.remove(kept)

    def reload(self, tab):
        tab.page.reload()
        expect(tab.page.locator("#teaching")).to_be_visible()
        self.lesson[tab] = None


@pytest.mark.parametrize("seed", [1, 2])
def test_no_gesture_is_lost_in_a_random_sequence_unless_it_is_deleted(open_panel, seed):
    first = open_panel(reduced_motion="reduce")
    user = RandomUser([first, open_panel(beside=first)], seed)
    done = {user.step() for _ in range(35)}
    assert done == {"teach", "redo", "rename", "toggle", "delete", "load", "reload"}


def test_a_late_answer_undoes_neither_a_rename_nor_a_delete(open_panel):
    panel = open_panel()
    panel.teach("Mute")
    panel.button("Redo take 1").click()
    check = panel.check()
    panel.rename("Mute", "Quiet")
    panel.load(loaded := new_gesture("Mute"))
    panel.expect_cards({"Quiet": True, "Mute": True})
    redone = panel.answer(check)
    assert panel.stored() == [redone | {"label": "Quiet"}, loaded]

    panel.button("Check again").click()
    check = panel.check()
    panel.button("Delete Quiet").click()
    panel.answer(check)
    assert panel.stored() == [loaded]
    expect(panel.page.locator("#lesson")).to_be_hidden()


def test_a_name_that_is_taken_during_the_check_keeps_both_gestures(open_panel):
    panel = open_panel()
    panel.begin("Mute")
    check = panel.check()
    open_panel(beside=panel).load(loaded := new_gesture("mute"))
    panel.expect_cards({"mute": True})
    taught = panel.answer(check)
    assert panel.stored() == [loaded, taught | {"label": "Mute 2"}]


def test_the_storage_of_0_4_0_opens_whole_and_a_newer_gesture_in_it_is_left_alone(open_panel):
    storage = json.loads((ROOT / "tests/released/demo-storage-1.json").read_text())
    released = json.loads(storage["gesturewire.taught"])
    panel = open_panel()
    panel.page.evaluate("(storage) => void Object.assign(localStorage, storage)", storage)
    panel.page.reload()
    panel.expect_cards({"Lights on": True, "Lights  on": True, "Тише 🤫": True})
    expect_live(start_camera(panel.page))
    assert panel.page.evaluate("session.taught") == released

    newer = {"format_version": 2, "label": "Newer"}
    panel.page.evaluate("(text) => localStorage.setItem('gesturewire.taught', text)", json.dumps([*released, newer]))
    mute = panel.teach("Mute")
    assert panel.stored() == [*released, mute, newer]


def test_full_storage_loses_nothing_and_is_used_again_once_there_is_room(open_panel):
    panel = open_panel()
    other = open_panel(beside=panel)
    panel.load(VEE)
    door = panel.teach("Door")
    panel.page.evaluate(FILL_STORAGE)
    panel.rename("Door", "The front door")
    expect(panel.page.locator("#taught-problem")).to_contain_text("storage is full")
    mute = panel.teach("Mute")
    expect(panel.page.locator("#unstored")).to_contain_text("Download “Mute”")
    assert panel.stored() == [VEE, door]
    assert not panel.page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    other.rename("Door", "Mute")
    panel.expect_cards({"vee": True, "Mute": True, "Mute 2": True})
    panel.button("Delete vee").click()
    expect(panel.page.locator("#unstored")).to_be_empty()
    assert panel.stored() == [door | {"label": "Mute"}, mute | {"label": "Mute 2"}]


def test_deleting_the_only_ticked_gesture_turns_no_other_on(open_panel):
    panel = open_panel()
    panel.load(VEE)
    panel.expect_cards({"vee": True})
    panel.page.locator(".card:not(.taught) input").evaluate_all("(boxes) => boxes.forEach((box) => box.click())")
    panel.button("Delete vee").click()
    expect(panel.page.get_by_text("Every gesture is turned off")).to_be_visible()
    expect(panel.page.locator(".card :checked")).to_have_count(0)


def test_the_first_click_after_editing_a_name_counts(open_panel):
    panel = open_panel(viewport={"width": 1280, "height": 1000})
    panel.load(VEE)
    panel.name_field("vee").fill("Mute")
    panel.switch("vee").click()
    panel.expect_cards({"Mute": False})
    panel.name_field("Mute").fill("Wave")
    panel.switch("Mute").click()
    panel.expect_cards({"Mute": True})
    panel.name_field("Mute").fill("Quiet")
    with panel.page.expect_download() as download:
        panel.button("Download Mute").click()
    assert download.value.suggested_filename == "Quiet.json"


@pytest.mark.parametrize("name", ["", " \u200b", "x" * 49], ids=["empty", "invisible", "long"])
def test_a_bad_name_is_refused_and_the_takes_on_show_stay(open_panel, name):
    panel = open_panel()
    panel.teach("Mute")
    panel.begin(name)
    expect(panel.page.locator("#verdict")).to_contain_text("Give it a name")
    expect(panel.page.locator("#lesson-title")).to_have_text("Takes of “Mute”")


def test_a_failed_check_is_tried_again_and_the_keyboard_keeps_its_place(open_panel):
    def press(name):
        panel.button(name).press("Enter")
        return panel.check()

    panel = open_panel()
    panel.load(VEE)
    panel.page.get_by_label("New gesture").fill("Mute")
    press("Record 3 takes").abort()
    expect(panel.page.locator("#verdict")).to_contain_text("cannot be reached")
    expect(panel.button("Record 3 takes")).to_be_focused()
    for name in ("Check again", "Redo take 2"):
        panel.answer(press(name))
        expect(panel.button(name)).to_be_focused()
    panel.rename("Mute", "Quiet")
    expect(panel.name_field("Quiet")).to_be_focused()
    panel.button("Delete Quiet").press("Enter")
    expect(panel.button("Delete vee")).to_be_focused()
    panel.page.keyboard.press("Enter")
    expect(panel.button("Load a gesture")).to_be_focused()


def test_a_phone_shows_the_instruction_and_a_way_out_while_recording(open_panel):
    panel = open_panel(**PHONE)
    panel.page.evaluate("""async () => {
        const { GestureWire } = await import("/gesturewire.js");
        GestureWire.prototype.record = (_, { signal }) => new Promise((_, reject) => (signal.onabort = reject));
    }""")
    panel.begin("Mute")
    expect(panel.page.locator("#cue-count")).to_have_text("Go")
    expect(panel.page.get_by_text("make the gesture once")).to_be_in_viewport(ratio=1)
    expect(panel.button("Cancel recording")).to_be_in_viewport(ratio=1)
    panel.button("Cancel recording").tap()
    expect(panel.button("Resume recording")).to_be_focused()
    assert panel.page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_a_taught_card_shows_its_movement(open_panel):
    panel = open_panel()
    panel.load(VEE)
    canvas = panel.page.locator(".card.taught canvas")
    expect(canvas).to_be_visible()
    panel.page.wait_for_function(
        "(canvas) => (window.pictures ??= new Set()).add(canvas.toDataURL()).size > 3", arg=canvas.element_handle()
    )
