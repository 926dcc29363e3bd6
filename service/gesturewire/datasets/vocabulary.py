"""Normalises labels, so that the different ways of typing one label get one spelling."""

import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from gesturewire.datasets.clips import Clip, Span
from gesturewire.errors import UserError
from gesturewire.labels import find_label, snake_case
from gesturewire.models.spec import BACKGROUND, ModelSpec
from gesturewire_client.taught import is_blank

_BACKGROUND_CLASSES = BACKGROUND, "no_gesture", "doing_other_things"  # Jester has the last two as separate classes.
_BACKGROUND_SYNONYMS = "background", "backgrounds", "no_gestures", "non_gesture", "not_a_gesture"
# These often mean background, but each is also a word that someone may sign.
_PERHAPS_BACKGROUND = "bg", "idle", "negative", "negatives", "neutral", "noise", "nothing", "null", "other", "others"

log = logging.getLogger(__name__)


class Vocabulary:
    """The canonical spelling of each label.

    With a spec, only that model's labels are accepted. Without one, a label that matches one of `known` takes that
    spelling, and a new label keeps its first spelling.
    """

    def __init__(self, spec: ModelSpec | None = None, known: Sequence[str] = ()) -> None:
        self._spec = spec
        self._labels = list(dict.fromkeys([*(spec.labels if spec else known), BACKGROUND]))
        self._synonyms = _BACKGROUND_SYNONYMS + (_BACKGROUND_CLASSES if spec else ())
        self._spelled: dict[str, str] = {}

    def spell(self, label: str, place: object) -> str:
        """Return the label's canonical spelling. `place` says where the label was found, for messages."""
        if label not in self._spelled:
            self._spelled[label] = self._look_up(label, place)
        return self._spelled[label]

    def _look_up(self, label: str, place: object) -> str:
        if any(unicodedata.category(character) == "Cc" for character in label.strip()):
            raise UserError(f"{place}: the label {label!r} holds a control character.")
        if is_blank(label):
            raise UserError(f"{place}: the label {label!r} is blank.")
        if found := find_label(label, self._labels):
            return found
        if (words := snake_case(label)) in self._synonyms:
            return BACKGROUND
        if self._spec:
            raise UserError(f"{place}: the label {label!r} is not one of {', '.join(self._labels)}.")
        if words in _PERHAPS_BACKGROUND:
            log.warning("%s: %r is taken for a gesture. If nothing should fire there, call it 'none'.", place, label)
        self._labels.append(spelled := unicodedata.normalize("NFC", label.strip()))
        return spelled

    def is_background(self, spelled: str) -> bool:
        return spelled not in self._spec.gesture_labels if self._spec else snake_case(spelled) in _BACKGROUND_CLASSES

    def label_whole(self, clip: Clip, label: str, place: object) -> Clip:
        """Give one label to the whole of a trimmed clip."""
        spelled = self.spell(label, place)
        return (
            replace(clip, background=spelled) if self.is_background(spelled) else replace(clip, spans=[Span(spelled)])
        )
