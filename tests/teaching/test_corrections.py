"""Corrections: what one mends, what it leaves alone, and when it is refused."""

from functools import cache
from itertools import islice

import numpy as np
import pytest

from gesturewire import Engine, UserError
from gesturewire.evaluation.recording import replayed
from gesturewire.events.candidates import Reason
from gesturewire.models.taught.tracks import Track
from gesturewire.teaching.correcting import TOO_STILL, correct
from gesturewire.teaching.labelled_takes import LabelledTake, Player
from gesturewire.teaching.lesson import teach
from gesturewire.teaching.mending import mend
from gesturewire_client.taught import MAX_CORRECTIONS
from scripted_hands import Step, acted, observation, person
from support import ROOT, fired, real_swipe_frames
from taught_hands import demonstration, held, recording, shown, stroke, strokes

PALM, OTHER_PALM = recording(shown("stop")), recording(shown("stop", 1500, turn=3))
PAUSE = acted(Step(1500, None))
POSES = ["stop", "thumb_up"]
VEES = [recording(frames) for frames in strokes("vee")]


def play(engine, frames, *corrections, **options):
    return list(replayed(engine.stream(taught=list(corrections), **options), frames))


def track_of_event(engine, frames):
    [event] = [event for result in play(engine, frames) for event in result.gestures]
    return Track.of(frames, event.person, event.time_ms)


@cache
def real_swipe(engine, label, skipped=0):
    """Skipping a frame gives the model the other half of a video's frames, which is a slightly different take."""
    stream = engine.stream()
    results = (stream.push(frame.image, frame.time_ms) for frame in real_swipe_frames(label)[skipped:])
    return [(result.time_ms, stream.observation()) for result in results if result.processed]


@pytest.fixture(scope="module")
def engine(engine):
    """These weights never change, so neither do their mistakes."""
    return Engine(ROOT / "tests/released/format-3", engine.backend)


@pytest.fixture(scope="module")
def no_stop(engine):
    return correct(engine, track_of_event(engine, PALM), "none").correction


@pytest.fixture(scope="module")
def silenced(engine, no_stop):
    """The most tilted palm that the correction reaches."""
    tilted = (recording(shown("stop", turn=turn)) for turn in range(20, 0, -1))
    return next(take for take in tilted if not fired(play(engine, take, no_stop)))


@pytest.fixture(scope="module")
def vee_is_circle(engine):
    [correction] = mend(Player(engine), LabelledTake("vee", "circle_clockwise", VEES[0])).corrections
    return correction


def test_a_false_pose_is_silenced_each_time_with_its_reason_and_other_poses_stay(engine, no_stop):
    thrice = recording(held("stop", turn=3) + PAUSE + held("stop", 1500) + PAUSE + held("thumb", turn=-90))
    assert fired(play(engine, thrice, gestures=POSES)) == ["stop", "stop", "thumb_up"]
    results = play(engine, thrice, no_stop, gestures=POSES, explain=True)
    assert fired(results) == ["thumb_up"]
    assert [miss.reason for result in results for miss in result.misses if miss.label == "stop"] == ["corrected"] * 2


def test_the_same_pose_at_another_angle_still_fires(engine, no_stop):
    assert fired(play(engine, recording(shown("stop", turn=20)), no_stop)) == ["stop"]


@pytest.mark.parametrize(("label", "events"), [("none", []), ("swipe_up", ["swipe_up"])])
def test_a_real_swipe_is_silenced_or_renamed_in_another_take(engine, label, events):
    correction, _ = correct(engine, track_of_event(engine, real_swipe(engine, "swipe_left")), label)
    assert (correction.label, correction.mistaken_for) == (label, ["swipe_left"])
    assert fired(play(engine, real_swipe(engine, "swipe_left", skipped=1), correction)) == events
    assert fired(play(engine, real_swipe(engine, "swipe_right"), correction)) == ["swipe_right"]


def test_a_missed_movement_is_found_in_other_takes_and_other_gestures_stay(engine, vee_is_circle):
    assert [fired(play(engine, take, vee_is_circle)) for take in VEES] == [["circle_clockwise"]] * len(VEES)
    for other in PALM, real_swipe(engine, "swipe_left"), recording(shown("two")):
        assert fired(play(engine, other, vee_is_circle)) == fired(play(engine, other))


def test_a_running_stream_takes_a_correction_at_once_and_gives_it_up(engine, no_stop):
    stream, events, frames = engine.stream(gestures=POSES), [], held("stop") + PAUSE
    thrice = iter(recording(frames * 3))
    for corrections in [], [no_stop], []:
        stream.use_taught(corrections)
        events.append(fired(stream.push(seen, time_ms) for time_ms, seen in islice(thrice, len(frames))))
    assert events == [["stop"], [], ["stop"]]


