"""The `evaluate` command."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from gesturewire.backends import Device
from gesturewire.cli.options import DeviceOption, TaughtOption, TokenOption, TrackingOption, WeightsDirOption
from gesturewire.datasets.clips import Split
from gesturewire.engine.tracking import Tracking
from gesturewire.errors import UserError


def evaluate(
    data: Annotated[
        list[Path], typer.Option(exists=True, file_okay=False, help="A folder of labelled clips. Can be repeated.")
    ],
    model: Annotated[str, typer.Option(help="'hands' or a model folder.")] = "hands",
    taught: TaughtOption = None,
    split: Annotated[
        Split | None, typer.Option(help="By default the test split, or else the validation split, or else every clip.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    url: Annotated[
        str | None, typer.Option(help="Play the clips through this server, which must serve the model.")
    ] = None,
    plots: Annotated[
        Path | None, typer.Option(help="A folder for the confusion matrix, the sweep and the failed clips' timelines.")
    ] = None,
    timeline: Annotated[list[str] | None, typer.Option(help="With --plots, draw this clip's timeline too.")] = None,
    token: TokenOption = None,
    device: DeviceOption = Device.AUTO,
    tracking: TrackingOption = Tracking.AUTO,
    weights_dir: WeightsDirOption = None,
) -> None:
    """Measure a model on labelled clips, through the same step that serves it."""
    from gesturewire.datasets.reading import held_out, read_clips
    from gesturewire.engine.engine import Engine
    from gesturewire.evaluation.playback import play_directly, play_over_socket
    from gesturewire.evaluation.printing import print_report
    from gesturewire.evaluation.ranking import rank
    from gesturewire.evaluation.running import play_all
    from gesturewire.evaluation.scoring import ScoredClips, score
    from gesturewire.models.folder import read_spec
    from gesturewire.models.loading import find_model_folder, taught_in
    from gesturewire.models.taught.files import read_taught
    from gesturewire.models.taught.repertoire import merge_taught, with_taught
    from gesturewire.threads import disable_library_threads
    from gesturewire_client import Start

    if plots and not find_spec("matplotlib"):
        raise UserError("--plots needs the plots extra: run pip install '.[plots]' in the checkout.")
    model_folder, added = find_model_folder(model), read_taught(taught) if taught else []
    spec = read_spec(model_folder)
    spec = with_taught(spec, merge_taught(spec, True, taught_in(model_folder), added))
    chosen = {folder: held_out(read_clips(folder, spec), split) for folder in data}
    clips = [clip for folder_clips in chosen.values() for clip in folder_clips]
    if url:
        player = partial(play_over_socket, url, Start(model=spec.name, token=token, taught=added))
    else:
        player = partial(play_directly, Engine(model, device, weights_dir=weights_dir, tracking=tracking, taught=added))
    disable_library_threads()
    playbacks = play_all(player, clips, modalities=spec.wire_modalities)
    scored = [ScoredClips.of(folder, folder_clips) for folder, folder_clips in chosen.items()]
    report = score(playbacks).model_copy(update={"rankings": rank(spec, playbacks), "data": scored})
    if as_json:
        print(report.model_dump_json(indent=2))
    else:
        print_report(report)
    if plots:
        from gesturewire.evaluation.plots import draw_plots

        draw_plots(plots, spec, playbacks, timeline or [])
