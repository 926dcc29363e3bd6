"""The training loop's task for the papers' models: classifying windows of frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gesturewire.arrays import Integers
from gesturewire.models.papers.network import WindowNetwork
from gesturewire.training.distributed import DistributedContext
from gesturewire.training.papers.augmenting import augment
from gesturewire.training.papers.optimising import Optimising
from gesturewire.training.papers.preparing import Sampling
from gesturewire.training.papers.windows import Sample

_VALIDATION_BATCH = 8
_NORMS, _MOMENTUM = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d), 0.1


@dataclass
class WindowTask:
    network: WindowNetwork
    frozen: bool
    """True when the encoder is frozen, in which case the samples hold features and not pictures."""
    frames: int
    sampling: Sampling
    training: Sequence[Sample]
    validation: Sequence[Sample]
    optimising: Optimising
    context: DistributedContext

    def __post_init__(self) -> None:
        self.samples = len(self.training)
        self._new_norms = [layer for layer in self.network.modules() if isinstance(layer, _NORMS)]
        self._enter_training()

    def loss(self, samples: Integers, rng: np.random.Generator) -> Tensor:
        self._set_norm_momentum()
        return functional.cross_entropy(*self._predict([self.training[index] for index in samples], rng))

    def update(self, progress: float) -> None:
        self.optimising.step(progress)

    @torch.no_grad()
    def end_epoch(self) -> dict[str, float]:
        self.context.average([buffer for buffer in self.network.buffers() if buffer.is_floating_point()])
        self.network.eval()
        mine, totals = (
            self.validation[self.context.rank :: self.context.size],
            torch.zeros(3, device=self.context.device),
        )
        for start in range(0, len(mine), _VALIDATION_BATCH):
            logits, targets = self._predict(mine[start : start + _VALIDATION_BATCH], None)
            losses = functional.cross_entropy(logits, targets, reduction="none")
            totals += torch.stack([losses, logits.argmax(1) == targets, torch.ones_like(losses)]).sum(1)
        self.context.average([totals])
        loss, accuracy = (totals[:2] / totals[2]).tolist()
        figures = {"validation loss": loss, "validation top-1": accuracy, "rate": self.optimising.rate}
        self.optimising.end_epoch(loss)
        self._enter_training()
        return figures

    def state_dict(self) -> dict[str, Any]:
        return {"network": self.network.state_dict(), "optimising": self.optimising.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimising.load_state_dict(state["optimising"])

    def _set_norm_momentum(self) -> None:
        """Make a new batch norm's running statistics a plain mean over its first batches.

        With the usual momentum, their initial values would still show after a short training.
        """
        for norm in self._new_norms:
            norm.momentum = max(1 / (int(norm.num_batches_tracked or 0) + 1), _MOMENTUM)
        self._new_norms = [norm for norm in self._new_norms if norm.momentum != _MOMENTUM]

    def _enter_training(self) -> None:
        self.network.train()
        self.network.reusable_part().train(not self.frozen)

    def _predict(self, samples: Sequence[Sample], rng: np.random.Generator | None) -> tuple[Tensor, Tensor]:
        windows = np.stack([sample.read(self.frames, self.sampling.phases, rng) for sample in samples])
        batch = torch.from_numpy(windows).to(self.context.device)
        targets = torch.tensor([sample.target for sample in samples], device=self.context.device)
        if self.frozen:
            return self.network.logits(batch.float()), targets
        return self.network(augment(batch, self.sampling.input.kind) if rng else batch), targets
