"""Labels are read the same way in every option, as people type them."""

import pytest

from gesturewire import UserError
from gesturewire.datasets.vocabulary import Vocabulary
from gesturewire.labels import find_label
from gesturewire.teaching.lesson import teach
from support import fired, recognise, swipe_frames
from taught_hands import demonstration, strokes


@pytest.mark.parametrize("typed", ["SWIPE_LEFT", "Swipe Left", " swipe-left ", "swipe_left\u200b"])
def test_a_label_is_read_as_typed_in_a_stream_and_in_labelled_data(engine, typed):
    assert engine.stream(gestures=[typed]).gestures == ["swipe_left"]
    assert Vocabulary(engine.spec).spell(typed, "labels.csv") == "swipe_left"


def test_every_option_that_names_a_gesture_takes_it_as_typed(engine):
    options = engine.stream(wake="STOP", gestures=["Two", "Thumb Up"], hold_ms={"Thumb Up": 500}).options
    assert (options.wake, options.gestures, options.hold_ms) == ("stop", ["two", "thumb_up"], {"thumb_up": 500})
    assert not fired(recognise(engine, swipe_frames("swipe_left"), thresholds={"Swipe Left": 1.0}))


def test_the_closest_of_several_spellings_wins():
    labels = ["swipe_left", "Swipe Left", "SWIPE LEFT"]
    assert [find_label(typed, labels) for typed in [*labels, "swipe left", "swipe"]] == [*labels, "Swipe Left", None]


@pytest.mark.parametrize("label", ["\u200b", "\u2060 \ufeff", "\u3164", "\ufe0f"])
def test_an_invisible_label_is_refused(engine, label):
    with pytest.raises(UserError, match="blank"):
        teach(engine, [demonstration(label, *strokes("vee"))])
    with pytest.raises(UserError, match="blank"):
        Vocabulary().spell(label, "labels.csv")
