"""The optimiser and the learning-rate schedule of each recipe."""

import math
from typing import Any

import torch
from torch import Tensor

from gesturewire.training.options import Optimiser
from gesturewire.training.papers.hyperparameters import Hyperparameters

_PLATEAU_EPOCHS = 10
_ADAM_DECAYS_AT = 0.5, 0.75  # These are epochs 50 and 75 of the paper's 100.
_WARM_UP = 0.05
_WEIGHT_DECAY = 0.05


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
