"""Makes a gesture from its takes: its kind, its templates and its threshold."""

from collections.abc import Mapping, Sequence

import numpy as np

from gesturewire.models.spec import BACKGROUND
from gesturewire.models.taught.keyframes import pack, thinned
from gesturewire.teaching.distances import Example, distances
from gesturewire.teaching.references import references
from gesturewire.teaching.takes import Take
from gesturewire_client.taught import FORMAT_VERSION, MAX_KEYFRAMES, MAX_TEMPLATES, Kind, TaughtGesture

# The threshold grows with the distance between the takes, within these bounds. A few takes in a row are more alike
# than later ones will be, which is why it has some slack too.
_SPREAD, _SLACK, _BOUNDS = 1.3, 0.13, {"motion": (0.24, 0.4), "pose": (0.22, 0.28)}
_EVERYDAY_ALLOWED = 2  # The simulator's signs are random, so a few are as much like any gesture as its own takes are.
_MARGIN = 0.9


class Draft:
    """A gesture that has not been checked yet. `negatives` are the user's examples of what must not fire."""

    def __init__(
        self, label: str, takes: Mapping[str, Take | None], kind: Kind | None, negatives: Sequence[Example]
    ) -> None:
        self.label, self.takes = label, takes
        found = {name: take for name, take in self.takes.items() if take}
        self.kind = kind or _likelier_kind(list(found.values()))
        shown = {name: take.template(self.kind) for name, take in found.items()}
        self.templates = {name: thinned(path, MAX_KEYFRAMES) for name, path in shown.items() if path is not None}
        """The template of each take that has one."""
        self.max_distance, self.is_everyday = _BOUNDS[self.kind][0], False
        """`is_everyday` is true when everyday movement has pushed the threshold below what the takes need."""
        self.needed_distance = self.max_distance
        """The threshold that the takes alone would set."""
        self._by_typicality = list(self.templates)
        if len(self.templates) > 1:
            self._set_threshold([Example.of(found[name]) for name in self.templates], negatives)

    @property
    def is_too_tight(self) -> bool:
        """True when the threshold leaves no room for another day's performance, however alike the takes are."""
        return self.max_distance < _BOUNDS[self.kind][0] * 0.6

    def gesture(self, names: Sequence[str]) -> TaughtGesture:
        """The gesture that the most typical of these takes make."""
        chosen = [name for name in self._by_typicality if name in names][:MAX_TEMPLATES]
        return TaughtGesture(
            format_version=FORMAT_VERSION,
            label=self.label,
            kind=self.kind,
            max_distance=round(self.max_distance, 3),
            templates=[pack(self.templates[name]) for name in chosen],
        )

    def _set_threshold(self, own: Sequence[Example], negatives: Sequence[Example]) -> None:
        names, templates = list(self.templates), list(self.templates.values())
        between = distances(self.kind, templates, own)
        typical = np.argsort(np.median(between, axis=0), kind="stable")
        self._by_typicality = [names[index] for index in typical]
        np.fill_diagonal(between, np.inf)
        spread = float(np.median(between.min(axis=1)))
        wanted = self.needed_distance = float(np.clip(_SPREAD * spread + _SLACK, *_BOUNDS[self.kind]))
        kept = [templates[index] for index in typical[: MAX_TEMPLATES + 1]]
        everyday = np.sort(distances(self.kind, kept, references()[BACKGROUND]).min(axis=1))[_EVERYDAY_ALLOWED]
        allowed = _MARGIN * float(distances(self.kind, kept, negatives).min(initial=everyday))
        self.max_distance = max(min(wanted, allowed), 0.01)
        self.is_everyday = spread < wanted and allowed < min(_SPREAD * spread, wanted)


def _likelier_kind(takes: Sequence[Take]) -> Kind:
    """The kind that most takes suggest. A tie goes to the kind that more of them can serve, and then to motion."""

    def support(kind: Kind) -> tuple[int, int]:
        return sum(take.likelier_kind == kind for take in takes), sum(t.template(kind) is not None for t in takes)

    return "pose" if support("pose") > support("motion") else "motion"
