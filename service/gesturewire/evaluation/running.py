"""Plays many clips in parallel, on a thread for each core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from gesturewire.cores import usable_cores
from gesturewire.datasets.clips import Clip
from gesturewire.datasets.footage import clip_images
from gesturewire.errors import UserError
from gesturewire.evaluation.playback import Playback
from gesturewire.evaluation.sweeping import Sweep
from gesturewire.progress import with_bar
from gesturewire_client import Modality, StreamError
from gesturewire_client.frames import TimedImage

Player = Callable[[Clip, Iterator[TimedImage]], Playback]


def play_all(
    player: Player,
    clips: Sequence[Clip],
    modalities: Sequence[Modality] = (Modality.COLOUR,),
    sweep: Sweep | None = None,
) -> list[Playback]:
    def play(clip: Clip) -> Playback:
        try:
            playback = player(clip, clip_images(clip, modalities))
        except StreamError as error:
            raise UserError(str(error)) from error
        return replace(sweep.apply(playback) if sweep else playback, evidence=[])

    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(with_bar(pool.map(play, clips), "Playing", len(clips)))
