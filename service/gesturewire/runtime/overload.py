"""The load policy. It imports nothing heavy, so that the command line can offer it."""

from enum import StrEnum


class Overload(StrEnum):
    """What happens when the workers cannot keep up."""

    SHED = "shed"
    """Tracking steps down, stale frames are dropped, and a server refuses and closes cameras."""
    QUEUE = "queue"
    """Frames wait, and only one that finds its session's queue full is dropped."""
