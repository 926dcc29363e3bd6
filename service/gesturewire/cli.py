"""The `gesturewire` command."""

import logging
import sys

import typer

from gesturewire.commands import evaluate, serve, stream, train, weights
from gesturewire.errors import UserError

app = typer.Typer(
    help="Gesture recognition: video frames in over a WebSocket, gestures out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (serve.serve, stream.stream, evaluate.evaluate, train.train, weights.weights):
    app.command()(command)


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    try:
        app()
    except UserError as error:
        sys.exit(f"gesturewire: {error}")
