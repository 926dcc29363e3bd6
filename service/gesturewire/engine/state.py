"""What the engine keeps of a stream between frames.

All of it is immutable. A batch builds new states, and the streams take them only once the whole batch has succeeded,
so a failure can never leave a stream half changed.
"""

from collections.abc import Mapping
from typing import NamedTuple

from gesturewire.arrays import Floats
from gesturewire.engine.clock import FrameTime
from gesturewire.perception.observation import Person
from gesturewire.perception.perceiver import PerceptionState
from gesturewire.perception.stillness import Stillness


class SensorState(NamedTuple):
    """The state of one of a stream's modalities, after its latest frame."""

    time: FrameTime
    perception: PerceptionState | None
    stillness: Stillness
    people: tuple[Person, ...]
    aspect: float
    models: Mapping[tuple[int, str], object]
    """Each member model's own state, by the person's id and the member's name. Only that member knows its type."""
    probabilities: Mapping[int, Mapping[str, Floats]]
    """By the person's id, and then by the member's name."""
    rotation: int = 0