def test_a_correction_for_one_camera_leaves_the_others_alone(engine):
    correction, _ = correct(engine, track_of_event(engine, PALM), "none", camera="lounge")
    events = [fired(play(engine, OTHER_PALM, correction, camera=camera)) for camera in ("lounge", "hall", None)]
    assert events == [[], ["stop"], ["stop"]]


def test_a_correction_whose_label_the_model_lacks_does_nothing(engine, vee_is_circle):
    orphan = vee_is_circle.model_copy(update={"label": "shrug", "mistaken_for": ["nod"]})
    assert fired(play(engine, VEES[0], orphan)) == fired(play(engine, VEES[0]))


def test_a_correction_that_would_break_a_working_gesture_is_refused(engine):
    working = [LabelledTake("yes.mp4", "stop", OTHER_PALM)]
    report = correct(engine, track_of_event(engine, PALM), "none", working=working)
    assert report == (None, "It would break the stop in yes.mp4, so it was not applied.")


def test_a_correction_is_narrowed_to_spare_a_gesture_that_is_near(engine, no_stop, silenced):
    working = [LabelledTake("tilted", "stop", silenced)]
    correction, _ = correct(engine, track_of_event(engine, PALM), "none", working=working)
    assert correction.reach < no_stop.reach
    assert [fired(play(engine, take, correction)) for take in (PALM, silenced)] == [[], ["stop"]]


def test_a_gesture_that_a_correction_silenced_is_won_back_by_correcting_it_too(engine, no_stop, silenced):
    correction, _ = correct(engine, track_of_event(engine, silenced), "stop", seen_as="stop", taught=[no_stop])
    assert [fired(play(engine, take, no_stop, correction)) for take in (PALM, silenced)] == [[], ["stop"]]


def test_a_correction_outranks_the_check_of_a_poses_shape_only_for_its_like(engine):
    bent, again = recording(shown("fist")), recording(shown("fist", 1500, turn=3))
    assert fired(play(engine, again)) == []
    [correction] = mend(Player(engine), LabelledTake("bent fingers", "stop", bent)).corrections
    assert fired(play(engine, again, correction)) == ["stop"]
    other = play(engine, recording(shown("ok")), correction)
    assert fired(other) == []
    assert Reason.WRONG_SHAPE in [refusal.reason for result in other for refusal in result.refusals]


def test_a_taught_gesture_can_be_silenced(engine):
    [taught] = teach(engine, [demonstration("Grüß dich", *strokes("zed"))]).taught
    zed = recording(stroke("zed"))
    [correction] = mend(Player(engine, [taught]), LabelledTake("zed", "none", zed)).corrections
    assert correction.mistaken_for == ["Grüß dich"]
    assert fired(play(engine, zed, taught, correction)) == []


def test_a_correction_that_contradicts_an_earlier_one_is_refused(engine, vee_is_circle):
    track = Track.from_text(vee_is_circle.track)
    correction, message = correct(engine, track, "none", seen_as="circle_clockwise", taught=[vee_is_circle])
    assert correction is None
    assert f"correction {vee_is_circle.id}" in message


def test_what_cannot_be_corrected_says_why(engine, no_stop):
    nobody = Track.of(recording(acted(Step(3000, None))), 0, 2000)
    assert correct(engine, nobody, "wave") == (None, TOO_STILL)
    assert "nothing to correct" in correct(engine, nobody, "none").message
    with pytest.raises(UserError, match="To add 'shrug', teach it"):
        correct(engine, nobody, "shrug")
    assert "the limit" in correct(engine, nobody, "none", taught=[no_stop] * MAX_CORRECTIONS).message


def test_a_saved_track_gives_the_scores_that_its_video_gave(engine):
    track = track_of_event(engine, real_swipe(engine, "swipe_left"))
    saved = Track.from_text(track.to_text())
    before, after = ([result.scores["swipe_left"] for result in play(engine, t.recording)] for t in (track, saved))
    assert np.abs(np.subtract(before, after)).max() < 0.1


def test_only_the_person_who_makes_the_corrected_pose_is_silenced(engine, no_stop):
    beside = acted(Step(600, None, 4 + 3j), Step(400, "stop", 4, 20), Step(1800, "stop", 4, 20))
    both = [
        (time_ms, observation(*seen.people, person(hands, number=1)))
        for (time_ms, seen), hands in zip(PALM, beside, strict=True)
    ]
    assert [event.person for result in play(engine, both, no_stop) for event in result.gestures] == [1]
