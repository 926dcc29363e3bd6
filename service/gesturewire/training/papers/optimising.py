"""Each paper's optimiser and learning-rate schedule."""

from typing import Any

import torch
from torch import Tensor

from gesturewire.training.options import Optimiser

DEFAULT_RATES = {Optimiser.SGD: 1e-3, Optimiser.ADAM: 1e-4}

_PLATEAU_EPOCHS = 10
_ADAM_DECAYS_AT = 0.5, 0.75  # These are epochs 50 and 75 of the paper's 100.


class Optimising:
    """An optimiser with its learning-rate schedule.

    The rate falls tenfold: for RT3D's SGD on a plateau of the validation loss, and for MsMHA-VTN's Adam at fixed
    points.
    """

    def __init__(self, parameters: list[Tensor], kind: Optimiser, rate: float | None) -> None:
        self._rate = rate or DEFAULT_RATES[kind]
        self._optimiser: torch.optim.Optimizer
        if kind is Optimiser.SGD:
            self._optimiser = torch.optim.SGD(parameters, self._rate, momentum=0.9, fused=True)
        else:
            self._optimiser = torch.optim.Adam(parameters, self._rate, fused=True)
        self._follows_plateaus = kind is Optimiser.SGD
        self._plateaus = torch.optim.lr_scheduler.ReduceLROnPlateau(self._optimiser, patience=_PLATEAU_EPOCHS)

    @property
    def rate(self) -> float:
        return float(self._optimiser.param_groups[0]["lr"])

    def step(self, progress: float) -> None:
        if not self._follows_plateaus:
            self._optimiser.param_groups[0]["lr"] = self._rate / 10 ** sum(progress > at for at in _ADAM_DECAYS_AT)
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
