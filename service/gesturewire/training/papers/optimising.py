"""Each recipe's hyperparameters, optimiser and schedule: the papers' own, and the default for streams on small data."""

import math
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from gesturewire.models.spec import Architecture, ModelSpec
from gesturewire.training.options import Optimiser, Options

_FEWEST_EPOCHS, _MOST_EPOCHS = 20, 200
_NARROW_BELOW = 0.5  # A network with a smaller width multiplier wants a higher learning rate.
_PLATEAU_EPOCHS = 10
_ADAM_DECAYS_AT = 0.5, 0.75  # These are epochs 50 and 75 of the paper's 100.
_WARM_UP = 0.05
_WEIGHT_DECAY = 0.05


@dataclass(frozen=True)
class Hyperparameters:
    online: bool
    """True when windows are drawn and labelled as they occur in a stream, and false when each shows a whole gesture."""
    optimiser: Optimiser
    rate: float
    batch: int
    dropout: float
    epochs: int | None = None
    windows: int = 0
    """If `epochs` is not set, training lasts for about this many windows."""

    def epochs_for(self, samples: int) -> int:
        return self.epochs or min(max(math.ceil(self.windows / samples), _FEWEST_EPOCHS), _MOST_EPOCHS)


_PAPER_RT3D = Hyperparameters(False, Optimiser.SGD, rate=1e-3, batch=8, dropout=0.7, epochs=200)
_PAPER_VTN = Hyperparameters(False, Optimiser.ADAM, rate=1e-4, batch=8, dropout=0.1, epochs=100)
_ONLINE_RT3D = Hyperparameters(True, Optimiser.ADAM, rate=1e-3, batch=8, dropout=0.3, windows=48_000)
_NARROW_RT3D = Hyperparameters(True, Optimiser.ADAM, rate=3e-3, batch=16, dropout=0.3, windows=24_000)
_ONLINE_VTN = Hyperparameters(True, Optimiser.ADAM, rate=3e-4, batch=8, dropout=0.1, windows=24_000)
_PAPER_RATES = {recipe.optimiser: recipe.rate for recipe in (_PAPER_RT3D, _PAPER_VTN)}


def hyperparameters(options: Options, spec: ModelSpec) -> Hyperparameters:
    """The chosen recipe's hyperparameters for this network, with those that the options override."""
    vtn = options.arch is Architecture.MSMHA_VTN
    if not options.online:
        recipe = _PAPER_VTN if vtn else _PAPER_RT3D
        recipe = replace(recipe, rate=_PAPER_RATES[options.optimiser or recipe.optimiser])
    elif spec.width_multiplier < _NARROW_BELOW:
        recipe = _NARROW_RT3D
    else:
        recipe = _ONLINE_VTN if vtn else _ONLINE_RT3D
        if options.arch is Architecture.RT3D_8F:  # The others' windows take too much memory for a larger batch.
            recipe = replace(recipe, batch=32)
    given = {name: getattr(options, name) for name in ("optimiser", "rate", "batch", "dropout", "epochs")}
    return replace(recipe, **{name: value for name, value in given.items() if value is not None})


class Optimising:
    """An optimiser with its learning-rate schedule.

    The online recipe warms up and then follows a cosine. In the papers the rate falls tenfold: for RT3D's SGD on a
    plateau of the validation loss, and for MsMHA-VTN's Adam at fixed points.
    """

    def __init__(self, parameters: list[Tensor], recipe: Hyperparameters) -> None:
        self._recipe = recipe
        self._optimiser: torch.optim.Optimizer
        if recipe.optimiser is Optimiser.SGD:
            self._optimiser = torch.optim.SGD(parameters, recipe.rate, momentum=0.9, fused=True)
        else:
            decay = _WEIGHT_DECAY if recipe.online else 0
            self._optimiser = torch.optim.AdamW(parameters, recipe.rate, weight_decay=decay, fused=True)
        self._follows_plateaus = recipe.optimiser is Optimiser.SGD and not recipe.online
        self._plateaus = torch.optim.lr_scheduler.ReduceLROnPlateau(self._optimiser, patience=_PLATEAU_EPOCHS)

    @property
    def rate(self) -> float:
        return float(self._optimiser.param_groups[0]["lr"])

    def step(self, progress: float) -> None:
        if not self._follows_plateaus:
            self._optimiser.param_groups[0]["lr"] = self._recipe.rate * self._share_of_rate(progress)
        self._optimiser.step()
        self._optimiser.zero_grad()

    def end_epoch(self, validation_loss: float) -> None:
        if self._follows_plateaus:
            self._plateaus.step(validation_loss)

    def state_dict(self) -> dict[str, Any]:
        return {"optimiser": self._optimiser.state_dict(), "plateaus": self._plateaus.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._optimiser.load_state_dict(state["optimiser"])
        self._plateaus.load_state_dict(state["plateaus"])

    def _share_of_rate(self, progress: float) -> float:
        if self._recipe.online:
            return min(progress / _WARM_UP, 1) * (1 + math.cos(math.pi * progress)) / 2
        return 0.1 ** sum(progress > at for at in _ADAM_DECAYS_AT)
