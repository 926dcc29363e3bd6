"""`hands` behind the interface that every model shares."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.errors import UserError
from gesturewire.models.base import EncoderInput
from gesturewire.models.hands import head
from gesturewire.models.hands.features import MIRROR, FeatureStream
from gesturewire.models.hands.motion import MotionSensor, make_thumbnail
from gesturewire.models.hands.networks import HandNetworks
from gesturewire.models.hands.scene import Scene
from gesturewire.models.hands.tracker import Track, track_hands
from gesturewire.models.hands.tracker_weights import ensure_tracker_weights
from gesturewire.models.hands.vocabulary import LABELS, MIRRORED_COLUMNS
from gesturewire.models.runtimes import Runtime
from gesturewire.models.spec import ModelSpec


@dataclass(slots=True)
class Carry:
    width: int = 1
    height: int = 1
    track: Track = field(default_factory=Track)
    motion: MotionSensor = field(default_factory=MotionSensor)
    features: FeatureStream = field(default_factory=FeatureStream)

    def fit_to(self, width: int, height: int) -> None:
        """A stream that changes resolution keeps its hand; one that changes shape is a new view."""
        if abs(width * self.height / (height * self.width) - 1) < 0.02:
            self.track.rescale(height / self.height)
        else:
            self.track, self.motion, self.features = Track(), MotionSensor(), FeatureStream()
        self.width, self.height = width, height


class HandsModel:
    feature_shape: tuple[int, ...] = (2, head.WIDTH)
    working_side = 640

    def __init__(self, spec: ModelSpec, weights: dict[str, Floats], runtime: Runtime, weights_dir: Path | None) -> None:
        shapes = {name: array.shape for name, array in weights.items()}
        if shapes != head.weight_shapes(len(LABELS)) or (spec.labels, spec.window_frames) != (
            LABELS,
            head.WINDOW_FRAMES,
        ):
            raise UserError(f"The weights of model {spec.name!r} do not fit its model.json: restore or retrain it.")
        self.spec, self.runtime = spec, runtime
        self.parameters = sum(array.size for array in weights.values())
        self._weights = {name: runtime.upload(array) for name, array in weights.items()}
        self._networks = HandNetworks(runtime, ensure_tracker_weights(weights_dir))

    def new_carry(self) -> Carry:
        return Carry()

    def observe(self, inputs: Sequence[EncoderInput]) -> tuple[Floats, Floats]:
        """The part of encoding that is not learned here: each frame's features and motion maps."""
        maps, streams = [], []
        for frame in inputs:
            height, width = frame.pixels.shape[:2]
            if (width, height) != (frame.carry.width, frame.carry.height):
                frame.carry.fit_to(width, height)
            maps.append(frame.carry.motion.update(make_thumbnail(frame.pixels), frame.elapsed_ms))
            streams.append((frame.carry.track, Scene(frame.pixels, maps[-1][0], frame.elapsed_ms)))
        track_hands(self._networks, streams)
        features = []
        for frame, frame_maps in zip(inputs, maps, strict=True):
            carry, hand = frame.carry, frame.carry.track.hand
            points, handedness = (hand.points / carry.height, hand.handedness) if hand else (None, 0)
            if carry.track.switched:
                carry.features.forget_hand()
            aspect = carry.width / carry.height
            features.append(carry.features.update(points, handedness, frame_maps, aspect, frame.elapsed_ms))
        return np.stack(features), np.stack(maps)

    def embed(self, features: Floats, maps: Floats) -> Floats:
        """Each frame is embedded as it is and mirrored. Judging both is steadier, and treats the two hands alike."""
        views = np.concatenate([features, features * MIRROR]), np.concatenate([maps, maps[..., ::-1]])
        embedded = self.runtime.download(head.embed(self._weights, *map(self.runtime.upload, views)))
        return embedded.reshape(2, len(features), head.WIDTH).swapaxes(0, 1)

    def encode(self, inputs: Sequence[EncoderInput]) -> Floats:
        return self.embed(*self.observe(inputs))

    def classify(self, windows: Floats) -> Floats:
        views = self.runtime.upload(np.concatenate([windows[:, :, 0], windows[:, :, 1]]))
        plain, mirrored = np.split(self.runtime.download(head.window_logits(self._weights, views)), 2)
        logits = (plain + mirrored[:, MIRRORED_COLUMNS]) / 2
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def landmarks(self, carry: Carry) -> Points | None:
        hand = carry.track.hand
        return np.asarray(hand.points.real / carry.width + 1j * hand.points.imag / carry.height) if hand else None
