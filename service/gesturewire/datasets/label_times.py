"""Reads the gestures' times from the rows of `labels.csv`, whose numbers are written in the user's locale."""

import math
import re
from collections.abc import Mapping, Sequence

from gesturewire.errors import UserError

Cells = Mapping[str, str]
"""A row's filled cells, by column."""
Times = tuple[float | None, float | None]
"""A start and an end, in milliseconds."""

# No gesture is shorter or ends sooner than this, so such times were meant as seconds or have a thousands separator.
_SHORTEST_MS, _EARLIEST_END_MS = 15, 100
_LONGEST_USUAL_MS = 60_000


def read_times(rows: Sequence[tuple[str, Cells]]) -> list[Times]:
    """Parse each row's start and end.

    `1.200` can be a decimal or twelve hundred, so this looks for the thousands separator that suits every row.
    """
    readings: list[list[Times]] = []
    failures: list[tuple[int, UserError]] = []
    for separator in ("", ".", ","):
        times: list[Times] = []
        try:
            for place, cells in rows:
                times.append(_row_times(cells, separator, place))
            readings.append(times)
        except UserError as error:
            failures.append((len(times), error))
    if not readings:
        raise max(failures, key=lambda failure: failure[0])[1]  # The reading that got furthest is the likeliest.
    readings = [times for times in readings if all(map(_has_usual_length, times))] or readings
    for (place, cells), *alternatives in zip(rows, *readings, strict=True):
        if len(set(alternatives)) > 1:
            raise UserError(f"{place}: {_quote(cells)} could be decimals or thousands. Write whole numbers, as 1200.")
    return readings[0]


def _row_times(cells: Cells, separator: str, place: str) -> Times:
    start, end = (_milliseconds(cells, edge, separator, place) for edge in ("start", "end"))
    if start is not None and end is not None and end < start:
        raise UserError(f"{place}: the end is before the start, with {_quote(cells)}.")
    # A length of zero is allowed, and marks an instant.
    length = (start or 0) if end is None else end - (start or 0)
    if 0 < length < _SHORTEST_MS or 0 < (end or 0) < _EARLIEST_END_MS:
        raise UserError(
            f"{place}: {_quote(cells)} would be too short for a gesture. "
            "If the times are in seconds, name the columns start_s and end_s."
        )
    return start, end


def _milliseconds(cells: Cells, edge: str, separator: str, place: str) -> float | None:
    in_seconds = f"{edge}_s" in cells
    if not (cell := cells.get(column := f"{edge}_s" if in_seconds else f"{edge}_ms")):
        return None
    if in_seconds and not {".", ","} <= set(cell):
        separator = ""  # Seconds often have three decimals, and seldom reach a thousand.
    if not math.isfinite(value := _number(cell, separator)):
        raise UserError(f"{place}: {column} is {cell!r}, which is not a plain number like the other times.")
    return round(1000 * value, 6) if in_seconds else value


def _number(text: str, separator: str) -> float:
    """Parse a number with this thousands separator, or return NaN. Spaces and apostrophes always separate thousands."""
    text = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3})", "", text)
    if separator and separator in text:
        if not re.fullmatch(rf"[1-9]\d{{0,2}}([{separator}]\d{{3}})+([^{separator}\d]\d+)?", text):
            return math.nan
        text = text.replace(separator, "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _has_usual_length(times: Times) -> bool:
    start, end = times
    return start is None or end is None or end - start <= _LONGEST_USUAL_MS


def _quote(cells: Cells) -> str:
    return " and ".join(f"{column} {cell!r}" for column, cell in cells.items() if column.endswith(("_ms", "_s")))
