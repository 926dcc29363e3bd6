"""Fits the head to examples."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gesturewire.arrays import Floats
from gesturewire.models.hands import head
from gesturewire.models.hands.vocabulary import LABELS
from gesturewire.training.augmenting import augment
from gesturewire.training.marks import UNSURE
from gesturewire.training.optimiser import Optimiser
from gesturewire.training.simulator.filming import Example

BATCH_CLIPS = 24

_GESTURE_WEIGHT = 1.5  # most frames are background


class Fitter:
    def __init__(self, seed: int, start_from: dict[str, Floats] | None = None) -> None:
        self._rng = np.random.default_rng(seed)
        self._weights = {name: self._initial(name, shape) for name, shape in head.weight_shapes(len(LABELS)).items()}
        for name, values in (start_from or {}).items():
            self._weights[name] = torch.tensor(values, requires_grad=True)
        self._class_weights = torch.tensor([1.0] + [_GESTURE_WEIGHT] * (len(LABELS) - 1))

    def weights(self) -> dict[str, Floats]:
        return {name: weight.detach().numpy() for name, weight in self._weights.items()}

    def fit(self, examples: Sequence[Example], epochs: int, peak_rate: float) -> Iterator[float]:
        """Yields the loss after each step."""
        optimiser = Optimiser(self._weights)
        order = np.concatenate([self._rng.permutation(len(examples)) for _ in range(epochs)])
        for start in range(0, len(order), BATCH_CLIPS):
            loss = self.loss([augment(examples[i], self._rng) for i in order[start : start + BATCH_CLIPS]])
            torch.autograd.backward(loss)
            progress = (start + BATCH_CLIPS / 2) / len(order)
            optimiser.step(peak_rate * max(min(progress / 0.03, (1 - progress) / 0.8, 1), 0))
            yield loss.item()

    def loss(self, batch: Sequence[Example]) -> Tensor:
        features = torch.from_numpy(np.concatenate([example.features for example in batch])).float()
        maps = torch.from_numpy(np.concatenate([example.maps for example in batch])) / 255
        targets = torch.from_numpy(np.concatenate([example.targets for example in batch])).long()
        embedded = head.embed(self._weights, features, maps).reshape(len(batch), -1, head.WIDTH)
        logits = head.sequence_logits(self._weights, functional.pad(embedded, (0, 0, head.WINDOW_FRAMES - 1, 0)))
        return functional.cross_entropy(logits.flatten(0, 1), targets, self._class_weights, ignore_index=UNSURE)

    def _initial(self, name: str, shape: tuple[int, ...]) -> Tensor:
        spread = (
            0 if name.endswith(".bias") else (0.5 if name.startswith(("level", "classes")) else 1) / shape[0] ** 0.5
        )
        return torch.tensor(self._rng.normal(0, spread, shape), dtype=torch.float32, requires_grad=True)
