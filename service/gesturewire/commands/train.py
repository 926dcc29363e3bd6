from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from gesturewire.errors import UserError


class Architecture(StrEnum):
    HANDS = "hands"


def train(
    out: Annotated[Path, typer.Option(help="The model folder to write. The model takes its name.")],
    arch: Architecture = Architecture.HANDS,
    data: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="Recorded landmarks to mix into the simulation.")
    ] = None,
    clips: Annotated[int, typer.Option(min=1, help="How many clips to simulate. Each takes 0.2 MB.")] = 26_000,
    finishing_clips: Annotated[int, typer.Option(min=0, help="Further clips for a short, last pass.")] = 2000,
    epochs: Annotated[int, typer.Option(min=1)] = 6,
    seed: Annotated[int, typer.Option(min=0)] = 1,
    leave_out: Annotated[str | None, typer.Option(help="A person in cued.npz to keep back for testing.")] = None,
) -> None:
    """Train the default model's head on simulated gestures."""
    if not find_spec("torch"):
        raise UserError("Training needs the train extra: run pip install '.[train]' in the checkout.")
    from gesturewire.training.recipe import Recipe, train_hands

    train_hands(out, Recipe(data, clips, finishing_clips, epochs, seed, leave_out))
    print(f"Wrote a {arch} model to {out}.")
