"""Teaching from scripted hands, the check that it makes, and how taught gestures behave in a stream."""

import numpy as np
import pytest

from gesturewire import TaughtGesture, UserError
from gesturewire.models.taught.files import read_taught
from gesturewire.teaching.lesson import teach
from scripted_hands import TICK_MS, Step, acted, decide, hand, head_says, person
from support import ROOT, fired
from taught_hands import PATHS, demonstration, held, holds, moved, played, recording, stroke, strokes, untracked

LABELS = "vee", "zed", "horns"


@pytest.fixture(scope="module")
def taught(engine):
    shown = [demonstration(name, *strokes(name)) for name in ("vee", "zed")] + [demonstration("horns", *holds("rock"))]
    lesson = teach(engine, shown)
    assert [(gesture.label, gesture.kind) for gesture in lesson.taught] == [
        ("vee", "motion"),
        ("zed", "motion"),
        ("horns", "pose"),
    ], lesson.report
    assert {take.status for report in lesson.report for take in report.takes} == {"recognised"}
    return lesson.taught


def taught_events(engine, frames, taught, **options):
    """The default model's own events are left out, so that these tests do not depend on its weights."""
    return [label for label in fired(played(engine, frames, taught=taught, **options)) if label in LABELS]


def decided(engine, taught, frames, head, **options):
    """Each event's label and the tick at which it came."""
    outputs = decide(engine, frames, head, taught, **options)
    return [(event.label, tick) for tick, output in enumerate(outputs) for event in output.gestures]


def event_at(tick, label, number=0):
    return [head_says(label, tick * TICK_MS, number)]


@pytest.mark.parametrize("name", ["vee", "zed"])
@pytest.mark.parametrize(
    ("size", "pace", "scale", "other_hand"), [(0.7, 2, 1, False), (1.2, 0.4, 0.3, False), (1, 1, 1.3, True)]
)
def test_a_movement_fires_once_at_any_pace_and_distance_with_either_hand(
    engine, taught, name, size, pace, scale, other_hand
):
    frames = moved(stroke(name, size=size, pace=pace, turn=4), scale, other_hand)
    assert taught_events(engine, frames, taught) == [name]


@pytest.mark.parametrize("frames", [stroke("hook"), stroke("vee", "call"), held("two"), held("call")])
def test_another_path_or_shape_fires_nothing(engine, taught, frames):
    assert taught_events(engine, frames, taught) == []


@pytest.mark.parametrize("lost", [range(31), range(17, 36), range(23, 99)], ids=["start", "middle", "end"])
def test_optical_flow_carries_a_movement_where_the_hand_is_not_tracked(engine, taught, lost):
    for with_flow, expected in ((True, ["zed"]), (False, [])):
        stream = engine.stream(taught=taught, gestures=["zed"])
        assert fired([stream.push(seen, ms) for ms, seen in untracked(stroke("zed"), lost, with_flow)]) == expected


def test_a_flush_gives_the_gestures_that_were_waiting_when_the_frames_ran_out(engine, taught):
    stream = engine.stream(taught=taught, gestures=["zed"])
    frames = stroke("zed", turn=20)
    due = next(t for t, result in enumerate(played(engine, frames, taught=taught, gestures=["zed"])) if result.gestures)
    assert fired([stream.push(seen, time_ms) for time_ms, seen in recording(frames[:due])]) == []
    assert ([event.label for event in stream.flush()], stream.flush()) == (["zed"], [])


def test_a_straight_line_is_no_wide_vee(engine, taught):
    line = acted(Step(400, "two", -2), Step(1000, "two", 2), Step(1200, "two", 2))
    assert decided(engine, taught, line, []) == []


def test_a_pose_fires_once_and_takes_holds_and_pose_messages(engine, taught):
    results = played(engine, moved(held("rock", 3000), 0.5, True), taught=taught, poses=True, hold_ms={"horns": 1000})
    [event] = [event for result in results for event in result.gestures if event.label == "horns"]
    start, end = [pose for result in results for pose in result.poses]
    assert (start.label, start.phase, end.phase, event.hand) == ("horns", "start", "end", "left")
    assert event.time_ms - start.time_ms == pytest.approx(1000, abs=TICK_MS + 1)
    assert max(result.scores["horns"] for result in results) > 0.9


