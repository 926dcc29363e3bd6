"""The `gesturewire weights` command."""

from pathlib import Path
from typing import Annotated

import typer

from gesturewire.perception.tracker_weights import ensure_tracker_weights


def weights(folder: Annotated[Path | None, typer.Argument(help="By default, the user's cache.")] = None) -> None:
    """Fetch the hand tracker's weights, for a machine or an image that will have no network."""
    print(ensure_tracker_weights(folder))
