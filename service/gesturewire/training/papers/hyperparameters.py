"""The hyperparameters of each recipe: the papers' own, and the default, which trains for streams on small data."""

import math
from dataclasses import dataclass, replace

from gesturewire.models.spec import Architecture, ModelSpec
from gesturewire.training.options import Optimiser, Options

_FEWEST_EPOCHS, _MOST_EPOCHS = 20, 200
_NARROW_BELOW = 0.5  # A network with a smaller width multiplier wants a higher learning rate.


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
