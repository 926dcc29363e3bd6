"""Measures how near whole recordings come to a gesture's templates."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.models.taught.keyframes import path_rows, unpack
from gesturewire.models.taught.motions import MotionTemplates
from gesturewire.models.taught.shapes import PoseTemplates
from gesturewire.teaching.takes import Take
from gesturewire_client.taught import Kind, TaughtGesture


class Example:
    """A hand's keyframes, and the pose that it holds, if any."""

    def __init__(self, path: Points, pose: Points | None) -> None:
        self.path, self.pose = path, pose

    @classmethod
    def of(cls, take: Take) -> "Example":
        return cls(take.path, take.pose)

    @cached_property
    def rows(self) -> Floats:
        return path_rows(self.path)


def examples_in(gesture: TaughtGesture) -> list[Example]:
    return [Example(path, path if gesture.kind == "pose" else None) for path in map(unpack, gesture.templates)]


def distances(kind: Kind, templates: Sequence[Points], examples: Sequence[Example]) -> Floats:
    """A table with a row for each example, and a column for each template."""
    if kind == "motion":
        motions = MotionTemplates(templates)
        rows = [motions.distances(example.rows) for example in examples]
    else:
        poses, never = PoseTemplates(templates), np.full(len(templates), np.inf)
        rows = [never if example.pose is None else poses.distances(example.pose[0]) for example in examples]
    return np.array(rows).reshape(len(examples), len(templates))


def distances_from(gesture: TaughtGesture, examples: Sequence[Example]) -> Floats:
    return distances(gesture.kind, [unpack(template) for template in gesture.templates], examples)
