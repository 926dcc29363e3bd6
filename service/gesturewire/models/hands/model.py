"""The default model, `hands`: features of the tracked hand and of the motion maps, read by a temporal head."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.models.base import ModelInput, check_shapes
from gesturewire.models.hands import head, head_kernels
from gesturewire.models.hands.features import FRAME_MS, MIRROR, FeatureState
from gesturewire.models.hands.vocabulary import LABELS, mirrored_columns
from gesturewire.models.spec import ModelSpec
from gesturewire.perception.motion import NO_MOTION
from gesturewire.perception.observation import Observation
from gesturewire_client.protocol import Modality


class HandsState(NamedTuple):
    features: FeatureState
    cache: Floats


class HandsModel:
    name = "colour"
    modality = Modality.COLOUR
    working_side = 1280  # A distant person's view is cut from this.
    reads_people = True

    def __init__(self, spec: ModelSpec, weights: Mapping[str, Floats]) -> None:
        self._mirrored_columns = np.array(mirrored_columns(spec.labels))
        fits = (spec.labels[: len(LABELS)], spec.window_frames) == (LABELS, head.WINDOW_FRAMES)
        check_shapes(spec, weights, head.weight_shapes(int(self._mirrored_columns.max()) + 1) if fits else {})
        self.parameters = sum(array.size for array in weights.values())
        self._head = head.StreamingHead(weights)
        self._empty = HandsState(FeatureState(), self._head.empty_cache(variants=2))
        # One step compiles the kernels, so that no stream has to wait for that.
        nothing = Observation.of_whole_frame(1)
        self.step([ModelInput(nothing, nothing.people[0], FRAME_MS, 1, None)])

    def step(self, inputs: Sequence[ModelInput[HandsState]]) -> list[tuple[HandsState, Floats]]:
        states = [item.state or self._empty for item in inputs]
        described = [s.features.describe(item.person, item.elapsed_ms) for s, item in zip(states, inputs, strict=True)]
        features = np.array([row for _, row in described])[:, None]
        maps = np.array([(item.person.motion or NO_MOTION).maps for item in inputs])[:, None]
        # Each frame is scored as it is and mirrored, which is steadier and treats both hands alike.
        caches, logits = self._head.step(
            [state.cache for state in states],
            np.concatenate([features, features * MIRROR], 1),
            np.concatenate([maps, maps[..., ::-1]], 1),
            [item.ticks for item in inputs],
        )
        probabilities = head_kernels.probabilities(logits, self._mirrored_columns)
        return [
            (HandsState(later, cache), row)
            for (later, _), cache, row in zip(described, caches, probabilities, strict=True)
        ]
