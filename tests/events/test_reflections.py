import numpy as np

from gesturewire.events.config import ReflectionConfig
from gesturewire.events.reflections import Reflections
from gesturewire.perception.motion import NO_MOTION
from gesturewire.perception.observation import Box, Person

IN_STEP = [(cells, cells / 2) for cells in (20, 40, 30, 50, 40, 45, 40)]


def verdicts(amounts):
    """Each frame's reflections, given how much two people move in it."""

    def moving(number, cells):
        maps = np.full_like(NO_MOTION.maps, cells / NO_MOTION.maps[0].size)
        return Person(number, Box(number, 0, number + 1, 1), motion=NO_MOTION._replace(maps=maps))

    reflections = Reflections(ReflectionConfig())
    return [reflections.update([moving(0, first), moving(1, second)]) for first, second in amounts]


def test_a_reflection_stays_one_through_a_stroke_that_its_view_measures_differently():
    stroke = [(60, 18), (40, 26), (55, 20)]
    assert verdicts(IN_STEP + stroke)[2:] == [[1]] * 8
    assert not any(verdicts(stroke * 3)), "such frames alone make no reflection"


def test_someone_who_was_in_step_by_chance_is_a_person_again_once_they_move_alone():
    assert verdicts([*IN_STEP, (0, 30)])[-2:] == [[1], []]
