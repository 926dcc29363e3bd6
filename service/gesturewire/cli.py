"""The `gesturewire` command."""

import sys

import typer

from gesturewire.commands import bench, evaluate, fuse, serve, stream, train, weights
from gesturewire.errors import UserError
from gesturewire.logs import start_logging

app = typer.Typer(
    help="Gesture recognition: video frames in over a WebSocket, gestures out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (serve.serve, stream.stream, evaluate.evaluate, train.train, fuse.fuse, bench.bench, weights.weights):
    app.command()(command)


def main() -> None:
    start_logging()
    try:
        app()
    except UserError as error:
        sys.exit(f"gesturewire: {error}")
