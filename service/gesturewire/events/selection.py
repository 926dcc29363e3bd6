"""Works out from a stream's options which gestures it reports, and which stage decides each of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gesturewire.errors import UserError
from gesturewire.events.poses import THRESHOLD
from gesturewire.labels import find_label
from gesturewire.models.hands.vocabulary import POSES
from gesturewire.models.poses.vocabulary import offered_gestures
from gesturewire.models.spec import ModelSpec
from gesturewire.models.taught.repertoire import CONFIDENCE_AT_THRESHOLD, Repertoire, with_taught
from gesturewire_client.protocol import Start
from gesturewire_client.taught import TaughtGesture

_WAKE_HOLD_MS = 330.0
_TAUGHT_HOLD_MS = 120.0  # A template is less choosy than the pose network, so it asks for a longer hold.


@dataclass(frozen=True)
class Selection:
    reported: list[str]
    from_head: set[str]
    """The gestures, the wake gesture among them, that the model's detector decides."""
    hold_ms: dict[str, float]
    """The gestures that the pose network decides, and how long each must be held."""
    pose_thresholds: dict[str, float]
    """The poses that are looked for."""
    taught: Repertoire
    taught_motions: set[str]
    """The taught movements that were asked for, the wake gesture among them."""

    @classmethod
    def of(
        cls, spec: ModelSpec, options: Start, tracks_hands: bool, taught: Sequence[TaughtGesture] = ()
    ) -> "Selection":
        """Raises a UserError that names the option if the model cannot do what it asks."""
        own, spec = spec.gesture_labels, with_taught(spec, taught)
        offered, wake = offered_gestures(spec, tracks_hands), [] if options.wake is None else [options.wake]
        labels = [gesture.label for gesture in offered]
        for option, named in (("gestures", options.gestures or []), ("thresholds", options.thresholds), ("wake", wake)):
            _check_labels(f"{option}: model {spec.name!r} has no", named, labels)
        for option in ("hold_ms", "poses", "pointer"):
            if getattr(options, option) and not tracks_hands:
                raise UserError(f"{option}: model {spec.name!r} reads whole pictures, and tracks no hands.")
        asked = [label for label in labels if label in [*(options.gestures or spec.gesture_labels), *wake]]
        optional = [label for label in asked if label not in spec.gesture_labels]
        taught = [gesture for gesture in taught if gesture.kind == "motion" or gesture.label in asked]
        taught_poses = [gesture.label for gesture in taught if gesture.kind == "pose"]
        poses = [label for label in POSES if label in own and tracks_hands] + optional + taught_poses
        if unnamed := [g.label for g in offered if g.label in options.hold_ms and not (g.default or g.label in asked)]:
            raise UserError(f"hold_ms: {unnamed[0]!r} is reported only when `gestures` names it: add it there.")
        _check_labels("hold_ms: only a pose can be held, and this stream has no pose", options.hold_ms, poses)
        # The head needs to see a hand rise into its pose. The pose network also wakes one that was already up.
        holds = {label: _WAKE_HOLD_MS for label in wake if label in poses} | options.hold_ms
        # A taught gesture has set its own threshold, so the one for all of the model's gestures passes it by.
        defaults = dict.fromkeys(poses, options.threshold or THRESHOLD)
        defaults |= dict.fromkeys(taught_poses, CONFIDENCE_AT_THRESHOLD)
        return cls(
            reported=[label for label in asked if label != options.wake],
            from_head={label for label in asked if label in own and label not in options.hold_ms},
            hold_ms=dict.fromkeys(optional, 0.0) | dict.fromkeys(taught_poses, _TAUGHT_HOLD_MS) | holds,
            pose_thresholds={label: options.thresholds.get(label, default) for label, default in defaults.items()},
            taught=Repertoire(taught),
            taught_motions={g.label for g in taught if g.kind == "motion" and g.label in asked},
        )


def with_model_labels(options: Start, spec: ModelSpec, tracks_hands: bool) -> Start:
    """The options with each label spelled as the model has it. One that it lacks is left for `Selection` to refuse."""
    labels = [gesture.label for gesture in offered_gestures(spec, tracks_hands)]

    def spell(typed: str) -> str:
        return find_label(typed, labels) or typed

    spelled = {
        "gestures": options.gestures and list(map(spell, options.gestures)),
        "wake": options.wake and spell(options.wake),
        "thresholds": {spell(typed): threshold for typed, threshold in options.thresholds.items()},
        "hold_ms": {spell(typed): hold_ms for typed, hold_ms in options.hold_ms.items()},
    }
    return options.model_copy(update=spelled)


def _check_labels(problem: str, named: Iterable[str], known: Sequence[str]) -> None:
    if unknown := [label for label in named if label not in known]:
        raise UserError(f"{problem} {unknown[0]!r}. It has {', '.join(known)}.")
