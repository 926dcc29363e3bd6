"""Tells a reflection, in a mirror or a dark window, from a second person.

The amount of motion in a reflection rises and falls with its source's in every frame, which two people never manage,
even when they gesture together. Of the two, the reflection shows less motion, since it is further away and often faint.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from gesturewire.events.config import ReflectionConfig
from gesturewire.perception.motion import MAP_SIZE
from gesturewire.perception.observation import Person


class _Movement(NamedTuple):
    """What moved in one person's view in one frame."""

    cells: float
    """The sum of the view's map of change."""
    area: float
    """The same in square frame heights, so that views of any size can be compared."""
    sideways: float
    """The sum of the flow across the picture."""
    noise: float


@dataclass(slots=True)
class _Similarity:
    """The cosine similarity of two signals, in which older samples count for less."""

    first_squares: float = 0
    second_squares: float = 0
    products: float = 0

    def add(self, first: float, second: float, kept: float) -> None:
        self.first_squares = kept * self.first_squares + first * first
        self.second_squares = kept * self.second_squares + second * second
        self.products = kept * self.products + first * second

    @property
    def cosine(self) -> float:
        return self.products and self.products / math.sqrt(self.first_squares * self.second_squares)


class _Pair:
    """How alike two people's movements have been."""

    def __init__(self, config: ReflectionConfig) -> None:
        self._config = config
        self._amounts, self._steps, self._sideways = _Similarity(), _Similarity(), _Similarity()
        self._last_areas, self._frames = (0.0, 0.0), 0
        self._is_in_step = False

    def add(self, first: _Movement, second: _Movement) -> None:
        # A pause tells nothing. Nor does a frame that the camera repeats, though it stops everyone in step.
        if max(first.cells, second.cells) < self._config.min_motion:
            return
        # A movement that fills a view passes for noise there, and much of it is then missing from the map.
        if max(first.noise, second.noise) > 2 * min(first.noise, second.noise) + self._config.noise_margin:
            return
        kept, (first_before, second_before) = self._config.kept_share, self._last_areas
        self._amounts.add(first.area, second.area, kept)
        self._steps.add(first.area - first_before, second.area - second_before, kept)
        self._sideways.add(first.sideways, second.sideways, kept)
        self._last_areas, self._frames = (first.area, second.area), self._frames + 1
        self._is_in_step = self._judge_step()

    def _judge_step(self) -> bool:
        """A quick stroke can be measured differently in the two views, so staying in step takes less."""
        config, amounts = self._config, self._amounts.cosine
        if self._is_in_step:
            return amounts > config.kept_amounts
        is_alike = amounts > config.alike_amounts and self._steps.cosine > config.alike_steps
        return is_alike and self._frames >= config.min_frames

    def reflection(self, first: Person, second: Person) -> Person | None:
        """The one that is the other's reflection, if either is."""
        config, amounts = self._config, self._amounts
        if not self._is_in_step:
            return None
        weaker, stronger = (first, second) if amounts.first_squares < amounts.second_squares else (second, first)
        less, more = sorted((amounts.first_squares, amounts.second_squares))
        if math.sqrt(less / more) > config.weaker:
            return None
        if not (weaker.face and stronger.face):
            return weaker
        # A mirror that shows the face swaps left and right. Only one that is behind its source does not.
        is_mirrored = self._sideways.cosine < config.same_way
        return weaker if is_mirrored and weaker.face.width < config.larger_face * stronger.face.width else None


class Reflections:
    def __init__(self, config: ReflectionConfig) -> None:
        self._config = config
        self._pairs: dict[tuple[int, int], _Pair] = {}

    def update(self, people: Sequence[Person]) -> list[int]:
        """The ids of the people in this frame who are reflections."""
        if len(people) < 2:
            return []
        movements = {person.id: _measure(person) for person in people}
        earlier, self._pairs, reflections = self._pairs, {}, []
        for first, second in combinations(sorted(people, key=lambda person: person.id), 2):
            pair = self._pairs[first.id, second.id] = earlier.get((first.id, second.id)) or _Pair(self._config)
            if (of_first := movements[first.id]) and (of_second := movements[second.id]):
                pair.add(of_first, of_second)
            if reflection := pair.reflection(first, second):
                reflections.append(reflection.id)
        return reflections


def _measure(person: Person) -> _Movement | None:
    """None when the view's change is unknown, or may be a cut's, which everyone shares."""
    motion = person.motion
    if motion is None or person.new_view or motion.cut.is_suspected:
        return None
    cells = float(motion.maps[0].sum())
    area = cells * person.view.area / MAP_SIZE**2
    return _Movement(cells, area, float(motion.flow.real.sum()), motion.noise)
