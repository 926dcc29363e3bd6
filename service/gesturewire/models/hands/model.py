"""`hands` behind the interface that every architecture shares."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gesturewire.arrays import Array, Floats, Integers, Points
from gesturewire.backends import Backend
from gesturewire.kernels import kernel
from gesturewire.models.base import Cache, EncoderInput
from gesturewire.models.folder import check_shapes
from gesturewire.models.hands import head
from gesturewire.models.hands.features import FRAME_MS, MIRROR, WITHOUT_MOTION
from gesturewire.models.hands.streaming_head import StreamingHead, open_head
from gesturewire.models.hands.vocabulary import LABELS, MIRRORED_COLUMNS
from gesturewire.models.spec import ModelSpec
from gesturewire.perception.hand_networks import Hand, HandNetworks
from gesturewire.perception.motion import NO_MOTION
from gesturewire.perception.motion_regions import FrameMotion
from gesturewire.perception.perceiver import EncoderState, observe
from gesturewire.perception.tracker_weights import ensure_tracker_weights
from gesturewire_client.protocol import Modality

TAUGHT = "taught."
"""Prefixes the weights of a second head, for a user's own gestures. The built-in one stays as it was."""
OTHER, UNDER_WAY, FIRST_TAUGHT = range(3)
"""That head's outputs. While a taught gesture is under way, its parts must not fire as built-in ones."""

_MIRRORED_COLUMNS = np.array(MIRRORED_COLUMNS)


class HandsModel:
    name = "colour"
    modality = Modality.COLOUR
    working_side = 640

    def __init__(self, spec: ModelSpec, weights: dict[str, Floats], backend: Backend, weights_dir: Path | None) -> None:
        check_shapes(spec, weights, _expected_shapes(spec))
        self.parameters = sum(array.size for array in weights.values())
        self.networks = HandNetworks(backend, ensure_tracker_weights(weights_dir))
        self._runtime = backend
        taught = {name.removeprefix(TAUGHT): array for name, array in weights.items() if name.startswith(TAUGHT)}
        # The built-in head judges each frame as it is and mirrored, which is steadier and treats both hands alike.
        self._built_in, blank = open_head({name: weights[name] for name in head.weight_shapes(len(LABELS))}, backend, 2)
        self._taught: StreamingHead | None
        self._taught, taught_blank = open_head(taught, backend, 1) if taught else (None, None)
        self._blank = blank, taught_blank
        self._compile_kernels()

    def new_state(self) -> EncoderState:
        return EncoderState()

    def encode(self, inputs: Sequence[EncoderInput]) -> Array:
        return self.embed(*observe(self.networks, inputs))

    def embed(self, features: Floats, maps: Floats) -> Array:
        """(frames, views, WIDTH)."""
        both = np.concatenate([features, features * MIRROR]), np.concatenate([maps, maps[..., ::-1]])
        views = self._built_in.embed(*both).reshape(2, len(features), head.WIDTH)
        if self._taught:
            # A few recordings cannot show how the rest of the picture varies, so it is taught the hand alone.
            views = self._runtime.stack([*views, self._taught.embed(features * WITHOUT_MOTION, 0 * maps)])
        return views.swapaxes(0, 1)

    def update_cache(self, caches: Sequence[Cache | None], features: Array) -> list[Cache]:
        built_in, taught = zip(*(cache or self._blank for cache in caches), strict=True)
        advanced = self._taught.advance(taught, features[:, 2:]) if self._taught else taught
        return list(zip(self._built_in.advance(built_in, features[:, :2]), advanced, strict=True))

    def classify(self, caches: Sequence[Cache]) -> Floats:
        built_in = _probabilities(self._built_in.logits([cache[0] for cache in caches]), _MIRRORED_COLUMNS)
        if not self._taught:
            return built_in
        taught = _probabilities(self._taught.logits([cache[1] for cache in caches]), _MIRRORED_COLUMNS)
        built_in *= taught[:, [OTHER]]
        built_in[:, 0] += taught[:, UNDER_WAY]
        return np.hstack([built_in, taught[:, FIRST_TAUGHT:]])

    def starts_afresh(self, carry: EncoderState) -> bool:
        """Or a swipe towards where the other hand was would look like a return stroke."""
        return carry.track.switched

    def at_rest(self, carry: EncoderState) -> bool:
        return bool(carry.calm_ms > head.WINDOW_FRAMES * FRAME_MS)

    def landmarks(self, carry: EncoderState) -> Points | None:
        points = carry.points
        return None if points is None else np.asarray(points.real * carry.height / carry.width + 1j * points.imag)

    def _compile_kernels(self) -> None:
        """Follows a made-up hand for one frame, so that no stream has to wait for the compiler."""
        pixels, carry = np.zeros((64, 64, 3), np.uint8), EncoderState(64, 64)
        carry.track.adopt(Hand(np.arange(21) * (1 + 1j), 1, 0), FrameMotion(pixels, NO_MOTION[0], FRAME_MS))
        self.classify(self.update_cache([None], self.encode([EncoderInput(pixels, FRAME_MS, carry)])))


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
