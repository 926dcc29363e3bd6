"""What every architecture provides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gesturewire.arrays import Array, Depths, Floats, Pixels, Points
from gesturewire.backends import Backend
from gesturewire.models.spec import ModelSpec
from gesturewire_client.protocol import Modality

Cache = Any
"""What a member keeps of a stream's window, on its device. It is replaced at each tick, never changed."""


@dataclass(frozen=True, slots=True)
class EncoderInput:
    pixels: Pixels | Depths
    """Upright and unmirrored."""
    elapsed_ms: float
    carry: Any
    """The stream's own state, from `Member.new_carry`. Encoding updates it, but leaves a `copy.copy` of it alone."""


class StreamingModel(Protocol):
    """A per-frame encoder and a temporal head. It holds no stream's state, so threads and sessions can share it."""

    name: str
    modality: Modality
    parameters: int
    working_side: int
    """Detail beyond this many pixels on a frame's longer side is of no use to it."""

    def new_state(self) -> Any: ...

    def encode(self, inputs: Sequence[EncoderInput]) -> Array:
        """One feature for each frame. No two frames may share a carry."""

    def update_cache(self, caches: Sequence[Cache | None], features: Array) -> list[Cache]:
        """Each cache, moved on by one tick. A stream starts with None."""

    def classify(self, caches: Sequence[Cache]) -> Floats:
        """The probability of each label, for each stream's window."""

    def starts_afresh(self, carry: Any) -> bool:
        """Whether the frame just encoded has nothing to do with those before it, so that the cache must go."""

    def at_rest(self, carry: Any) -> bool:
        """Whether more frames of an unchanged scene would leave the stream's state and probabilities as they are."""

    def landmarks(self, carry: Any) -> Points | None:
        """The hand in the stream's last frame, as fractions of its width and height."""


@dataclass(frozen=True)
class Model:
    """One member, or several that are fused late: each judges its own modality, and their probabilities are summed."""

    spec: ModelSpec
    backend: Backend
    members: Sequence[StreamingModel]

    @property
    def parameters(self) -> int:
        return sum(member.parameters for member in self.members)
