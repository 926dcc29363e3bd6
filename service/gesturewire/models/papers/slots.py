"""Keeps every stream's recent features on the device, in ring buffers that have a row, or slot, for each stream.

A batch writes and reads each buffer with one indexed operation, however many streams it holds.
"""

import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import torch
from torch import Tensor

Recall = Callable[[str, Tensor, Sequence[int]], Tensor]
"""Stores each stream's new value under a name, and returns its values of some ages, as (ages, streams, ...).

An age counts the frames that the network reads, and 0 is the new one. A stream's first value stands for all earlier
ones, as if the scene had stood still until then. A name is always recalled with the same ages.
"""


@dataclass(eq=False)
class Slot:
    """One stream's row of the buffers. It is free again once nothing refers to it."""

    row: int
    buffers: dict[str, Tensor]
    """Only slots refer to the buffers, so their memory is freed when the last stream ends."""
    next_tick: int = 0
    """The first tick that has not been stored."""

    @property
    def nbytes(self) -> int:
        return sum(buffer[self.row].nbytes for buffer in self.buffers.values())


class Slots:
    """The slots of one network, which reads every `stride`th tick. Threads can share it.

    A batch can hold up to `ticks_at_once` consecutive ticks of one stream.
    """

    def __init__(self, device: torch.device, stride: int, ticks_at_once: int = 1) -> None:
        self._device, self._stride, self._ticks_at_once = device, stride, ticks_at_once
        self._taken, self._lock = weakref.WeakSet[Slot](), threading.Lock()
        self._ticks_back: dict[str, Tensor] = {}

    def take(self) -> Slot:
        with self._lock:
            taken = {slot.row: slot for slot in self._taken}
            buffers = next((slot.buffers for slot in taken.values()), {})
            self._taken.add(slot := Slot(next(row for row in count() if row not in taken), buffers))
        return slot

    def recall_at(self, slots: Sequence[Slot], ticks: Sequence[int]) -> Recall:
        """The `Recall` for a batch of these streams, each at its tick. A stream's ticks count up from 0."""
        buffers, needed = slots[0].buffers, 1 + max(slot.row for slot in slots)
        rows, now = torch.tensor([[slot.row for slot in slots], ticks]).to(self._device, non_blocking=True)

        def recall(name: str, new: Tensor, ages: Sequence[int]) -> Tensor:
            length = max(ages) * self._stride + self._ticks_at_once
            with self._lock:  # Another thread's batch could otherwise replace the buffer while this one writes to it.
                if name not in buffers:
                    buffers[name] = new.new_empty(needed, length, *new.shape[1:])
                    self._ticks_back[name] = self._stride * torch.tensor(ages, device=self._device)[:, None]
                buffer = buffers[name] = _grown(buffers[name], needed)
                buffer[rows, now % length] = new
                return buffer[rows, (now - self._ticks_back[name]).clamp(min=0) % length]

        return recall


def _grown(buffer: Tensor, rows: int) -> Tensor:
    """The buffer with at least this many rows. It grows by half at a time, so that it is seldom copied."""
    if len(buffer) >= rows:
        return buffer
    larger = buffer.new_empty(max(rows, len(buffer) * 3 // 2), *buffer.shape[1:])
    larger[: len(buffer)] = buffer
    return larger
