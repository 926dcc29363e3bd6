"""Plays many clips in parallel, on a thread for each core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from gesturewire.cores import usable_cores
from gesturewire.datasets.clips import Clip
from gesturewire.datasets.footage import clip_frames
from gesturewire.errors import UserError
from gesturewire.evaluation.playback import Playback
from gesturewire.progress import with_bar
from gesturewire_client import Modality, StreamError
from gesturewire_client.sources import SourceFrame

Player = Callable[[Clip, Iterator[SourceFrame]], Playback]


def play_all(
    player: Player,
    clips: Sequence[Clip],
    modalities: Sequence[Modality] = (Modality.COLOUR,),
) -> list[Playback]:
    def play(clip: Clip) -> Playback:
        try:
            return player(clip, clip_frames(clip, modalities))
        except StreamError as error:
            raise UserError(str(error)) from error

    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(with_bar(pool.map(play, clips), "Playing", len(clips)))
