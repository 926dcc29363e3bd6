"""Runs a server as a subprocess on loopback, and measures its resource usage."""

import os
import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil
from prometheus_client.parser import text_string_to_metric_families

from gesturewire.errors import UserError

GESTUREWIRE = sys.executable, "-m", "gesturewire"

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Usage:
    cpu_s: float
    memory_mb: float
    threads: int
    files: int


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    query: str = ""

    @property
    def url(self) -> str:
        return f"ws://127.0.0.1:{self.port}/v1/stream{self.query}"

    def usage(self) -> Usage:
        """The resource usage of the server and its worker processes together."""
        family = [parent := psutil.Process(self.pid), *parent.children(recursive=True)]
        # Workers are forks, and the parent's count already has the pages that they share with it.
        unshared = sum(worker.memory_full_info().uss for worker in family[1:])
        return Usage(
            cpu_s=sum(sum(process.cpu_times()[:2]) for process in family),
            memory_mb=(parent.memory_info().rss + unshared) / 1e6,
            threads=sum(process.num_threads() for process in family),
            files=sum(process.num_fds() for process in family),
        )

    def get(self, path: str) -> str:
        with _direct.open(f"http://127.0.0.1:{self.port}{path}", timeout=60) as response:
            return str(response.read().decode())

    def metrics(self) -> dict[str, float]:
        """The Prometheus samples, keyed by their name and any label values, joined with spaces."""
        samples = (s for family in text_string_to_metric_families(self.get("/metrics")) for s in family.samples)
        return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}


def our_command(*options: object) -> list[str]:
    return [*GESTUREWIRE, "serve", "--host", "127.0.0.1", "--port", "0", *map(str, options)]


def peer_command(python: Path, script: str = "peer.py") -> list[str]:
    return [str(python), "-P", str(Path(__file__).with_name(script))]


def clean_environment() -> dict[str, str]:
    """The environment without the user's own settings for gesturewire."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GESTUREWIRE_")}


@contextmanager
def running(command: Sequence[str]) -> Iterator[Server]:
    """Start a server, wait until it is ready, and stop it on exit. It must print its address and answer /readyz."""
    with (
        TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=clean_environment()) as process,
    ):
        try:
            assert process.stdout
            address = re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())
            while address and process.poll() is None:
                with suppress(OSError):
                    (server := Server(process.pid, int(address[1]))).get("/readyz")
                    break
                time.sleep(0.02)
            else:
                log.seek(0)
                raise UserError(f"{' '.join(command)} did not start:\n{log.read()[-1000:]}")
            yield server
        finally:
            process.terminate()
