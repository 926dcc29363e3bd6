"""Matches the labels that people type to one spelling each."""

import unicodedata
from dataclasses import replace

from gesturewire.datasets.clips import Clip, Span
from gesturewire.errors import UserError
from gesturewire.models.spec import BACKGROUND, ModelSpec

_BACKGROUNDS = (BACKGROUND, "no gesture", "doing other things")  # the last two are Jester's


class Vocabulary:
    """With a spec it holds that model's labels. Without one, it takes each new label as first spelled."""

    def __init__(self, spec: ModelSpec | None = None) -> None:
        self._spec = spec
        self._spellings = {_key(label): label for label in (*(spec.labels if spec else ()), BACKGROUND)}

    def spell(self, label: str, place: object) -> str:
        if any(unicodedata.category(character) == "Cc" for character in label.strip()):
            raise UserError(f"{place}: the label {label!r} holds a control character.")
        if self._spec and _key(label) not in self._spellings:
            raise UserError(f"{place}: the label {label!r} is not one of {', '.join(self._spellings.values())}.")
        return self._spellings.setdefault(_key(label), unicodedata.normalize("NFC", label.strip()))

    def is_background(self, spelled: str) -> bool:
        return spelled not in self._spec.gesture_labels if self._spec else _key(spelled) in _BACKGROUNDS

    def label_whole(self, clip: Clip, label: str, place: object) -> Clip:
        """A trimmed clip, which is all one class."""
        spelled = self.spell(label, place)
        return (
            replace(clip, background=spelled) if self.is_background(spelled) else replace(clip, spans=[Span(spelled)])
        )


def _key(label: str) -> str:
    return unicodedata.normalize("NFC", label.strip().casefold())  # macOS stores the accents in names apart
