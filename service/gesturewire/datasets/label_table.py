"""Reads a folder's `labels.csv`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from gesturewire.datasets.clips import SPLIT_NAMES, Clip, Footage, Span, Split
from gesturewire.datasets.files import DELIMITERS, entries, read_text, split_rows
from gesturewire.datasets.vocabulary import Vocabulary
from gesturewire.errors import UserError
from gesturewire_client.protocol import Modality, describe_problems

_FILE_COLUMNS = {"file": Modality.COLOUR, "depth": Modality.DEPTH, "infrared": Modality.INFRARED}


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
    start_ms: float | None = None
    end_ms: float | None = None

    @field_validator("fps", mode="before")
    @classmethod
    def _decimal_comma(cls, value: Any) -> Any:
        return value.replace(",", ".")  # no frame rate has thousands

    @field_validator("start_ms", "end_ms", mode="before")
    @classmethod
    def _decimal_comma_unless_thousands(cls, value: Any) -> Any:
        return re.sub(r",(?=\d{1,2}$)", ".", value)

    @field_validator("split", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return SPLIT_NAMES.get(value.lower(), value)


def read(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    """Rows that name the same file are the gestures of one continuous recording, in order."""
    if not (table := next((path for path in entries(folder) if path.name.lower() == "labels.csv"), None)):
        return None
    clips: dict[Path, Clip] = {}
    for place, row, several_sensors in _read_rows(table):
        sensors = _footage(folder, row, place)
        path, label = next(iter(sensors.values())).path, vocabulary.spell(row.label, place)
        clip = clips.setdefault(
            path, Clip(path, [], row.fps, row.mirrored, row.split, sensors if several_sensors else {})
        )
        if clip.spans and row.end_ms is None:
            raise UserError(f"{place}: {path.name!r} is listed again; give each gesture its start_ms and end_ms.")
        if row.split != clip.split:
            raise UserError(f"{place}: {path.name!r} is in two splits.")
        if row.start_ms is not None and row.end_ms is not None and row.end_ms < row.start_ms:
            raise UserError(f"{place}: end_ms is before start_ms.")
        if vocabulary.is_background(label):
            clips[path] = replace(clip, background=label)
        else:
            clip.spans.append(Span(label, row.start_ms, row.end_ms, row.repeats))
    if not clips:
        raise UserError(f"{table} lists no clips.")
    for clip in clips.values():
        clip.spans.sort(key=lambda span: span.end_ms or 0)
    return list(clips.values())


def _footage(folder: Path, row: _Row, place: str) -> dict[Modality, Footage]:
    sensors = {}
    for column, modality in _FILE_COLUMNS.items():
        if name := getattr(row, column):
            sensors[modality] = Footage(folder / name.replace("\\", "/"))
            if not sensors[modality].path.exists():
                raise UserError(f"{place}: {name!r} is not in {folder}.")
    if not sensors:
        raise UserError(f"{place} names no file.")
    return sensors


def _read_rows(table: Path) -> Iterator[tuple[str, _Row, bool]]:
    text = read_text(table)
    for delimiter in DELIMITERS:
        rows = iter(split_rows(table, text, delimiter))
        headers = ([re.sub(r"[ -]+", "_", cell.lower()) for cell in cells] for _, cells in rows)
        if header := next((cells for cells in headers if "label" in cells and _FILE_COLUMNS.keys() & cells), None):
            break
    else:
        raise UserError(f"{table} needs a header row with the columns file and label.")
    for place, cells in rows:
        if any(cells[len(header) :]):
            raise UserError(f"{place} has more cells than the header: quote any with a {delimiter!r}.")
        try:
            row = _Row.model_validate({name: cell for name, cell in zip(header, cells, strict=False) if cell})
        except ValidationError as error:
            raise UserError(f"{place}: {describe_problems(error)}") from error
        yield place, row, "depth" in header or "infrared" in header
