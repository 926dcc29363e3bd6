"""The default model, `hands`: features of the tracked hand and of the motion maps, read by a temporal head."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Floats, Integers
from gesturewire.kernels import kernel
from gesturewire.models.base import ModelInput
from gesturewire.models.folder import check_shapes
from gesturewire.models.hands import head
from gesturewire.models.hands.features import FRAME_MS, HAND_ALONE, MIRROR, FeatureState, with_context_ignored
from gesturewire.models.hands.streaming_head import StreamingHead
from gesturewire.models.hands.vocabulary import LABELS, MIRRORED_COLUMNS
from gesturewire.models.spec import WHOLE_FRAME_HAND_FEATURES, ModelSpec
from gesturewire.perception.motion import NO_MOTION
from gesturewire.perception.observation import Observation
from gesturewire_client.protocol import Modality

TAUGHT = "taught."
"""This prefix marks the weights of a second head, for a user's own gestures. The built-in head stays as it was."""
OTHER, UNDER_WAY, FIRST_TAUGHT = range(3)
"""That head's outputs. While a taught gesture is under way, its parts must not fire as built-in ones."""

_MIRRORED_COLUMNS = np.array(MIRRORED_COLUMNS)


class HandsState(NamedTuple):
    features: FeatureState
    cache: Floats
    taught_cache: Floats | None


class HandsModel:
    name = "colour"
    modality = Modality.COLOUR
    working_side = 1280  # A distant person's view is cut from this.
    reads_people = True

    def __init__(self, spec: ModelSpec, weights: dict[str, Floats]) -> None:
        if spec.features == WHOLE_FRAME_HAND_FEATURES:
            weights = with_context_ignored(weights)
        check_shapes(spec, weights, _expected_shapes(spec))
        self.parameters = sum(array.size for array in weights.values())
        taught = {name.removeprefix(TAUGHT): array for name, array in weights.items() if name.startswith(TAUGHT)}
        built_in = {name: weights[name] for name in head.weight_shapes(len(LABELS))}
        self._built_in = StreamingHead(built_in)
        self._taught = StreamingHead(taught) if taught else None
        taught_cache = self._taught.empty_cache(views=1) if self._taught else None
        self._empty = HandsState(FeatureState(), self._built_in.empty_cache(views=2), taught_cache)
        # One step compiles the kernels, so that no stream has to wait for that.
        nothing = Observation.of_whole_frame(1)
        self.step([ModelInput(nothing, nothing.people[0], FRAME_MS, 1, None)])

    def step(self, inputs: Sequence[ModelInput[HandsState]]) -> list[tuple[HandsState, Floats]]:
        states, rows = zip(*map(self._describe, inputs), strict=True)
        features, ticks = np.array(rows)[:, None], [item.ticks for item in inputs]
        maps = np.array([(item.person.motion or NO_MOTION).maps for item in inputs])[:, None]
        # The built-in head scores each frame as it is and mirrored, which is steadier and treats both hands alike.
        views = np.concatenate([features, features * MIRROR], 1), np.concatenate([maps, maps[..., ::-1]], 1)
        caches, logits = self._built_in.step([state.cache for state in states], *views, ticks)
        probabilities, taught_caches = _probabilities(logits, _MIRRORED_COLUMNS), [s.taught_cache for s in states]
        if self._taught:
            # A few recordings cannot show how the rest of a picture varies, so this head sees only the hand.
            taught_caches, logits = self._taught.step(taught_caches, features * HAND_ALONE, 0 * maps, ticks)
            probabilities = _with_taught(probabilities, _probabilities(logits, _MIRRORED_COLUMNS))
        return [
            (HandsState(state.features, cache, taught_cache), row)
            for state, cache, taught_cache, row in zip(states, caches, taught_caches, probabilities, strict=True)
        ]

    def _describe(self, item: ModelInput[HandsState]) -> tuple[HandsState, Floats]:
        """The frame's features, and the stream's state with its caches not yet advanced."""
        state = item.state or self._empty
        later, features = state.features.describe(item.person, item.elapsed_ms)
        return state._replace(features=later), features


def _with_taught(built_in: Floats, taught: Floats) -> Floats:
    """The built-in gestures share the probability that no taught gesture is made or under way."""
    shared = built_in * taught[:, [OTHER]]
    shared[:, 0] += taught[:, UNDER_WAY]
    return np.hstack([shared, taught[:, FIRST_TAUGHT:]])


def _expected_shapes(spec: ModelSpec) -> dict[str, tuple[int, ...]]:
    if (spec.labels[: len(LABELS)], spec.window_frames) != (LABELS, head.WINDOW_FRAMES):
        return {}
    added = len(spec.labels) - len(LABELS)
    taught = head.weight_shapes(FIRST_TAUGHT + added) if added else {}
    return head.weight_shapes(len(LABELS)) | {TAUGHT + name: shape for name, shape in taught.items()}


@kernel
def _probabilities(logits: Floats, mirrored_columns: Integers) -> Floats:
    """The softmax of the mean of (streams, views, classes). A second view is the mirrored one."""
    streams, views, classes = logits.shape
    odds = np.empty((streams, classes), np.float32)
    for stream in range(streams):
        highest, total = -math.inf, 0.0
        for label in range(classes):
            other = logits[stream, 1, mirrored_columns[label]] if views > 1 else logits[stream, 0, label]
            odds[stream, label] = (logits[stream, 0, label] + other) / 2
            highest = max(highest, odds[stream, label])
        for label in range(classes):
            odds[stream, label] = math.exp(odds[stream, label] - highest)
            total += odds[stream, label]
        for label in range(classes):
            odds[stream, label] /= total
    return odds
