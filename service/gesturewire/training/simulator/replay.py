"""Turns recorded hand landmarks into performances, by making up an arm and a body around them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.errors import UserError
from gesturewire.models.hands.hand_features import hand_scale
from gesturewire.perception.observation import Box
from gesturewire.training.annotations import Annotation, ignored_annotation, pose_annotation, stroke_annotation
from gesturewire.training.recordings import ASPECT, Recording, find_strokes, read_recordings, resample
from gesturewire.training.simulator.actor import SECONDS, ease
from gesturewire.training.simulator.camera import FACE, FACE_METRES
from gesturewire.training.simulator.performance import Arm, Performance
from gesturewire.training.simulator.rng import Rng

_PALM_METRES = 0.092
_POSES = {"five_fingers": "stop", "thumbs_up": "thumb_up", "thumbs_down": "thumb_down"}
_NEARLY_STOP = ("four_fingers", "live_long")
_STROKES = {"open_grab": "zoom_in", "close_grab": "zoom_out"} | {
    label: label for label in ("swipe_left", "swipe_right", "swipe_up", "swipe_down")
}


class Replayer:
    """A source of random performances from a folder of recorded landmark data sets."""

    def __init__(self, folder: Path, leave_out: str | None = None) -> None:
        cued = read_recordings(folder, "cued")
        if leave_out and leave_out not in (people := sorted({recording.label for recording in cued})):
            raise UserError(f"--leave-out must be one of {', '.join(people)}.")
        self._cued = [(recording, find_strokes(recording)) for recording in cued if recording.label != leave_out]
        self._strokes = [stroke for stroke in read_recordings(folder, "strokes") if stroke.label in _STROKES]
        poses = [pose for pose in read_recordings(folder, "poses") if pose.label not in _NEARLY_STOP]
        # Real `stop` poses are oversampled, to balance the cued recordings' many open palms that must not fire.
        self._poses = [pose for pose in poses for _ in range(5 if pose.label == "five_fingers" else 1)]
        self._signs = [sign for sign in read_recordings(folder, "signing") if not np.isnan(sign.hands).all()]

    def perform(self, rng: Rng) -> Performance:
        """Replay a random stroke, pose or sequence of sign language words."""
        return rng.weighted({self._stroke: 1, self._pose: 2.5, self._sign: 3})(rng)

    def perform_cue(self, rng: Rng) -> Performance:
        """Replay a cued recording from shortly before one of its strokes, at a random speed."""
        recording, annotations = rng.pick(*self._cued)
        assert recording.seconds is not None
        start = rng.pick(*(annotation for annotation in annotations if annotation.label)).onset - rng(0.15, 1.6)
        pace = rng.log(0.8, 1.25)

        def retimed(annotation: Annotation) -> Annotation:
            onset, first, last = (
                (t - start) / pace for t in (annotation.onset, annotation.plain_from, annotation.plain_until)
            )
            return replace(annotation, onset=onset, plain_from=first, plain_until=last)

        annotations = [retimed(annotation) for annotation in annotations if start < annotation.plain_until < start + 10]
        # The time before the first stroke is ignored, because a resting hand at the start of an excerpt looks like a
        # pose that has just been formed.
        return _stage(
            rng,
            recording.hands,
            (recording.seconds - start) / pace,
            [ignored_annotation(0, annotations[0].onset), *annotations],
        )

    def _stroke(self, rng: Rng) -> Performance:
        recording, onset, seconds = rng.pick(*self._strokes), rng(1, 3.5), rng(0.4, 1)
        times = onset + np.linspace(0, seconds, len(recording.hands))
        annotations = [stroke_annotation(_STROKES[recording.label], onset, seconds)]
        return _stage(rng, recording.hands, times, annotations, pauses=(rng(0.2, 0.4), rng(0.2, 1)))

    def _pose(self, rng: Rng) -> Performance:
        recording, formed, held = rng.pick(*self._poses), rng.pick(0, rng(0.5, 3), rng(0.5, 3)), rng(0.8, 4)
        annotations = [pose_annotation(_POSES[recording.label], formed, held)] if recording.label in _POSES else []
        return _stage(rng, recording.hands, np.array([formed]), annotations, pauses=(0, held))

    def _sign(self, rng: Rng) -> Performance:
        words: list[Recording] = [rng.pick(*self._signs) for _ in range(3)]
        gap = np.full((int(rng(12, 25)), 2, 21), np.nan)
        hands = np.concatenate([part for word in words for part in (word.hands, gap)])
        return _stage(rng, hands, rng(0.3, 1) + np.arange(len(hands)) / rng(22, 30), [])


def _stage(
    rng: Rng, hands: Points, seconds: Floats, annotations: list[Annotation], pauses: tuple[float, float] = (0, 0)
) -> Performance:
    """Build a performance around recorded hands. Outside the recording and its `pauses`, they are below the picture."""
    aspect, middle = rng.pick(4 / 3, 4 / 3, 16 / 9), complex(np.nanmean(hands))
    hands = (hands - middle).real * rng(0.9, 1.25) + 1j * (hands - middle).imag
    zoom = rng.log(0.6, 1.2) * np.exp(1j * rng.about(0.1))
    hands = hands * zoom + middle + complex((aspect - ASPECT) / 2 + rng.about(0.1), rng.about(0.06))
    raised = ease((SECONDS - seconds[0] + pauses[0]) / rng(0.4, 0.8) + 1)
    raised *= ease((seconds[-1] + pauses[1] - SECONDS) / rng(0.7, 1.3) + 1)
    nearest = np.searchsorted(seconds, SECONDS).clip(max=len(seconds) - 1)
    tracks = [hand for hand in hands.swapaxes(0, 1) if not np.isnan(hand).all()]
    metre = (
        float(np.median([hand_scale(points) for points in resample(tracks[0], seconds, SECONDS[::20])])) / _PALM_METRES
    )
    body_metre = metre * rng(0.55, 0.85)
    # The recordings have no faces, so one is put where it would be for a command or a sign.
    face = np.nanmean(hands) - complex(rng.about(0.9), rng(-0.2, 1.6)) * FACE_METRES * body_metre
    neck = face - 1j * FACE[1] * body_metre + rng.path(SECONDS, 0.3) * 0.003 * body_metre
    arms = []
    for track in tracks:
        hand = resample(track, seconds, SECONDS) + rng.path(SECONDS, 0.6)[:, None] * 0.003 * metre
        hand += (1j * (1 - raised) * (1.1 - hand.imag.min()))[:, None]
        elbow = 0.4 * hand[:, 0] + 0.6 * hand[:, 0].mean() + complex(rng.about(0.06), rng(0.15, 0.25)) * metre
        shoulder = neck + 0.19 * body_metre * np.sign(hand.real.mean() - aspect / 2)
        arms.append(Arm(hand, elbow, shoulder, np.full(len(SECONDS), metre), 0, ~np.isnan(track[nearest, 0])))
    faces, turn, picture = (
        neck + 1j * FACE[1] * body_metre,
        np.full(len(SECONDS), rng.about(0.06)),
        Box(0, 0, aspect, 1),
    )
    return Performance(SECONDS, 0, aspect, picture, arms, neck, faces, turn, body_metre, annotations)
