"""Adapts the model folders of earlier releases as they are loaded. No other module knows what they looked like.

| Format | Difference from the next one |
| --- | --- |
| 1 | Only fields that have defaults are missing. |
| 2 | The features are not named. `hands` reads the whole frame and no context, and may have a second head. |
| 3 | The tracker's config is not saved. |
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.models.base import ModelInput, check_shapes
from gesturewire.models.hands import head
from gesturewire.models.hands.features import FEATURE_SIZE, HAND_ALONE, FeatureState, without
from gesturewire.models.hands.model import HandsModel, HandsState
from gesturewire.models.hands.vocabulary import LABELS
from gesturewire.models.spec import FUSED, Architecture, ModelSpec
from gesturewire.perception.motion import NO_MOTION

# The names of feature sets are spelled out, because what an old folder reads must not follow a later renaming.
_WHOLE_FRAME_FEATURES, _PEOPLE_FEATURES, _PICTURE_FEATURES = "hand-and-motion-1", "people-and-context-1", "pictures-1"
_WHOLE_FRAME_COLUMNS = without("body", "other hand", "flow", "lead").astype(bool)

_SECOND_HEAD = "taught."
_OTHER, _UNDER_WAY, _FIRST_TAUGHT = range(3)
"""The second head's outputs. While a taught gesture is under way, its parts must not fire as built-in ones."""


def upgraded_fields(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The content of a `model.json` of any format, as the current one would have it. It keeps its version."""
    fields, is_hands = dict(saved), saved["architecture"] == Architecture.HANDS
    if saved["format_version"] < 3 and saved["architecture"] != FUSED:
        fields["features"] = _WHOLE_FRAME_FEATURES if is_hands else _PICTURE_FEATURES
    if is_hands and fields.get("features") == _WHOLE_FRAME_FEATURES:
        fields |= {"features": _PEOPLE_FEATURES, "tracker": {"find_faces": False}}
    if is_hands and fields.get("tracker") is None:
        fields["tracker"] = {}  # The config's defaults are what these folders have always been served with.
    return fields


def upgraded_weights(saved: Mapping[str, Floats]) -> dict[str, Floats]:
    """The weights, with zeros for the features that a head from format 1 or 2 was not trained on."""
    weights = dict(saved)
    for name in ("features1", f"{_SECOND_HEAD}features1"):
        if name in saved and saved[name].shape[:1] == (_WHOLE_FRAME_COLUMNS.sum(),):
            weights[name] = np.zeros((FEATURE_SIZE, *saved[name].shape[1:]), np.float32)
            weights[name][_WHOLE_FRAME_COLUMNS] = saved[name]
    return weights


def has_second_head(weights: Mapping[str, Floats]) -> bool:
    return any(name.startswith(_SECOND_HEAD) for name in weights)


class _TwoHeadState(NamedTuple):
    built_in: HandsState | None
    features: FeatureState
    cache: Floats


class TwoHeadModel:
    """A `hands` model that 0.3.0 taught new gestures, for which it trained a second head that sees only the hand."""

    name = HandsModel.name
    modality = HandsModel.modality
    working_side = HandsModel.working_side
    reads_people = True

    def __init__(self, spec: ModelSpec, weights: Mapping[str, Floats]) -> None:
        first = {name: array for name, array in weights.items() if not name.startswith(_SECOND_HEAD)}
        second = {name.removeprefix(_SECOND_HEAD): array for name, array in weights.items() if name not in first}
        check_shapes(spec, second, head.weight_shapes(_FIRST_TAUGHT + len(spec.labels) - len(LABELS)))
        self.parameters = sum(array.size for array in weights.values())
        self._built_in = HandsModel(spec.model_copy(update={"labels": spec.labels[: len(LABELS)]}), first)
        self._head = head.StreamingHead(second)
        self._empty = _TwoHeadState(None, FeatureState(), self._head.empty_cache(variants=1))

    def step(self, inputs: Sequence[ModelInput[_TwoHeadState]]) -> list[tuple[_TwoHeadState, Floats]]:
        return [self._step(item) for item in inputs]

    def _step(self, item: ModelInput[Any]) -> tuple[_TwoHeadState, Floats]:
        state = item.state or self._empty
        [(built_in_state, built_in)] = self._built_in.step([replace(item, state=state.built_in)])
        features, row = state.features.describe(item.person, item.elapsed_ms)
        hand, no_maps = (row * HAND_ALONE)[None, None], NO_MOTION.maps[None, None]
        [cache], [[logits]] = self._head.step([state.cache], hand, no_maps, [item.ticks])
        odds = np.exp(logits - logits.max())
        taught = odds / odds.sum()
        # The built-in gestures share the probability that no taught gesture is made or under way.
        shared = built_in * taught[_OTHER]
        shared[0] += taught[_UNDER_WAY]
        return _TwoHeadState(built_in_state, features, cache), np.concatenate([shared, taught[_FIRST_TAUGHT:]])
