"""Matches the header cells of `labels.csv` to the known columns, allowing for other spellings."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from gesturewire.errors import UserError

FILE_COLUMNS = "file", "depth", "infrared"
_COLUMNS = *FILE_COLUMNS, "label", "split", "repeats", "mirrored", "fps", "start_ms", "end_ms", "start_s", "end_s"

_TIME = re.compile(
    r"(?:(?P<start>start|begin)|end|stop)(?:_?time)?(?:_in)?"
    r"(?:_?(?P<ms>ms|msecs?|millis|milliseconds?)|_(?P<s>s|secs?|seconds?))?"
)


def is_header(cells: Sequence[str]) -> bool:
    names = {_column_name(cell) for cell in cells}
    return "label" in names and not names.isdisjoint(FILE_COLUMNS)


def find_columns(header: Sequence[str], place: str) -> dict[str, int]:
    """The position of each known column. One that is named as documented wins over one that only resembles it."""
    columns = {}
    for column in _COLUMNS:
        alike = [index for index, cell in enumerate(header) if _column_name(cell) == column]
        found = [index for index in alike if re.sub(r"[ -]+", "_", header[index].lower()) == column] or alike
        if len(found) > 1:
            raise UserError(f"{place} has the column {column} twice: remove or rename one.")
        if found:
            columns[column] = found[0]
    for edge in ("start", "end"):
        if f"{edge}_ms" in columns:
            columns.pop(f"{edge}_s", None)
        elif f"{edge}_s" not in columns and (unitless := [cell for cell in header if _column_name(cell) == edge]):
            raise UserError(
                f"{place}: the column {unitless[0]!r} has no unit. Name it {edge}_ms or {edge}_s, "
                "or something else if it is not a gesture's time."
            )
    return columns


def near_misses(header: Sequence[str], columns: dict[str, int]) -> list[str]:
    """The ignored headers that look like a column which the table lacks, such as `mirror` or `start_frame`."""
    present = {column.partition("_")[0] for column in columns}
    absent = {column.partition("_")[0] for column in _COLUMNS} - present
    return [
        cell
        for index, cell in enumerate(header)
        if index not in columns.values()
        and any(get_close_matches(word, absent, cutoff=0.8) for word in _column_name(cell).split("_"))
    ]


def _column_name(cell: str) -> str:
    name = re.sub(r"[\W_]+", "_", cell.lower()).strip("_")
    if time := _TIME.fullmatch(name):
        edge = "start" if time["start"] else "end"
        if time["ms"] or time["s"]:
            return f"{edge}_ms" if time["ms"] else f"{edge}_s"
        return edge if name != "stop" else name  # On its own, `stop` is more likely the gesture.
    return name
