"""How HaGRID's labels map to the poses, for the benchmarks that use them."""

from collections import Counter
from collections.abc import Mapping

from gesturewire.arrays import Floats
from gesturewire.events.config import PoseConfig
from gesturewire.models.poses.vocabulary import LABELS

HAGRID_POSES = {
    **{label: label for label in ("stop", "fist", "one", "three", "four", "ok", "call", "rock")},
    **{"palm": "stop", "like": "thumb_up", "dislike": "thumb_down", "peace": "two", "three2": "three"},
}
SAME_SHAPES = {"mute": "one", "stop_inverted": "stop"} | dict.fromkeys(
    ["peace_inverted", "two_up", "two_up_inverted"], "two"
)
"""These differ from one of ours only in where the hand is, which way it faces or how far its fingers are apart."""


def best_label(probabilities: Floats) -> str:
    return LABELS[probabilities.argmax()] if probabilities.max() > PoseConfig().threshold else "none"


def print_scores(answers: Mapping[str, Counter[str]]) -> None:
    """`answers` counts what each of HaGRID's labels was taken for."""
    for label, counts in sorted(answers.items()):
        print(f"{label:16}", ", ".join(f"{answer} {count}" for answer, count in counts.most_common()))
    ours = [(answers[label][pose], answers[label].total()) for label, pose in HAGRID_POSES.items()]
    others = [
        (counts.total() - counts["none"] - counts[SAME_SHAPES.get(label, "")], counts.total())
        for label, counts in answers.items()
        if label not in HAGRID_POSES
    ]
    rest = answers["no_gesture"]
    rows = {
        "Our poses, right": ours,
        "no_gesture, taken for a pose": [(rest.total() - rest["none"], rest.total())],
        "All other labels, taken for a pose of another shape": others,
    }
    for name, parts in rows.items():
        count, total = map(sum, zip(*parts, strict=True))
        print(f"{name}: {count} of {total} ({count / total:.1%})")
