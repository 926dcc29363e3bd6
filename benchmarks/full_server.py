"""Offers a server with default settings far more cameras than it can serve, and counts the swipes of those it keeps."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import typer

from gesturewire.bench.cameras import Camera, CameraLog, CameraSchedule, FrameStats, connect, starting_at
from gesturewire.bench.recall import References, count_recognised, find_references
from gesturewire.bench.scenes import FPS, camera_frames, empty_room
from gesturewire.bench.servers import our_command, running
from gesturewire.cores import allow_many_sockets

_JOINING_S = 20

app = typer.Typer()


def swipes(clips: Path) -> list[bytes]:
    allow_many_sockets()
    return [frame for path in sorted(clips.glob("*swipe*")) for frame in camera_frames(path)]


async def offer(
    url: str,
    cameras: int,
    footage: Callable[[int, float], Sequence[bytes]],
    schedule: Callable[[float], CameraSchedule],
) -> list[CameraLog]:
    """Connect the cameras evenly over 20 s. The two functions are given the time at which a camera joins."""

    async def join(number: int) -> CameraLog:
        await asyncio.sleep(joins_s := number * _JOINING_S / cameras)
        camera = Camera(await connect(url), number, schedule(joins_s))
        return await camera.run(footage(number, joins_s), time.monotonic())

    return await asyncio.gather(*map(join, range(cameras)))


def report(logs: list[CameraLog], references: References) -> None:
    kept = [log for log in logs if not log.refusal]
    recognised, due = count_recognised(kept, references)
    summary = {
        "kept": len(kept),
        "refused at once": Counter(log.refusal for log in logs if log.refusal and not log.acked),
        "closed later": Counter(log.refusal for log in logs if log.refusal and log.acked),
        "swipes of those kept": f"{recognised}/{due}",
        "their p95 in ms": FrameStats(kept).percentile(95),
        "warned of overload": sum("overloaded" in log.warnings for log in logs),
    }
    print(json.dumps(summary, indent=2))


@app.command()
def rush(clips: Path, cameras: int = 150, seconds: int = 40) -> None:
    """Every camera shows swipes from the moment that it joins, and all of them count."""
    frames, end_s = swipes(clips), _JOINING_S + seconds
    with running(our_command()) as server:
        references = asyncio.run(find_references(server.url, frames, end_s * FPS, cameras))
        filming = offer(
            server.url, cameras, lambda n, _: starting_at(frames, n), lambda s: CameraSchedule(end_s - s, 0)
        )
        report(asyncio.run(filming), references)


@app.command()
def rooms_fill(clips: Path, cameras: int = 100, seconds: int = 40) -> None:
    """The rooms are empty until 10 s after the last camera has joined. Swipes count from 10 s after that."""
    frames, filled_s = swipes(clips), _JOINING_S + 10
    room, after = empty_room(frames), (10 + seconds) * FPS
    empty_frames: dict[int, int] = {}

    def footage(number: int, joins_s: float) -> list[bytes]:
        empty_frames[number] = round((filled_s - joins_s) * FPS)
        people = starting_at(frames, number) * (after // len(frames) + 2)
        return [room[seq % len(room)] for seq in range(empty_frames[number])] + people

    with running(our_command()) as server:
        references = asyncio.run(find_references(server.url, frames, after, cameras))
        logs = asyncio.run(offer(server.url, cameras, footage, lambda s: CameraSchedule(seconds, filled_s + 10 - s)))
    shifted = [
        [g._replace(seq=g.seq + empty_frames[number]) for g in references[number % len(references)]]
        for number in range(cameras)
    ]
    report(logs, shifted)


if __name__ == "__main__":
    app()
