"""Runs the parts of the benchmark that were asked for."""

import asyncio
import time
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from pydantic import BaseModel

from gesturewire.backends import Device, open_backend
from gesturewire.bench.batching import measure_batching
from gesturewire.bench.parts import Part
from gesturewire.bench.scenes import FPS, Scene, build_scenes
from gesturewire.bench.servers import Server, our_command, peer_command, running
from gesturewire.bench.sessions import measure_crowds
from gesturewire.bench.streams import measure, ramp
from gesturewire.cores import allow_many_sockets, usable_cores
from gesturewire.engine.engine import Engine
from gesturewire.engine.tracking import Tracking
from gesturewire.threads import disable_library_threads

Table = list[dict[str, Any]]

_COMPARED_AT = 4  # This number of streams is low enough for the MediaPipe baseline to hold on two cores.
_ROUNDS = 4
_CROWDS = 10, 100, 1000


@dataclass(frozen=True)
class Suite:
    data: Path | None
    model: str
    device: Device
    tracking: Tracking
    weights_dir: Path | None
    peer: Path | None
    seconds: float
    max_streams: int
    batches: list[int]

    def run(self, parts: Collection[Part]) -> dict[Part, Table]:
        allow_many_sockets()
        disable_library_threads()
        tables: dict[Part, Table] = {}
        if set(parts) - {Part.PAPERS}:
            tables = self._on_footage(parts)
        if Part.PAPERS in parts:
            from gesturewire.bench.windows import measure_windows

            tables[Part.PAPERS] = [_row(row) for row in measure_windows(open_backend(self.device).device, self.batches)]
        return tables

    def _on_footage(self, parts: Collection[Part]) -> dict[Part, Table]:
        scenes = build_scenes(self.data, self._engine("hands", Device.CPU))
        busiest, tables = next(iter(scenes.values())), dict[Part, Table]()
        options: list[object] = [
            "--model",
            self.model,
            "--device",
            self.device,
            "--tracking",
            self.tracking,
            "--max-sessions",
            self.max_streams + 10,
        ]
        with ExitStack() as stack:
            ours = our_command(*options, *(["--weights-dir", self.weights_dir] if self.weights_dir else []))
            servers = {"gesturewire": stack.enter_context(running(ours))}
            if Part.SESSIONS in parts:  # This part runs first, before other sessions have left freed memory to reuse.
                sizes = sorted({min(size, self.max_streams) for size in _CROWDS})
                crowds = asyncio.run(measure_crowds(servers["gesturewire"], busiest, sizes, self.seconds))
                tables[Part.SESSIONS] = [_row(crowd) for crowd in crowds]
            if Part.ALONE in parts:
                tables[Part.ALONE] = self._alone(servers["gesturewire"], scenes)
            if self.peer:
                servers["MediaPipe"] = stack.enter_context(running(peer_command(self.peer)))
            if Part.COST in parts or Part.STREAMS in parts:
                tables[Part.COST] = [self._cost(servers, scene, frames) for scene, frames in scenes.items()]
            if Part.STREAMS in parts:
                tables[Part.STREAMS] = self._streams(servers, scenes, tables[Part.COST])
        if Part.BATCHING in parts:
            on_cpu = self._engine(self.model, Device.CPU)
            on_device = on_cpu if self.device is Device.CPU else self._engine(self.model, self.device)
            tables[Part.BATCHING] = [_row(measure_batching(on_device, on_cpu, busiest))]
        return tables

    def _alone(self, server: Server, scenes: dict[Scene, list[bytes]]) -> Table:
        rows = []
        for scene, frames in scenes.items():
            level = measure(server, frames, 1, 4 * self.seconds)
            rows.append({"scene": scene, **level.model_dump(include={"cpu_ms", "lost", "p95_ms", "server_p95_ms"})})
        cpu_s = server.usage().cpu_s
        time.sleep(2 * self.seconds)
        return [*rows, {"scene": "idle", "core_percent": round(50 * (server.usage().cpu_s - cpu_s) / self.seconds, 2)}]

    def _cost(self, servers: dict[str, Server], scene: Scene, frames: list[bytes]) -> dict[str, Any]:
        """Measure CPU time a frame. The servers take turns on the same frames, so drift in speed affects them alike."""
        costs: dict[str, list[float]] = {name: [] for name in servers}
        for turn in range(_ROUNDS):
            start = round(turn * self.seconds * FPS) % len(frames)
            for name, server in servers.items():
                level = measure(
                    server, frames[start:] + frames[:start], _COMPARED_AT, self.seconds, name == "gesturewire"
                )
                costs[name].append(level.cpu_ms)
        row: dict[str, Any] = {"scene": scene, "frames": len(frames)}
        row |= {f"{name}_cpu_ms": round(mean(values), 2) for name, values in costs.items()}
        return row | ({"ratio": round(mean(costs["MediaPipe"]) / mean(costs["gesturewire"]), 2)} if self.peer else {})

    def _streams(self, servers: dict[str, Server], scenes: dict[Scene, list[bytes]], costs: Table) -> Table:
        rows = []
        for (scene, frames), cost in zip(scenes.items(), costs, strict=True):
            for name, server in servers.items():
                # The ramp starts at the number of streams that would use half of the cores.
                start = max(int(500 * usable_cores() / FPS / max(cost[f"{name}_cpu_ms"], 0.5)), 1)
                levels = ramp(server, frames, start, self.max_streams, self.seconds, name == "gesturewire")
                rows += [{"scene": scene, "server": name} | _row(level) for level in levels]
        return rows

    def _engine(self, model: str, device: Device) -> Engine:
        return Engine(model, open_backend(device, 1), weights_dir=self.weights_dir, tracking=self.tracking)


def _row(measured: BaseModel) -> dict[str, Any]:
    row = measured.model_dump(exclude_none=True)
    stages = {f"{stage}_ms": value for stage, value in row.pop("stages_ms", {}).items()}
    return row | stages
