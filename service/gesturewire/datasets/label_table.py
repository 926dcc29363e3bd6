"""Reads a folder's `labels.csv`."""

import logging
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from gesturewire.datasets.clips import SPLIT_NAMES, Clip, Footage, Span, Split
from gesturewire.datasets.files import DELIMITERS, entries, read_text, split_rows
from gesturewire.datasets.label_columns import FILE_COLUMNS, find_columns, is_header, near_misses
from gesturewire.datasets.label_times import Cells, read_times
from gesturewire.datasets.vocabulary import Vocabulary
from gesturewire.errors import UserError
from gesturewire_client.protocol import Modality, describe_problems

log = logging.getLogger(__name__)


class _Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    label: str
    file: str | None = None
    depth: str | None = None
    infrared: str | None = None
    split: Split | None = None
    repeats: bool = False
    mirrored: bool = False
    fps: float | None = Field(default=None, ge=1)

    @field_validator("fps", mode="before")
    @classmethod
    def _decimal_comma(cls, value: Any) -> Any:
        return value.replace(",", ".")  # A frame rate never has a thousands separator.

    @field_validator("split", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return SPLIT_NAMES.get(value.lower(), value)


def read_label_table(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    """Read the clips, or return None if the folder has no `labels.csv`.

    Rows that name the same file are the gestures of one continuous recording.
    """
    if not (table := next((path for path in entries(folder) if path.name.lower() == "labels.csv"), None)):
        return None
    clips: dict[Path, Clip] = {}
    rows, several_sensors = _read_rows(table)
    gestures = [(place, cells) for place, cells in rows if _is_gesture(cells, vocabulary, place)]
    times = dict(zip((place for place, _ in gestures), read_times(gestures), strict=True))
    for place, cells in rows:
        row = _validated(cells, place)
        sensors = _footage(folder, row, place)
        path, label = next(iter(sensors.values())).path, vocabulary.spell(row.label, place)
        clip = clips.setdefault(
            path, Clip(path, [], row.fps, row.mirrored, row.split, sensors if several_sensors else {})
        )
        if clip.spans and not cells.keys() & {"end_ms", "end_s"}:
            raise UserError(f"{place}: {path.name!r} is listed again; give each gesture its start_ms and end_ms.")
        if row.split != clip.split:
            raise UserError(f"{place}: {path.name!r} is in two splits.")
        if vocabulary.is_background(label):
            clips[path] = replace(clip, background=label)
        else:
            clip.spans.append(Span(label, *times[place], row.repeats))
    if not clips:
        raise UserError(f"{table} lists no clips.")
    for clip in clips.values():
        clip.spans.sort(key=lambda span: span.end_ms or 0)
    return list(clips.values())


def _is_gesture(cells: Cells, vocabulary: Vocabulary, place: str) -> bool:
    return "label" in cells and not vocabulary.is_background(vocabulary.spell(cells["label"], place))


def _validated(cells: Cells, place: str) -> _Row:
    try:
        return _Row.model_validate(cells)
    except ValidationError as error:
        raise UserError(f"{place}: {describe_problems(error)}") from error


def _footage(folder: Path, row: _Row, place: str) -> dict[Modality, Footage]:
    sensors = {}
    for column, modality in zip(FILE_COLUMNS, (Modality.COLOUR, Modality.DEPTH, Modality.INFRARED), strict=True):
        if name := getattr(row, column):
            # macOS stores names in decomposed Unicode (NFD), and other systems keep the two normal forms distinct.
            names = name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
            paths = (folder / form.replace("\\", "/") for form in names)
            if not (path := next(filter(Path.exists, paths), None)):
                raise UserError(f"{place}: {name!r} is not in {folder}.")
            sensors[modality] = Footage(path)
    if not sensors:
        raise UserError(f"{place} names no file.")
    return sensors


def _read_rows(table: Path) -> tuple[list[tuple[str, Cells]], bool]:
    """Return each row's place and cells, and whether the table has a depth or infrared column."""
    text = read_text(table)
    for delimiter in DELIMITERS:
        rows = iter(split_rows(table, text, delimiter))
        if found := next((row for row in rows if is_header(row[1])), None):
            break
    else:
        raise UserError(f"{table} needs a header row with the columns file and label.")
    place, header = found
    columns = find_columns(header, place)
    for name in near_misses(header, columns):
        log.warning("%s: the column %r is ignored. If it should count, name it as docs/training.md does.", place, name)
    named: list[tuple[str, Cells]] = []
    for place, cells in rows:
        if any(cells[len(header) :]):
            raise UserError(f"{place} has more cells than the header: quote any with a {delimiter!r}.")
        filled = {column: cells[index] for column, index in columns.items() if index < len(cells) and cells[index]}
        named.append((place, filled))
    return named, "depth" in columns or "infrared" in columns
