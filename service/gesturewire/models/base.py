"""What every architecture provides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gesturewire.arrays import Floats, Pixels, Points
from gesturewire.models.runtimes import Runtime
from gesturewire.models.spec import ModelSpec


@dataclass(frozen=True, slots=True)
class EncoderInput:
    pixels: Pixels
    """Upright and unmirrored."""
    elapsed_ms: float
    carry: Any
    """The stream's own state, from `Model.new_carry`. Encoding updates it."""


class Model(Protocol):
    """A per-frame encoder and a temporal head. It holds no stream's state, so threads and sessions can share it."""

    spec: ModelSpec
    runtime: Runtime
    parameters: int
    feature_shape: tuple[int, ...]
    working_side: int
    """Detail beyond this many pixels on a frame's longer side is of no use to it."""

    def new_carry(self) -> Any: ...

    def encode(self, inputs: Sequence[EncoderInput]) -> Floats:
        """One feature for each frame. No two frames may share a carry."""

    def classify(self, windows: Floats) -> Floats:
        """Probabilities for each window of features, oldest first, with zeros before the stream's start."""

    def landmarks(self, carry: Any) -> Points | None:
        """The hand in the stream's last frame, as fractions of its width and height."""
