"""The `gesturewire fuse` command."""

from pathlib import Path
from typing import Annotated

import typer


def fuse(
    members: Annotated[list[Path], typer.Argument(help="Model folders with the same labels, one for each modality.")],
    out: Annotated[Path, typer.Option(help="The model folder to write. The model takes its name.")],
) -> None:
    """Join models of different modalities into one that averages their probabilities."""
    from gesturewire.models import fusion

    fusion.fuse(members, out)
    print(f"Wrote {out}. Serve it with: gesturewire serve --model {out}")
