"""The detector, which turns probabilities into gesture events."""

from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gesturewire.events.pipeline import EventPipeline
from gesturewire.events.selection import Selection
from gesturewire.models.spec import DetectorSettings, GestureSpec, ModelSpec
from gesturewire.perception.observation import Observation
from gesturewire_client import Start

PAPER = DetectorSettings(threshold=0.6, smoothing_ms=0, cooldown_ms=300)
SPEC = ModelSpec(
    name="test",
    architecture="test",
    labels=["-", "a", "b"],
    gestures=[GestureSpec(label=label, description="", lead_ms=150) for label in "ab"],
    fps=10,
    window_frames=1,
    detector=PAPER,
    licence="",
)


def detect(rows, **changes):
    spec = SPEC.model_copy(update={"detector": PAPER.model_copy(update=changes)})
    pipeline, people = EventPipeline(Selection.of(spec, Start(), False)), Observation.of_whole_frame(1).people
    outputs = [pipeline.update(100 * index, people, [(people[0], np.array(row))]) for index, row in enumerate(rows)]
    return [event for output in outputs for event in output.gestures]


def fires(script, **changes):
    """The events for a script in which each character is the label that has probability 0.9 for 100 ms."""
    rows = [[0.9 if label == sure else 0.05 for label in SPEC.labels] for sure in script]
    return [(event.label, event.time_ms) for event in detect(rows, **changes)]


def test_the_papers_rule_fires_again_after_the_cooldown_and_never_for_background():
    assert fires("--aaaaa---") == [("a", 200), ("a", 500)]


def test_rearming_fires_a_held_gesture_once():
    assert fires("-aaaaaaaa-a", rearm_below=0.5) == [("a", 100), ("a", 1000)]


def test_smoothing_ignores_a_blip():
    assert fires("--a--aaa", smoothing_ms=300) == [("a", 600)]


def test_the_quiet_time_holds_back_other_gestures():
    assert fires("ab---b") == [("a", 0), ("b", 100), ("b", 500)]
    assert fires("ab---b", quiet_ms=200) == [("a", 0), ("b", 500)]


def test_a_gesture_can_have_its_own_threshold():
    assert fires("a-b", thresholds={"a": 0.95}) == [("b", 200)]


def test_the_onset_is_the_rise_less_the_lead_and_never_before_the_stream():
    rising = [[0.7, 0.3, 0], [0.1, 0.9, 0]]
    assert [event.start_ms for event in detect([[1, 0, 0]] * 4 + rising)] == [250]
    assert [event.start_ms for event in detect(rising)] == [0]


def test_confidence_is_the_best_single_frame_so_far_and_not_the_average():
    [event] = detect([[1, 0, 0], [0.05, 0.95, 0], [0.4, 0.6, 0], [0, 1, 0]], smoothing_ms=200)
    assert (event.time_ms, event.confidence) == (200, 0.95)


@given(st.lists(st.lists(st.floats(0, 1), min_size=3, max_size=3), max_size=40), st.floats(0, 1000))
def test_events_are_sound_for_any_probabilities(rows, smoothing_ms):
    events = detect(rows, smoothing_ms=smoothing_ms)
    assert all(0.6 < event.confidence <= 1 and 0 <= event.start_ms <= event.time_ms for event in events)
    for label in "ab":
        assert all(b - a >= 300 for a, b in pairwise(event.time_ms for event in events if event.label == label))
