"""The training loop's task for fine-tuning: it draws the batches, mines hard examples, and keeps checkpoints."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from gesturewire.arrays import Floats, Integers
from gesturewire.models.hands.torch_head import TorchHead
from gesturewire.models.hands.vocabulary import LABELS
from gesturewire.training.fine_tuning import choosing
from gesturewire.training.fine_tuning.excerpts import Excerpt, WeaklyLabelled
from gesturewire.training.fine_tuning.losses import divergence, real_loss, rehearsal_loss
from gesturewire.training.fine_tuning.restaging import as_labelled
from gesturewire.training.fine_tuning.scoring import Scored, ServedHead
from gesturewire.training.hands.augmenting import perturb
from gesturewire.training.hands.fitting import HeadTask, hardest
from gesturewire.training.simulator.filming import Example

_NEW_LABEL_OFFSET = -5.0
_RESTAGED_SHARE, _MINED_SHARE = 0.5, 0.2  # These are added to each batch of real excerpts.
_FORGOTTEN_SHARE = 0.3  # This share of each batch's rehearsal is of clips that were found to be forgotten.
_SEARCHED, _MINED_FOUND, _FORGOTTEN_FOUND = 1000, 0.1, 0.03
_CHECKS = 10
_FIRST_CHOSEN = 0.55  # Checkpoints before this much of the training have too high a learning rate to be the best.
_SCORED_AT_ONCE = 32

T = TypeVar("T")


class Material(NamedTuple):
    """What a fine-tuning learns from, and the examples that only choose its checkpoints."""

    excerpts: Sequence[Excerpt]
    restaged: Sequence[tuple[Example, Excerpt]]
    rehearsed: Sequence[Example]
    checks: Sequence[WeaklyLabelled]


@dataclass
class _Findings:
    """What the checks have found so far."""

    checks_made: int = 0
    mined: list[int] = field(default_factory=list)
    """The background excerpts that come nearest to firing."""
    forgotten: list[int] = field(default_factory=list)
    """The simulated clips whose scores have strayed furthest, which are mostly look-alikes of the real gestures."""
    best: list[choosing.Checkpoint] = field(default_factory=list)


class FineTuningTask(HeadTask):
    def __init__(
        self,
        base_weights: dict[str, Floats],
        base_labels: Sequence[str],
        labels: Sequence[str],
        material: Material,
        rate: float,
        device: torch.device,
    ) -> None:
        super().__init__(_with_labels(base_weights, len(base_labels), len(labels)), [], rate, device)
        self.samples = len(material.excerpts)
        self._labels, self._material, self._found = labels, material, _Findings()
        self._rehearsal_shares = _shares(material.rehearsed)
        self._base = TorchHead(base_weights).to(device).requires_grad_(False)
        self._adds_gestures = len(labels) > len(base_labels)
        self.before = ServedHead(self._base, base_labels, device)
        self.after = ServedHead(self.network, labels, device)

    def loss(self, samples: Integers, rng: np.random.Generator) -> Tensor:
        excerpts, restaged, rehearsed, _ = self._material
        chosen = [*samples, *_some(self._found.mined, _MINED_SHARE * len(samples), rng)]
        again = _some(self._found.forgotten, _FORGOTTEN_SHARE * len(chosen), rng)
        others = rng.choice(len(rehearsed), len(chosen) - len(again), p=self._rehearsal_shares)
        simulated = [perturb(rehearsed[index], rng) for index in (*again, *others)]
        real = [excerpts[index].draw(self._labels, past, rng) for index, past in zip(chosen, simulated, strict=True)]
        real += [as_labelled(*pair, self._labels, rng) for pair in _some(restaged, _RESTAGED_SHARE * len(samples), rng)]
        return real_loss(self.after.scored(real)) + rehearsal_loss(*self._compared(simulated))

    def update(self, progress: float) -> None:
        super().update(progress)
        if int(progress * _CHECKS) > self._found.checks_made:
            self._found.checks_made = int(progress * _CHECKS)
            rng = np.random.default_rng(self._found.checks_made)
            self._found.mined = self._mine(rng)
            self._found.forgotten += self._find_forgotten(rng)
            if progress > _FIRST_CHOSEN:
                self._keep_if_good()

    def chosen_weights(self) -> dict[str, Floats]:
        """Ends the training with the mean of its best checkpoints."""
        self._keep_if_good()
        state = choosing.averaged([state for _, state in self._found.best])
        # Going only half way keeps what the clips taught, and does better on other people (weight-space ensembling).
        # A new gesture has nothing in the starting model to keep.
        if not self._adds_gestures:
            state = choosing.averaged([choosing.copied(self._base.state_dict()), state])
        self.network.load_state_dict(state)
        return self.network.weights()

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"found": vars(self._found)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self._found = _Findings(**state["found"])

    def _mine(self, rng: np.random.Generator) -> list[int]:
        excerpts = self._material.excerpts
        background = [index for index in rng.permutation(len(excerpts)).tolist() if not excerpts[index].span]
        if not (searched := background[:_SEARCHED]):
            return []
        drawn = [excerpts[index].draw(self._labels, self._material.rehearsed[0], rng) for index in searched]
        return _highest(searched, self._peaks(drawn)[:, 0].tolist(), _MINED_FOUND)

    @torch.no_grad()
    def _find_forgotten(self, rng: np.random.Generator) -> list[int]:
        rehearsed, strayed = self._material.rehearsed, []
        searched = rng.permutation(len(rehearsed))[:_SEARCHED].tolist()
        for part in _in_parts(searched):
            after, before = self._compared([rehearsed[index] for index in part])
            strayed += hardest(divergence(after.log_probabilities, before)).tolist()
        return _highest(searched, strayed, _FORGOTTEN_FOUND)

    def _keep_if_good(self) -> None:
        recall = choosing.recall_at_false_rate(self._peaks(self._material.checks))
        self._found.best = choosing.with_checkpoint(self._found.best, recall, self.network.state_dict())

    @torch.no_grad()
    def _peaks(self, items: Sequence[WeaklyLabelled]) -> Floats:
        batches = map(self.after.scored, _in_parts(items))
        return np.concatenate([choosing.peaks(b.log_probabilities.exp(), b.targets, b.due) for b in batches])

    def _compared(self, simulated: Sequence[Example]) -> tuple[Scored, Tensor]:
        """The examples as they are scored now, and their log probabilities from the starting model."""
        batch = list(map(WeaklyLabelled.of_simulated, simulated))
        return self.after.scored(batch), self.before.scored(batch).log_probabilities


def _some(items: Sequence[T], count: float, rng: np.random.Generator) -> list[T]:
    return [items[index] for index in rng.integers(len(items), size=math.ceil(count))] if items else []


def _highest(items: Sequence[T], scores: Sequence[float], share: float) -> list[T]:
    return [items[rank] for rank in np.argsort(scores)[-math.ceil(share * len(items)) :]]


def _in_parts(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _SCORED_AT_ONCE] for start in range(0, len(items), _SCORED_AT_ONCE))


def _shares(examples: Sequence[Example]) -> Floats:
    """How often to rehearse each example. The simulator's rare gestures are the first to be forgotten, so get more."""
    shows = np.array([np.isin(np.arange(1, len(LABELS)), example.targets) for example in examples])
    counts = shows.sum(axis=0).clip(min=1)
    weights = (shows * counts.max() / counts).max(axis=1).clip(min=1)
    return np.asarray(weights / weights.sum())


def _with_labels(weights: dict[str, Floats], known: int, wanted: int) -> dict[str, Floats]:
    """The weights with two more outputs for each new label, in the order of `mirrored_columns`.

    Each starts as a fainter copy of background, so that it has only to learn which part of that is its own.
    """
    matrix, bias = weights["classes"], weights["classes.bias"]
    places = [known] * (wanted - known) + [2 * known - len(LABELS)] * (wanted - known)
    return weights | {
        "classes": np.insert(matrix, places, matrix[:, :1], axis=1),
        "classes.bias": np.insert(bias, places, bias[0] + _NEW_LABEL_OFFSET),
    }
