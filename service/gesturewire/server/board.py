"""What the processes of one server know of each other: a row of shared memory for each."""

import ctypes
import multiprocessing
import os
import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

SILENT_S = 30.0


class Row(ctypes.Structure):
    _fields_ = (
        ("pid", ctypes.c_int),
        ("sessions", ctypes.c_int),
        ("reserved_bytes", ctypes.c_int64),
        ("warm", ctypes.c_bool),
        ("draining", ctypes.c_bool),
        ("load", ctypes.c_double),
        ("healthy_at", ctypes.c_double),
    )


class Board:
    def __init__(self, processes: int = 1) -> None:
        spawning = multiprocessing.get_context("spawn")
        self.rows: Any = spawning.RawArray(Row, processes) if processes > 1 else [Row()]
        self._lock: AbstractContextManager[Any] = spawning.Lock() if processes > 1 else nullcontext()
        self._index = 0

    @property
    def own(self) -> Row:
        row: Row = self.rows[self._index]
        return row

    def take_row(self, index: int) -> None:
        self._index = index
        self.own.pid = os.getpid()

    @property
    def sessions(self) -> int:
        return sum(row.sessions for row in self.rows)

    @property
    def load(self) -> float:
        return float(sum(row.load for row in self.rows) / len(self.rows))

    @property
    def warm(self) -> bool:
        return all(row.warm for row in self.rows)

    @property
    def draining(self) -> bool:
        return any(row.draining for row in self.rows)

    def all_heard_from(self) -> bool:
        return all(time.monotonic() - row.healthy_at < SILENT_S for row in self.rows if row.warm)

    def take_seat(self, seats: int) -> bool:
        with self._lock:
            free = self.sessions < seats
            self.own.sessions += free
        return free

    def reserve_bytes(self, count: int, limit: int) -> bool:
        with self._lock:
            fits: bool = sum(row.reserved_bytes for row in self.rows) + count <= limit
            self.own.reserved_bytes += count * fits
        return fits

    def leave_seat(self) -> None:
        self.own.sessions -= 1
