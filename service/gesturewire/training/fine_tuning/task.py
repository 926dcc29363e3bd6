"""The training loop's task for fine-tuning: a max-pooling loss on real clips, and distillation on simulated ones."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from gesturewire.arrays import Array, Floats, Integers
from gesturewire.models.hands.features import MIRROR
from gesturewire.models.hands.torch_head import TorchHead
from gesturewire.models.hands.vocabulary import LABELS, mirrored_columns
from gesturewire.training.annotations import IGNORE_INDEX
from gesturewire.training.fine_tuning.excerpts import Excerpt, WeaklyLabelled
from gesturewire.training.hands.augmenting import perturb
from gesturewire.training.hands.fitting import HeadTask
from gesturewire.training.simulator.filming import Example

_PEAK_TICKS = 3  # A gesture must be likely for this many ticks in a row, which outlasts the detector's smoothing.
_HARDEST_TICKS = 3
_HARDEST_WEIGHT = 0.5
_REPEAT_WEIGHT = 1.0
_REHEARSAL_WEIGHT = 10.0  # Most of a simulated clip is plain background, so its mean loss is small.
_HARDEST_REHEARSAL_WEIGHT = 4.0
_INTRUSION_WEIGHT = 1.0
_NEW_LABEL_OFFSET = -5.0


class ServedHead:
    """Scores whole examples as a stream does: the mean of the logits for the frames as they are and mirrored."""

    def __init__(self, network: TorchHead, labels: Sequence[str], device: torch.device) -> None:
        self._network, self._device = network, device
        self._mirrored_columns = mirrored_columns(labels)

    def log_probabilities(self, examples: Sequence[Example]) -> Tensor:
        """(examples, ticks, labels), where the ticks are those of the longest example."""
        features = np.concatenate([example.features for example in examples], dtype=np.float32)
        maps = np.concatenate([example.maps for example in examples])
        both = np.concatenate([features, features * MIRROR]), np.concatenate([maps, maps[..., ::-1]])
        both_features, both_maps = (torch.from_numpy(array).to(self._device) for array in both)
        embedded = self._network.embed(both_features, both_maps / 255)
        sequences = embedded.split(2 * [len(example.features) for example in examples])
        plain, mirrored = self._network(pad_sequence(list(sequences), batch_first=True)).float().chunk(2)
        logits = (plain[..., : len(self._mirrored_columns)] + mirrored[..., self._mirrored_columns]) / 2
        return functional.log_softmax(logits, dim=-1)


class FineTuningTask(HeadTask):
    def __init__(
        self,
        base_weights: dict[str, Floats],
        base_labels: Sequence[str],
        labels: Sequence[str],
        excerpts: Sequence[Excerpt],
        rehearsed: Sequence[Example],
        rate: float,
        device: torch.device,
    ) -> None:
        super().__init__(_with_labels(base_weights, len(base_labels), len(labels)), [], rate, device)
        self.samples = len(excerpts)
        self._labels, self._excerpts, self._rehearsed = labels, excerpts, rehearsed
        self._rehearsal_shares = _shares(rehearsed)
        self.before = ServedHead(TorchHead(base_weights).to(device), base_labels, device)
        self.after = ServedHead(self.network, labels, device)

    def loss(self, samples: Integers, rng: np.random.Generator) -> Tensor:
        chosen = rng.choice(len(self._rehearsed), len(samples), p=self._rehearsal_shares)
        simulated = [perturb(self._rehearsed[index], rng) for index in chosen]
        real = [self._excerpts[i].draw(self._labels, past, rng) for i, past in zip(samples, simulated, strict=True)]
        return self._real_loss(real) + self._rehearsal_loss(simulated)

    def _real_loss(self, batch: Sequence[WeaklyLabelled]) -> Tensor:
        """The gesture must be likely somewhere that it is due, and nothing else anywhere."""
        log_probabilities = self.after.log_probabilities([item.example for item in batch])
        targets = self._padded([item.example.targets for item in batch], IGNORE_INDEX)
        due = self._padded([item.due for item in batch], 0).bool()
        of_target = log_probabilities.gather(2, targets.clamp(min=0)[..., None])[..., 0]

        allowed = torch.where(targets > 0, torch.logaddexp(of_target, log_probabilities[..., 0]), of_target)
        wrong = -allowed * (targets != IGNORE_INDEX)
        false_loss = wrong.mean(dim=1) + _HARDEST_WEIGHT * _hardest(wrong)

        smoothed = functional.avg_pool1d(of_target, _PEAK_TICKS, 1, _PEAK_TICKS // 2, count_include_pad=False)
        miss_loss = torch.where(due.any(dim=1), -smoothed.masked_fill(~due, -torch.inf).amax(dim=1), 0)

        # A curve with one peak rises by just its height in all, and any further rise could fire again.
        curve = functional.pad(of_target.exp() * due, (1, 0))
        rises_again = curve.diff(dim=1).relu().sum(dim=1) - curve.amax(dim=1)
        fires_once = torch.tensor([item.fires_once for item in batch], device=curve.device)
        return (false_loss + miss_loss + _REPEAT_WEIGHT * rises_again * fires_once).mean()

    def _rehearsal_loss(self, batch: Sequence[Example]) -> Tensor:
        """The divergence from the starting model's scores, which hold its calibration as well as what it knows."""
        with torch.no_grad():
            before = self.before.log_probabilities(batch)
        after, known = self.after.log_probabilities(batch), before.shape[-1]
        # The simulator's background may hold the very movement that is now a gesture, so that is only discouraged.
        background = torch.cat([after[..., :1], after[..., known:]], dim=-1).logsumexp(dim=-1, keepdim=True)
        as_before = torch.cat([background, after[..., 1:known]], dim=-1)
        divergence = functional.kl_div(as_before, before, reduction="none", log_target=True).sum(dim=-1)
        intrusion = background[..., 0] - after[..., 0]
        everywhere = (_REHEARSAL_WEIGHT * divergence + _INTRUSION_WEIGHT * intrusion).mean()
        return everywhere + _HARDEST_REHEARSAL_WEIGHT * _hardest(divergence).mean()

    def _padded(self, rows: Sequence[Array], padding: int) -> Tensor:
        tensors = [torch.from_numpy(row).long() for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=padding).to(self._device)


def _hardest(losses: Tensor) -> Tensor:
    """The mean of each example's worst ticks (hard-example mining), since one wrong tick is enough for an event."""
    return losses.topk(min(_HARDEST_TICKS, losses.shape[1])).values.mean(dim=1)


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
