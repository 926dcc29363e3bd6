"""`hands` behind the interface that every architecture shares."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gesturewire.arrays import Array, Floats, Points
from gesturewire.models.base import Cache, EncoderInput
from gesturewire.models.folder import check_shapes
from gesturewire.models.hands import head
from gesturewire.models.hands.features import FRAME_MS, MIRROR, WITHOUT_MOTION
from gesturewire.models.hands.motion import NO_MOTION
from gesturewire.models.hands.networks import HandNetworks
from gesturewire.models.hands.observer import Carry, observe
from gesturewire.models.hands.running_head import RunningHead
from gesturewire.models.hands.tracker_weights import ensure_tracker_weights
from gesturewire.models.hands.vocabulary import LABELS, MIRRORED_COLUMNS
from gesturewire.models.runtimes import Runtime
from gesturewire.models.spec import ModelSpec
from gesturewire_client.protocol import Modality

TAUGHT = "taught."
"""Prefixes the weights of a second head, for a user's own gestures. The built-in one stays as it was."""
OTHER, UNDER_WAY, FIRST_TAUGHT = range(3)
"""That head's outputs. While a taught gesture is under way, its parts must not fire as built-in ones."""


class HandsMember:
    name = "colour"
    modality = Modality.COLOUR
    working_side = 640

    def __init__(self, spec: ModelSpec, weights: dict[str, Floats], runtime: Runtime, weights_dir: Path | None) -> None:
        check_shapes(spec, weights, _expected_shapes(spec))
        self.parameters = sum(array.size for array in weights.values())
        self.networks = HandNetworks(runtime, ensure_tracker_weights(weights_dir))
        self._runtime = runtime
        taught = {name.removeprefix(TAUGHT): array for name, array in weights.items() if name.startswith(TAUGHT)}
        self._built_in = RunningHead({name: weights[name] for name in head.weight_shapes(len(LABELS))}, runtime)
        self._taught = RunningHead(taught, runtime) if taught else None
        # The built-in head judges each frame as it is and mirrored, which is steadier and treats both hands alike.
        views = [self._built_in, self._built_in, self._taught]
        self._blank = runtime.stack([view.blank for view in views if view])

    def new_carry(self) -> Carry:
        return Carry()

    def encode(self, inputs: Sequence[EncoderInput]) -> Array:
        return self.embed(*observe(self.networks, inputs))

    def embed(self, features: Floats, maps: Floats) -> Array:
        """(frames, views, WIDTH)."""
        both = np.concatenate([features, features * MIRROR]), np.concatenate([maps, maps[..., ::-1]])
        views = self._built_in.embed(*both).reshape(2, len(features), head.WIDTH)
        if self._taught:
            # A few recordings cannot show how the rest of the picture varies, so it is taught the hand alone.
            views = self._runtime.stack([*views, self._taught.embed(features * WITHOUT_MOTION, NO_MOTION[None])])
        return views.swapaxes(0, 1)

    def remember(self, caches: Sequence[Cache | None], features: Array) -> list[Cache]:
        histories = self._runtime.stack([self._blank if cache is None else cache for cache in caches])
        built_in = histories[:, :2]
        flat = self._built_in.advance(
            built_in.reshape(-1, *built_in.shape[2:]), features[:, :2].reshape(-1, head.WIDTH)
        )
        histories[:, :2] = flat.reshape(built_in.shape)
        if self._taught:
            histories[:, 2] = self._taught.advance(histories[:, 2], features[:, 2])
        return self._runtime.unstack(histories)

    def classify(self, caches: Sequence[Cache]) -> Floats:
        tops = self._runtime.stack([cache[:, -1] for cache in caches])
        logits = self._built_in.logits(tops[:, :2])
        built_in = _softmax((logits[:, 0] + logits[:, 1][:, MIRRORED_COLUMNS]) / 2)
        if not self._taught:
            return built_in
        taught = _softmax(self._taught.logits(tops[:, 2]))
        built_in *= taught[:, [OTHER]]
        built_in[:, 0] += taught[:, UNDER_WAY]
        return np.hstack([built_in, taught[:, FIRST_TAUGHT:]])

    def starts_afresh(self, carry: Carry) -> bool:
        """Or a swipe towards where the other hand was would look like a return stroke."""
        return carry.track.switched

    def at_rest(self, carry: Carry) -> bool:
        return bool(carry.calm_ms > head.WINDOW_FRAMES * FRAME_MS)

    def landmarks(self, carry: Carry) -> Points | None:
        points = carry.points
        return None if points is None else np.asarray(points.real * carry.height / carry.width + 1j * points.imag)


def _expected_shapes(spec: ModelSpec) -> dict[str, tuple[int, ...]]:
    if (spec.labels[: len(LABELS)], spec.window_frames) != (LABELS, head.WINDOW_FRAMES):
        return {}
    added = len(spec.labels) - len(LABELS)
    taught = head.weight_shapes(FIRST_TAUGHT + added) if added else {}
    return head.weight_shapes(len(LABELS)) | {TAUGHT + name: shape for name, shape in taught.items()}


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