def test_a_taught_gesture_wakes_and_is_silent_while_asleep_or_left_out(engine, taught):
    assert taught_events(engine, stroke("vee"), taught, wake="horns") == []
    assert taught_events(engine, held("rock") + stroke("vee"), taught, wake="horns") == ["vee"]
    assert taught_events(engine, stroke("zed") + stroke("vee"), taught, wake="zed") == ["vee"]
    assert taught_events(engine, stroke("vee"), taught, gestures=["zed"]) == []
    assert taught_events(engine, stroke("vee", turn=20), taught, thresholds={"vee": 1.0}) == []


def test_built_in_gestures_are_silent_within_a_taught_one_and_only_late_beside_it(engine, taught):
    during = event_at(13, "thumb_up") + event_at(22, "swipe_left") + event_at(39, "swipe_left")
    assert [label for label, _ in decided(engine, taught, stroke("zed"), during)] == ["zed"]

    given_up = acted(Step(400, "two", -1.5 - 1.5j), Step(500, "two", 1.5 - 1.5j), Step(2000, "two", 1.5 - 1.5j))
    [(label, tick)] = decided(engine, taught, given_up, event_at(12, "swipe_left"))
    assert label == "swipe_left"
    assert 12 < tick < 30
    assert decided(engine, taught, stroke("zed", "call"), event_at(22, "swipe_left")) == [("swipe_left", 22)]


def test_only_a_movement_that_begins_with_an_open_palm_delays_stop_and_not_for_long(engine):
    first, corner, last = PATHS["vee"]
    opening = acted(Step(600, "two", first), Step(500, "two", corner), Step(500, "stop", last), Step(900, "stop", last))
    ends_open = teach(engine, [demonstration("vee", opening, moved(opening, 0.9))]).taught
    assert decided(engine, ends_open, held("stop", 3000), event_at(15, "stop")) == [("stop", 15)]

    begins_open = teach(engine, [demonstration("vee", *strokes("vee", "stop"))]).taught
    [(label, tick)] = decided(engine, begins_open, held("stop", 3000), event_at(15, "stop"))
    assert (label, len(ends_open)) == ("stop", 1)
    assert 0 < (tick - 15) * TICK_MS < 500
    assert [label for label, _ in decided(engine, begins_open, stroke("vee", "stop"), event_at(14, "stop"))] == ["vee"]


def test_another_view_of_a_taught_movement_is_silent_unless_it_has_a_hand_of_its_own(engine, taught):
    for hands, expected in (((), ["zed"]), ((hand("stop", 7),), ["swipe_left", "zed"])):
        frames = [[person(own), person(hands, 7)] for own in stroke("zed")]
        assert [label for label, _ in decided(engine, taught, frames, event_at(22, "swipe_left", 7))] == expected


def test_a_movement_whose_end_is_the_start_of_another_fires_soon_after_the_hand_stops(engine):
    lesson = teach(engine, [demonstration(name, *strokes(name)) for name in ("ramp", "vee")])
    # A rough first stroke, and the threshold that real takes get, leave the vee in the running.
    both = [gesture.model_copy(update={"max_distance": 0.37}) for gesture in lesson.taught]
    _, corner, last = PATHS["ramp"]
    moving = acted(Step(400, "two", 1 - 2.5j), Step(200, "two", corner), Step(500, "two", last))
    [(label, tick)] = decided(engine, both, moving + 15 * moving[-1:], [])
    assert (label, len(both)) == ("ramp", 2)
    assert (tick - len(moving)) * TICK_MS < 500


