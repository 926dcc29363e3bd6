"""Plays many clips, on every core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from rich.console import Console
from rich.progress import track

from gesturewire.cores import usable_cores
from gesturewire.errors import UserError
from gesturewire.evaluation.labels import Clip
from gesturewire.evaluation.playback import Playback
from gesturewire.evaluation.variations import Variation, vary
from gesturewire_client import StreamError
from gesturewire_client.sources import SourceError, SourceFrame, read_frames

Player = Callable[[Clip, Iterator[SourceFrame]], Playback]


def play_all(player: Player, clips: Sequence[Clip], variation: Variation | None = None) -> list[Playback]:
    def play(clip: Clip) -> Playback:
        frames = read_frames(clip.path, clip.fps)
        try:
            return player(*vary(variation, clip, frames)) if variation else player(clip, frames)
        except (SourceError, StreamError) as error:
            raise UserError(str(error)) from error

    console = Console(stderr=True)
    with ThreadPoolExecutor(usable_cores()) as pool:
        playbacks = pool.map(play, clips)
        return list(
            track(playbacks, "Playing", len(clips), console=console, transient=True, disable=not console.is_terminal)
        )
