"""The training loop's task for the papers' models: classifying windows of frames."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from gesturewire.arrays import Integers
from gesturewire.models.papers.network import WindowNetwork
from gesturewire.training.distributed import DistributedContext
from gesturewire.training.papers.augmenting import ONLINE_AUGMENTATION, PAPER_AUGMENTATION, augment
from gesturewire.training.papers.cached_clips import CachedClip
from gesturewire.training.papers.optimising import Hyperparameters, Optimising
from gesturewire.training.papers.windows import Target, Windows

_NORMS, _MOMENTUM = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d), 0.1
_LABEL_SMOOTHING = 0.1
_VALIDATION_WINDOWS, _MOST_DRAWS = 200, 3  # A few validation clips give several windows for each sample.


@dataclass
class WindowTask:
    network: WindowNetwork
    frozen: bool
    """True when the encoder is frozen, in which case the clips hold features and not pictures."""
    windows: Windows
    training: Sequence[CachedClip]
    validation: Sequence[CachedClip]
    """If this is empty, the last epoch counts as the best."""
    recipe: Hyperparameters
    context: DistributedContext

    def __post_init__(self) -> None:
        self._samples = self.windows.samples(self.training)
        self.samples = len(self._samples)
        checks, rng = self.windows.samples(self.validation), np.random.default_rng(0)
        draws = min(math.ceil(_VALIDATION_WINDOWS / max(len(checks), 1)), _MOST_DRAWS)
        self._checks = [(clip, rng.uniform(earliest, latest)) for clip, earliest, latest in checks * draws]
        self._optimising = Optimising([p for p in self.network.parameters() if p.requires_grad], self.recipe)
        self._best: dict[str, Any] = {}
        self._epoch = 0
        self._new_norms = [layer for layer in self.network.modules() if isinstance(layer, _NORMS)]
        self._enter_training()

    def loss(self, samples: Integers, rng: np.random.Generator) -> Tensor:
        self._set_norm_momentum()
        windows, targets = [], []
        for clip, earliest, latest in (self._samples[index] for index in samples.tolist()):
            end, other = rng.uniform(earliest, latest), self.training[int(rng.integers(len(self.training)))]
            windows.append(self.windows.read_varied(clip, end, other, rng))
            targets.append(self.windows.target(clip, end))
        return self._score(self._logits(windows, augmented=True), targets)[0].mean()

    def update(self, progress: float) -> None:
        self._optimising.step(progress)

    @torch.no_grad()
    def end_epoch(self) -> dict[str, float]:
        self.context.average([buffer for buffer in self.network.buffers() if buffer.is_floating_point()])
        self._epoch += 1
        if not self.validation:
            return {"rate": self._optimising.rate}
        self.network.eval()
        loss, accuracy = self._validate()
        self._keep_if_best(accuracy)
        # This is not the top-1 of the final report, which judges whole clips, and in which background competes.
        figures = {"validation loss": loss, "window accuracy": accuracy, "rate": self._optimising.rate}
        self._optimising.end_epoch(loss)
        self._enter_training()
        return figures

    def restore_best(self) -> int:
        """Give the network the weights of the best epoch, and return that epoch."""
        if self._best:
            self.network.load_state_dict(self._best["weights"])
        self.network.eval()
        return int(self._best.get("epoch", self._epoch))

    def state_dict(self) -> dict[str, Any]:
        states = {"network": self.network.state_dict(), "optimising": self._optimising.state_dict()}
        return states | {"best": self._best, "epoch": self._epoch}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self._optimising.load_state_dict(state["optimising"])
        self._best, self._epoch = state["best"], state["epoch"]

    def _keep_if_best(self, accuracy: float) -> None:
        """The best epoch is the latest whose window accuracy is within one standard error of the highest.

        On a handful of clips the single highest is luck, and often comes early, before the network has settled.
        """
        highest = max(accuracy, self._best.get("highest", 0))
        gestures = max(sum(len(clip.gestures) for clip in self.validation), 1)
        if accuracy >= highest - math.sqrt(highest * (1 - highest) / gestures):
            weights = {name: value.clone() for name, value in self.network.state_dict().items()}
            self._best = {"highest": highest, "epoch": self._epoch, "weights": weights}

    def _validate(self) -> tuple[float, float]:
        """The mean loss, and the share of the windows with a complete gesture in which that one is the likeliest."""
        mine, totals = self._checks[self.context.rank :: self.context.size], torch.zeros(4, device=self.context.device)
        for start in range(0, len(mine), 2 * self.recipe.batch):
            batch = mine[start : start + 2 * self.recipe.batch]
            logits = self._logits([self.windows.read(*check) for check in batch], augmented=False)
            losses, right, complete = self._score(logits, [self.windows.target(*check) for check in batch])
            totals += torch.stack([losses, torch.ones_like(losses), right & complete, complete]).sum(1)
        self.context.average([totals])
        loss, count, right_count, complete_count = totals.tolist()
        return loss / count, right_count / complete_count if complete_count else 0

    def _logits(self, windows: Sequence[NDArray[np.generic]], augmented: bool) -> Tensor:
        batch = torch.from_numpy(np.stack(windows)).to(self.context.device, non_blocking=True)
        if self.frozen:
            return self.network.logits(batch.float()).float()
        if augmented:
            assert self.windows.spec.input
            limits = ONLINE_AUGMENTATION if self.recipe.online else PAPER_AUGMENTATION
            batch = augment(batch, self.windows.spec.input.kind, limits)
        logits: Tensor = self.network(batch)
        return logits.float()

    def _score(self, logits: Tensor, targets: Sequence[Target]) -> tuple[Tensor, Tensor, Tensor]:
        """Each window's loss, whether its gesture is the likeliest one, and whether that gesture is complete."""
        labels, presence, naming = torch.tensor(targets, dtype=torch.float32).to(logits.device, non_blocking=True).T
        first = len(self.windows.spec.labels) - len(self.windows.spec.gestures)  # The background classes come first.
        labels, logs = labels.long(), logits.log_softmax(1)
        firing = -presence * logs.gather(1, labels[:, None])[:, 0] - (1 - presence) * logs[:, 0]
        named = functional.cross_entropy(
            logits[:, first:], (labels - first).clip(0), reduction="none", label_smoothing=_LABEL_SMOOTHING
        )
        return (
            firing + naming * named,
            logits[:, first:].argmax(1) + first == labels,
            (labels >= first) & (presence == 1),
        )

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
