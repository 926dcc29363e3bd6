"""What ordinary cameras lose beside a costly client. Each command measures them alone first, on the same server."""

import asyncio
import base64
import io
import json
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import httpx
import typer
from PIL import Image, ImageOps

from gesturewire import Engine
from gesturewire.bench.cameras import Camera, CameraLog, CameraSchedule, FrameStats, connect, film
from gesturewire.bench.recall import count_recognised, find_references
from gesturewire.bench.scenes import FPS, camera_frames
from gesturewire.bench.servers import Server, our_command, running
from gesturewire.server.json_input import MAX_VALUES
from gesturewire.server.teach_request import MAX_BODY_MIB, MAX_GESTURES_AT_ONCE, MAX_TAKES
from gesturewire_client.protocol import Start

_REQUESTS = 4
_VALUES_A_FRAME = 115  # An ack with one hand and one face has a little under this many.
_GRID, _FULL_HD = 4, (1920, 1080)
_WARM_UP_S = 3

Neighbour = Callable[[Server], Awaitable[str]]
"""A costly client, which runs for the length of the measurement and then says how it fared."""

app = typer.Typer()


def swipes(clips: Path) -> list[bytes]:
    return [frame for path in sorted(clips.glob("ipn*swipe*")) for frame in camera_frames(path)]


def compare(frames: Sequence[bytes], cameras: int, seconds: float, neighbour: Neighbour) -> None:
    async def after_warm_up(server: Server) -> str:
        await asyncio.sleep(_WARM_UP_S)  # The harm that its arrival does must count too.
        return await neighbour(server)

    async def newcomer(server: Server) -> str:
        await asyncio.sleep(_WARM_UP_S + seconds / 2)
        async with await connect(server.url) as socket:
            return str(json.loads(await socket.recv()).get("code", "admitted"))

    async def measure(server: Server) -> None:
        references = await find_references(server.url, frames, schedule.counted(0).stop, cameras)

        def describe(logs: list[CameraLog]) -> str:
            recognised, due = count_recognised(logs, references)
            kept = sum(log.frames["processed"] for log in logs) / sum(len(log.counted) for log in logs)
            closed = sum(bool(log.refusal) for log in logs)
            p95_ms = FrameStats(logs).percentile(95)
            return f"{kept:.1%} of frames kept, p95 {p95_ms} ms, {recognised}/{due} swipes, {closed} closed"

        print(f"{cameras} cameras alone: {describe(await film(server.url, frames, range(cameras), schedule))}")
        logs, fared, answer = await asyncio.gather(
            film(server.url, frames, range(cameras), schedule), after_warm_up(server), newcomer(server)
        )
        print(f"Beside the costly client: {describe(logs)}\nA newcomer: {answer}\nThe costly client: {fared}")

    schedule = CameraSchedule(seconds, _WARM_UP_S)
    with running(our_command()) as server:
        asyncio.run(measure(server))


def take_of_acks(frames: Sequence[bytes]) -> dict[str, object]:
    """The longest take of which a request can hold the most, with a hand in every frame."""
    stream = Engine(device="cpu").stream(hands=True)
    results = [stream.push(image, 1000 * tick / FPS) for tick, image in enumerate(frames)]
    seen = [
        {"hands": [result.hands[0].model_dump()], "faces": [face.model_dump() for face in result.faces[:1]]}
        for result in results
        if result.hands
    ]
    ticks = range(MAX_VALUES // (_VALUES_A_FRAME * MAX_GESTURES_AT_ONCE * MAX_TAKES))
    acks = [seen[tick % len(seen)] | {"time_ms": 1000 * tick / FPS} for tick in ticks]
    return {"frames": acks, "aspect": results[0].aspect}


@app.command()
def teaching(clips: Path, cameras: int = 6, seconds: float = 15, videos: bool = False) -> None:
    """Four clients, each sending the largest request of acks, or of videos, again as soon as it is answered."""

    async def teachers(server: Server) -> str:
        async def teach() -> None:
            while True:
                answer = await client.post(f"http://127.0.0.1:{server.port}/v1/teach", content=body)
                statuses[answer.raise_for_status().status_code] += 1

        statuses = Counter[int]()
        async with httpx.AsyncClient(timeout=None, trust_env=False) as client, asyncio.TaskGroup() as tasks:
            requests = [tasks.create_task(teach()) for _ in range(_REQUESTS)]
            await asyncio.sleep(seconds)
            for request in requests:
                request.cancel()
        await asyncio.sleep(1)
        before_s = server.usage().cpu_s
        await asyncio.sleep(1)
        after = f"the server used {server.usage().cpu_s - before_s:.2f} s of CPU from 1 s to 2 s after they left"
        return f"{statuses.total()} requests of {len(body) / 1e6:.0f} MB answered, and {after}"

    frames = swipes(clips)
    video = base64.b64encode(min(clips.glob("ipn*swipe*")).read_bytes()).decode()
    fitting = min(MAX_BODY_MIB * 2**20 // (MAX_GESTURES_AT_ONCE * len(video)), MAX_TAKES)
    takes = [{"video": video}] * fitting if videos else [take_of_acks(frames)] * MAX_TAKES
    gestures = [{"label": f"new {number}", "takes": takes} for number in range(MAX_GESTURES_AT_ONCE)]
    body = json.dumps({"gestures": gestures}).encode()
    compare(frames, cameras, seconds, teachers)


def tiled(frames: Sequence[bytes]) -> list[bytes]:
    """Composed 1080p frames of 16 people, each at another place in the footage."""
    width, height = (side // _GRID for side in _FULL_HD)
    tiles = [ImageOps.fit(Image.open(io.BytesIO(frame)), (width, height)) for frame in frames]
    composed = []
    for tick in range(len(tiles)):
        picture, file = Image.new("RGB", _FULL_HD), io.BytesIO()
        for place in range(_GRID**2):
            tile = tiles[(tick + place * len(tiles) // _GRID**2) % len(tiles)]
            picture.paste(tile, (place % _GRID * width, place // _GRID * height))
        picture.save(file, "JPEG", quality=80)
        composed.append(file.getvalue())
    return composed


@app.command()
def crowd(clips: Path, cameras: int = 6, seconds: float = 15) -> None:
    """One 1080p camera of 16 people, with `max_people` 16."""

    async def costly_camera(server: Server) -> str:
        socket = await connect(server.url, Start(max_people=_GRID**2))
        log = await Camera(socket, 0, CameraSchedule(seconds, warm_up_s=0)).run(people, time.monotonic())
        fate = f"closed with {log.refusal}" if log.refusal else "not closed"
        return f"{log.frames['processed'] / len(log.counted):.1%} of frames kept, {fate}"

    frames = swipes(clips)
    people = tiled(frames)
    compare(frames, cameras, seconds, costly_camera)


if __name__ == "__main__":
    app()
