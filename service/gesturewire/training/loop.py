"""The training loop that every architecture shares."""

import math
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from gesturewire.arrays import Integers
from gesturewire.errors import UserError
from gesturewire.progress import with_bar
from gesturewire.training.distributed import DistributedContext
from gesturewire.training.workspace import whole_file

Curves = list[dict[str, float]]
"""A row of figures for each epoch."""

_CHECKPOINT_EVERY_S = 120


class Task(Protocol):
    samples: int

    @property
    def network(self) -> nn.Module: ...

    def loss(self, samples: Integers, rng: np.random.Generator) -> Tensor: ...

    def update(self, progress: float) -> None:
        """Apply and clear the gradients. `progress` runs from 0 to 1."""

    def end_epoch(self) -> dict[str, float]:
        """Figures for the curves."""

    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: dict[str, Any]) -> None: ...


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    """For each process."""
    seed: int


@dataclass
class _Place:
    step: int = 0
    losses: list[float] = field(default_factory=list)
    curves: Curves = field(default_factory=list)


class _Loss(nn.Module):
    """A task's loss as a module, which is the form that DistributedDataParallel wraps."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.network, self._loss = task.network, task.loss

    def forward(self, samples: Integers, rng: np.random.Generator) -> Tensor:
        return self._loss(samples, rng)


def fit(task: Task, schedule: Schedule, context: DistributedContext, checkpoint: Path | None = None) -> Curves:
    """Each step's randomness comes from its number, so a resumed training ends as an unbroken one would."""
    steps = math.ceil(task.samples / (schedule.batch * context.size))
    place, saved_at = _resume(task, context, checkpoint), time.monotonic()
    # A task averages its batch norms' statistics at each epoch's end, so they are not copied from one process.
    loss = DistributedDataParallel(_Loss(task), broadcast_buffers=False) if context.size > 1 else _Loss(task)
    for epoch in range(place.step // steps, schedule.epochs):
        shuffled = np.random.default_rng([schedule.seed, epoch]).permutation(task.samples)
        batches = np.resize(shuffled, (steps, context.size, schedule.batch))[place.step % steps :, context.rank]
        for samples in with_bar(batches, f"Epoch {epoch + 1} of {schedule.epochs}", len(batches), context.is_main):
            rng = np.random.default_rng([schedule.seed, place.step, context.rank, 1])
            place.losses.append(_backward(loss, samples, rng, context))
            task.update((place.step + 0.5) / (steps * schedule.epochs))
            place.step += 1
            if place.step % steps == 0:
                place.curves.append({"loss": float(np.mean(place.losses))} | task.end_epoch())
                place.losses = []
            if (
                checkpoint
                and context.is_main
                and (not place.losses or time.monotonic() - saved_at > _CHECKPOINT_EVERY_S)
            ):
                with whole_file(checkpoint) as file:
                    torch.save({"place": vars(place), "task": task.state_dict()}, file)
                saved_at = time.monotonic()
        if context.is_main:
            figures = ", ".join(f"{name} {value:.3g}" for name, value in place.curves[-1].items())
            print(f"Epoch {epoch + 1} of {schedule.epochs}: {figures}", flush=True)
    return place.curves


def _resume(task: Task, context: DistributedContext, checkpoint: Path | None) -> _Place:
    found = context.is_main and checkpoint and checkpoint.exists()
    saved = context.broadcast(_load_checkpoint(checkpoint) if checkpoint and found else None)
    if not saved:
        return _Place()
    task.load_state_dict(saved["task"])
    if context.is_main:
        print(f"Resuming after step {saved['place']['step']}.", flush=True)
    return _Place(**saved["place"])


def _load_checkpoint(path: Path) -> Any:
    try:
        return torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # Unpickling damaged bytes can raise nearly anything.
        raise UserError(f"{path} cannot be read: remove it, and the same command starts that stage again.") from error


def _backward(criterion: nn.Module, samples: Integers, rng: np.random.Generator, context: DistributedContext) -> float:
    torch.manual_seed(rng.integers(2**62))
    # bfloat16 has float32's range, so the loss needs no scaling. Older GPUs lack it, and train in float32.
    mixed = context.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    with torch.autocast(context.device.type, torch.bfloat16, enabled=mixed):
        loss: Tensor = criterion(samples, rng)
    torch.autograd.backward(loss)
    mean = loss.detach().float().clone()
    context.average([mean])
    if not mean.isfinite():
        raise UserError("Training diverged: remove the .training folder, and try a lower --rate.")
    return mean.item()
