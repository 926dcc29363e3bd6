"""Normalises labels, so that the different ways of typing one label get one spelling."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from gesturewire.datasets.clips import Clip, Span
from gesturewire.errors import UserError
from gesturewire.models.spec import BACKGROUND, ModelSpec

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
        # A model can have both `Swipe Left` and `swipe_left`, so a match by case alone is tried first.
        self._by_case = {_fold_case(label): label for label in self._labels}
        self._by_words = dict.fromkeys(_BACKGROUND_SYNONYMS + (_BACKGROUND_CLASSES if spec else ()), BACKGROUND)
        self._by_words |= {_snake_case(label): label for label in reversed(self._labels)}

    def spell(self, label: str, place: object) -> str:
        """Return the label's canonical spelling. `place` says where the label was found, for messages."""
        if any(unicodedata.category(character) == "Cc" for character in label.strip()):
            raise UserError(f"{place}: the label {label!r} holds a control character.")
        words = _snake_case(label)
        if spelled := self._by_case.get(_fold_case(label)) or self._by_words.get(words):
            return spelled
        if self._spec:
            raise UserError(f"{place}: the label {label!r} is not one of {', '.join(self._labels)}.")
        if words in _PERHAPS_BACKGROUND:
            log.warning("%s: %r is taken for a gesture. If nothing should fire there, call it 'none'.", place, label)
        return self._by_words.setdefault(words, unicodedata.normalize("NFC", label.strip()))

    def is_background(self, spelled: str) -> bool:
        return spelled not in self._spec.gesture_labels if self._spec else _snake_case(spelled) in _BACKGROUND_CLASSES

    def label_whole(self, clip: Clip, label: str, place: object) -> Clip:
        """Give one label to the whole of a trimmed clip."""
        spelled = self.spell(label, place)
        return (
            replace(clip, background=spelled) if self.is_background(spelled) else replace(clip, spans=[Span(spelled)])
        )


def _fold_case(label: str) -> str:
    """Fold the case and normalise the Unicode, since macOS stores the accents in file names decomposed."""
    return unicodedata.normalize("NFC", label.strip().casefold())


def _snake_case(label: str) -> str:
    """Convert to snake case. A hyphen separates words only between letters, so `turn -90` and `turn 90` differ."""
    return re.sub(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])", "_", _fold_case(label))
