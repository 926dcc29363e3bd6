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
from gesturewire_client.reading_ahead import read_ahead_in_thread

Player = Callable[[Clip, Iterator[TimedImage]], Playback]


def play_all(
    player: Player,
    clips: Sequence[Clip],
    modalities: Sequence[Modality] = (Modality.COLOUR,),
    sweep: Sweep | None = None,
) -> list[Playback]:
    has_spare_cores = len(clips) < usable_cores()

    def play(clip: Clip) -> Playback:
        frames = clip_images(clip, modalities)
        try:
            playback = player(clip, read_ahead_in_thread(frames) if has_spare_cores else frames)
        except StreamError as error:
            raise UserError(str(error)) from error
        return replace(sweep.apply(playback) if sweep else playback, evidence=[])

    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(with_bar(pool.map(play, clips), "Playing", len(clips)))
