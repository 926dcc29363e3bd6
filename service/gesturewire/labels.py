"""Reads a label as people type it, so that `STOP` and `Swipe Left` mean the same in every option and file."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache


def find_label(typed: str, labels: Sequence[str]) -> str | None:
    """The label that was meant. A model can have both `Swipe Left` and `swipe_left`, so the closest match wins."""
    for spelling in str, _fold_case, snake_case:
        wanted = spelling(typed)
        if found := next((label for label in labels if spelling(label) == wanted), None):
            return found
    return None


@lru_cache(maxsize=8192)
def snake_case(label: str) -> str:
    """Convert to snake case. A hyphen separates words only between letters, so `turn -90` and `turn 90` differ."""
    return re.sub(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])", "_", _fold_case(label))


@lru_cache(maxsize=8192)
def _fold_case(label: str) -> str:
    """Fold the case, drop what a paste can bring unseen, and compose the accents, which macOS stores decomposed."""
    visible = "".join(character for character in label if unicodedata.category(character) != "Cf")
    return unicodedata.normalize("NFC", visible.strip().casefold())
