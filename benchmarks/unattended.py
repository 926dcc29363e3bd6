"""Stress tests for a server on loopback: floods, session churn and a long soak."""

import asyncio
import time
from pathlib import Path

import typer

from gesturewire import Engine
from gesturewire.bench.cameras import CameraLog, CameraSchedule, FrameStats, churn, film
from gesturewire.bench.parts import Scene
from gesturewire.bench.scenes import build_scenes
from gesturewire.bench.servers import Server, our_command, running
from gesturewire.cores import allow_many_sockets

app = typer.Typer()


def hands(clips: Path) -> list[bytes]:
    """The frames of the `hands` scene. This also raises the limit on open sockets, which every test here needs."""
    allow_many_sockets()
    return build_scenes(clips, Engine(device="cpu"))[Scene.HANDS]


def describe(logs: list[CameraLog]) -> str:
    stats = FrameStats(logs)
    return f"{dict(stats.frames)}, {stats.processed_share:.1%} processed, p95 {stats.percentile(95)} ms"


def note(server: Server, when: object) -> None:
    """Print the server's resource usage."""
    usage = server.usage()
    print(f"{when}: {usage.memory_mb:.0f} MB, {usage.threads} threads, {usage.files} files", flush=True)


@app.command()
def flood(clips: Path, seconds: float = 15) -> None:
    """One well-behaved camera beside eight that send at ten times real time."""

    async def together(url: str) -> tuple[list[CameraLog], list[CameraLog]]:
        begin_at = time.monotonic() + 1
        floods = film(url, frames, range(1, 9), CameraSchedule(seconds, speed=10, polite=False), begin_at)
        return await asyncio.gather(film(url, frames, range(1), CameraSchedule(seconds), begin_at), floods)

    frames = hands(clips)
    with running(our_command()) as server:
        polite, floods = asyncio.run(together(server.url))
    print(f"Well-behaved: {describe(polite)}\nFloods: {describe(floods)}")


@app.command()
def sessions(clips: Path, count: int = 5000) -> None:
    """Short sessions, every second one cut off with frames in flight."""
    frames = hands(clips)
    with running(our_command()) as server:
        for done in range(500, count + 1, 500):
            asyncio.run(churn(server.url, frames, 500))
            time.sleep(0.5)
            note(server, f"{done} sessions, {server.metrics()['gesturewire_sessions']:.0f} open")


@app.command()
def soak(clips: Path, minutes: int = 20, streams: int = 1) -> None:
    """Cameras that stay connected throughout, while twenty short sessions come and go each minute."""

    async def run(server: Server) -> None:
        filming = asyncio.create_task(film(server.url, frames, range(streams), CameraSchedule(60 * minutes)))
        began = time.monotonic()
        for minute in range(1, minutes + 1):
            await churn(server.url, frames, 20)
            await asyncio.sleep(began + 60 * minute - time.monotonic())
            note(server, f"Minute {minute}")
        print(describe(await filming))

    frames = hands(clips)
    with running(our_command()) as server:
        asyncio.run(run(server))


if __name__ == "__main__":
    app()
