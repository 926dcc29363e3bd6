"""The still poses, and how they join a model's own gestures."""

from gesturewire.models.hands.vocabulary import POSES
from gesturewire.models.spec import BACKGROUND, GestureSpec, ModelSpec

OPTIONAL_POSES = {
    "fist": "Raise a closed fist and hold it.",
    "one": "Hold up the index finger.",
    "two": "Hold up the index and middle fingers.",
    "three": "Hold up the three middle fingers, or the thumb and the first two.",
    "four": "Hold up four fingers, with the thumb folded across the palm.",
    "ok": "Make a ring with the thumb and index finger, and hold the others up.",
    "call": "Hold out the thumb and the little finger, like a telephone.",
    "rock": "Hold up the index and little fingers.",
}

LABELS = [BACKGROUND, *POSES, *OPTIONAL_POSES]
"""The network's outputs, in order. The default model's head recognises the first three poses too."""


def offered_gestures(spec: ModelSpec, tracks_hands: bool) -> list[GestureSpec]:
    """A model's own gestures, and then the optional poses if it tracks hands, each with its `kind` and `default`."""
    own = [
        g.model_copy(update={"kind": g.kind or ("pose" if g.label in POSES else "motion"), "default": True})
        for g in spec.gestures
    ]
    # A taught gesture keeps its name, so the pose of that name is not offered.
    optional = [
        GestureSpec(label=label, description=how, kind="pose", default=False)
        for label, how in OPTIONAL_POSES.items()
        if tracks_hands and label not in spec.gesture_labels
    ]
    return own + optional
