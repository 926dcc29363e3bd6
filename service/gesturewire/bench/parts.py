"""The parts of the benchmark, and the titles of their tables."""

from enum import StrEnum


class Part(StrEnum):
    COST = "cost"
    STREAMS = "streams"
    ALONE = "alone"
    SESSIONS = "sessions"
    BATCHING = "batching"
    PAPERS = "papers"


TITLES = {
    Part.COST: "CPU time for each frame, at four streams",
    Part.STREAMS: "Rising streams: held means p95 under 100 ms, and under 1% lost",
    Part.ALONE: "One stream alone, and none",
    Part.SESSIONS: "Open sessions",
    Part.BATCHING: "The serving step on one thread",
    Part.PAPERS: "Windows a second, on one thread",
}
