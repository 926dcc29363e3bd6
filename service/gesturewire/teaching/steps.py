"""Teaching takes seconds, so it is written in short steps, between which a server runs its cameras or gives up."""

from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

Steps = Generator[None, None, Value]
"""A generator that yields after each step, and returns the result."""


def map_in_steps(function: Callable[[Item], Value], items: Iterable[Item]) -> Steps[list[Value]]:
    results = []
    for item in items:
        results.append(function(item))
        yield
    return results


def run_steps(steps: Steps[Value]) -> Value:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: Value = end.value
            return result
