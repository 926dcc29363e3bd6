"""One member's view of one stream, and how a batch of those moves on by a frame."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

from gesturewire.arrays import Array, Floats
from gesturewire.engine.clock import MAX_GAP_MS, FrameTime
from gesturewire.models.base import Cache, StreamingModel


@dataclass(frozen=True, slots=True)
class ModelState:
    """Replaced at each frame and never changed, so a step that fails leaves its sessions as they were."""

    moment: FrameTime
    carry: Any
    cache: Cache
    probabilities: Floats


@dataclass(frozen=True, slots=True)
class Move:
    """A lane on its way to a new frame."""

    moment: FrameTime
    elapsed_ms: float
    ticks: int
    carry: Any
    cache: Cache | None


def begin_move(member: StreamingModel, fps: float, lane: ModelState | None, moment: FrameTime) -> Move:
    if lane and lane.moment.run == moment.run:
        elapsed_ms = moment.time_ms - lane.moment.time_ms
        if elapsed_ms <= MAX_GAP_MS + 1000 / fps:
            return Move(moment, elapsed_ms, moment.tick - lane.moment.tick, copy(lane.carry), lane.cache)
    return Move(moment, 1000 / fps, 1, member.new_state(), None)


def finish_moves(member: StreamingModel, moves: Sequence[Move], features: Array) -> list[ModelState]:
    """A feature also fills the ticks that had no frame, so a window always spans the same time."""
    caches = member.update_cache([None if member.starts_afresh(move.carry) else move.cache for move in moves], features)
    for filled in range(1, max(move.ticks for move in moves)):
        behind = [index for index, move in enumerate(moves) if move.ticks > filled]
        for index, cache in zip(
            behind, member.update_cache([caches[i] for i in behind], features[behind]), strict=True
        ):
            caches[index] = cache
    judged = zip(moves, caches, member.classify(caches), strict=True)
    return [ModelState(move.moment, move.carry, cache, probabilities) for move, cache, probabilities in judged]
