"""Measures how a server fills a device's batches, against a simulated device that takes a fixed time for any call.

It is no GPU. It gives the real networks' results, from memory: the footage is first played once through OpenVINO.
"""

import asyncio
import json
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from tempfile import NamedTemporaryFile
from typing import Annotated, TextIO

import numpy as np
import typer

from gesturewire.arrays import Floats, Pixels
from gesturewire.backends import BatchNetwork, Device, NetworkSpec, open_backend
from gesturewire.backends.batcher import MAX_WAIT_S, Batcher
from gesturewire.bench.cameras import CameraSchedule, FrameStats, film
from gesturewire.bench.recall import count_recognised, find_references
from gesturewire.bench.scenes import camera_frames
from gesturewire.bench.servers import running
from gesturewire.engine.tracking import Tracking
from gesturewire.logs import LogFormat
from gesturewire.regions import Region
from gesturewire.runtime.overload import Overload
from gesturewire.server.processes import default_processes, run
from gesturewire.server.settings import Settings
from gesturewire.server.worker import Plan

_CALL_S = 0.003
_WARM_UP_S = 4

app = typer.Typer()


class SimulatedDevice:
    """It logs each call as a line of JSON. A crop that it has not seen is computed, which makes that call slower."""

    def __init__(self, call_s: float, log: TextIO) -> None:
        self._call_s, self._log = call_s, log

    def load(self, folder: Path, spec: NetworkSpec) -> BatchNetwork:
        network = open_backend(Device.CPU, 1).load_tflite(folder, spec)
        whole = Region(complex(spec.size, spec.size) / 2, spec.size)
        known: dict[int, list[Floats]] = {}

        def call(images: Sequence[Pixels]) -> list[Floats]:
            began = time.monotonic()
            keys = [zlib.crc32(image[::16].tobytes()) for image in images]
            unseen = {key: image for key, image in zip(keys, images, strict=True) if key not in known}
            known.update({key: network([(image, whole)]) for key, image in unseen.items()})
            outputs = [np.concatenate(rows) for rows in zip(*map(known.__getitem__, keys), strict=True)]
            print(json.dumps([began, f"{spec.file} at {spec.size}", len(images), len(unseen)]), file=self._log)
            time.sleep(max(began + self._call_s - time.monotonic(), 0))
            return outputs

        return call


@app.command(hidden=True)
def serve(calls: Path, processes: int, slowdown: float) -> None:
    settings = Settings(overload=Overload.QUEUE)
    plan = Plan(["hands"], Device.TORCH_CPU, Tracking.FULL, None, settings, None, None, LogFormat.TEXT, [])
    with calls.open("w", buffering=1) as log:
        batcher = Batcher(SimulatedDevice(slowdown * _CALL_S, log).load, slowdown * MAX_WAIT_S)
        run(plan, "127.0.0.1", 0, processes or default_processes(plan), _announce, batcher)


def _announce(port: int) -> None:
    print(f"127.0.0.1:{port}", flush=True)


@app.command()
def measure(
    clips: Path,
    streams: int = 24,
    seconds: float = 10,
    processes: Annotated[int, typer.Option(help="0 is the server's default.")] = 0,
    slowdown: Annotated[float, typer.Option(help="Slow the cameras and the device, as if the CPU were quicker.")] = 1,
) -> None:
    """Stream the swipes in CLIPS from many cameras, in `full`, and print the batches' sizes and the frames' delay."""
    frames = [frame for path in sorted(clips.glob("*swipe*")) for frame in camera_frames(path)]
    schedule = CameraSchedule(slowdown * seconds, slowdown * _WARM_UP_S, slowdown * _WARM_UP_S / 2, 1 / slowdown)
    with NamedTemporaryFile("r") as log:
        with running([sys.executable, __file__, "serve", log.name, str(processes), str(slowdown)]) as server:
            references = asyncio.run(find_references(server.url, frames, schedule.counted(0).stop, streams))
            begin_at, cpu_s = time.monotonic() + 1, server.usage().cpu_s
            logs = asyncio.run(film(server.url, frames, range(streams), schedule, begin_at))
            cpu_s = server.usage().cpu_s - cpu_s
        calls = [call for call in map(json.loads, log) if call[0] > begin_at + schedule.warm_up_s]
    sizes = defaultdict(list)
    for _, network, size, _ in calls:
        sizes[network].append(size)
    stats, (recognised, due) = FrameStats(logs), count_recognised(logs, references)
    summary = {
        "device": f"simulated, at {1000 * _CALL_S:g} ms a call",
        "slowdown": slowdown,
        "crops a call": {network: round(fmean(own), 2) for network, own in sizes.items()},
        "calls a second": {network: round(len(own) / seconds) for network, own in sizes.items()},
        "crops not seen before": sum(unseen for *_, unseen in calls),
        "delay ms": {f"p{rank}": round(stats.percentile(rank) / slowdown, 1) for rank in (50, 95, 99)},
        "server's CPU ms a frame": round(1000 * cpu_s / sum(log.acked for log in logs), 2),
        "frames": stats.frames,
        "gestures": f"{recognised} of {due}",
    }
    print(json.dumps(summary, indent=2))


if __name__ == "__main__":
    app()