def test_a_movement_like_the_start_of_another_waits_through_a_short_pause(engine):
    corners = [Step(500, "two", place) for place in PATHS["zed"]]
    start = [Step(400, "two", PATHS["zed"][0]), *corners[1:3]]
    seven = acted(Step(400, "two", -1.5), Step(500, "two", 1.5 - 1.5j), Step(500, "two", 1j), Step(1200, "two", 1j))
    hesitant = acted(*start, Step(450, "two", PATHS["zed"][2]), corners[3], Step(1200, "two", PATHS["zed"][3]))
    [zed] = teach(engine, [demonstration("zed", hesitant, hesitant)]).taught
    [short] = teach(engine, [demonstration("vee", moved(seven, 0.9), seven)]).taught
    assert taught_events(engine, seven, [zed, short]) == ["vee"]
    assert taught_events(engine, hesitant, [short]) == ["vee"]
    assert taught_events(engine, hesitant, [zed, short]) == ["zed"]


def test_a_last_stroke_downwards_is_not_taken_for_lowering_the_hand(engine):
    [ramp] = teach(engine, [demonstration("ramp", *strokes("ramp"))]).taught
    first, corner, _ = PATHS["ramp"]
    unfinished = acted(Step(400, "two", first), Step(500, "two", corner), Step(1200, "two", corner))
    assert decided(engine, [ramp], unfinished, []) == []
    assert [label for label, _ in decided(engine, [ramp], stroke("ramp"), [])] == ["ramp"]


def test_each_bad_take_is_named_and_left_out(engine):
    nobody = acted(Step(2000, None))
    lesson = teach(engine, [demonstration("vee", *strokes("vee"), nobody, stroke("hook"), held("two"))])
    assert [take.status for take in lesson.report[0].takes] == [*3 * ["recognised"], "no_hand", "missed", "no_movement"]
    assert len(lesson.taught[0].templates) == 3


@pytest.mark.parametrize(
    ("takes", "cause"),
    [
        ([stroke("hook")], "needs two takes"),
        ([acted(Step(2000, None))] * 3, "has 0"),
        ([stroke("hook"), stroke("zed", "call"), stroke("vee", "stop")], "Only 0 of 3"),
        (strokes("vee"), "too like vee"),
        (holds("rock"), "too like horns"),
    ],
)
def test_a_gesture_that_will_not_work_is_not_handed_out(engine, taught, takes, cause):
    lesson = teach(engine, [demonstration("new", *takes)], taught)
    assert (lesson.taught, lesson.report[0].works) == ([], False)
    assert cause in lesson.report[0].message


def test_a_built_in_gesture_under_a_new_name_is_pointed_out(engine):
    assert "stop" in teach(engine, [demonstration("halt", *holds("stop"))]).report[0].confused_with


def test_a_negative_example_tightens_the_threshold(engine):
    shown, near_miss = [demonstration("vee", *strokes("vee"))], stroke("vee", "three")
    assert taught_events(engine, near_miss, teach(engine, shown).taught) == ["vee"]
    assert taught_events(engine, near_miss, teach(engine, shown, negatives=[recording(near_miss)]).taught) == []


@pytest.mark.parametrize("label", ["stop", "none", "", "two\nlines", "x" * 49])
def test_a_name_that_cannot_be_used_is_refused(engine, taught, label):
    with pytest.raises(UserError, match="name"):
        teach(engine, [demonstration(label, *strokes("vee"))])
    with pytest.raises(UserError, match="taught"):
        engine.stream(taught=[taught[0].model_dump() | {"label": label}])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_any_valid_file_leaves_the_scores_finite(engine, seed):
    rng, limit = np.random.default_rng(seed), [0, 1, 200, 9999][seed]
    gestures = [
        TaughtGesture(
            format_version=1,
            label=kind,
            kind=kind,
            max_distance=0.01 if seed % 2 else 1,
            templates=rng.integers(-limit, limit + 1, (5, length, 42)).tolist(),
        )
        for kind, length in (("motion", 61 if seed else 2), ("pose", 1))
    ]
    assert np.isfinite(
        [list(result.scores.values()) for result in played(engine, stroke("vee"), taught=gestures)]
    ).all()


def test_the_released_files_open_and_fire(engine):
    released = read_taught(ROOT / "tests/released/taught-1")
    frames = stroke("vee", size=0.9) + stroke("hook") + held("rock")
    assert taught_events(engine, frames, released) == ["vee", "horns"]
