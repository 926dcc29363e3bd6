"""Reads a folder's `labels.csv`."""

import csv
import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from gesturewire.errors import UserError
from gesturewire_client.protocol import describe_problems

NO_GESTURE = "none"


@dataclass(frozen=True)
class Span:
    """One gesture in a clip. Without times, it may be anywhere."""

    label: str
    start_ms: float | None = None
    end_ms: float | None = None
    repeats: bool = False


@dataclass(frozen=True)
class Clip:
    path: Path
    spans: list[Span] = field(default_factory=list)
    fps: float | None = None
    mirrored: bool = False


class _Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    file: str
    label: str
    repeats: bool = False
    mirrored: bool = False
    fps: float | None = Field(default=None, ge=1)
    start_ms: float | None = None
    end_ms: float | None = None

    @field_validator("fps", mode="before")
    @classmethod
    def _decimal_comma(cls, value: Any) -> Any:
        return value.replace(",", ".")  # no frame rate has thousands


def read_clips(folder: Path, gestures: list[str]) -> list[Clip]:
    """Rows that name the same file are the gestures of one continuous recording, in order."""
    table = folder / "labels.csv"
    known = {label.casefold(): label for label in (*gestures, NO_GESTURE)}
    clips: dict[Path, Clip] = {}
    for line, row in _read_rows(table):
        path = folder / row.file.replace("\\", "/")
        if not path.exists():
            raise UserError(f"{table} line {line}: {row.file!r} is not in {folder}.")
        if not (label := known.get(row.label.casefold())):
            raise UserError(f"{table} line {line}: the label {row.label!r} is not one of {', '.join(known.values())}.")
        clip = clips.setdefault(path, Clip(path, [], row.fps, row.mirrored))
        if clip.spans and row.end_ms is None:
            raise UserError(
                f"{table} line {line}: {row.file!r} is listed again; give each gesture its start_ms and end_ms."
            )
        if label != NO_GESTURE:
            clip.spans.append(Span(label, row.start_ms, row.end_ms, row.repeats))
    if not clips:
        raise UserError(f"{table} lists no clips.")
    for clip in clips.values():
        clip.spans.sort(key=lambda span: span.end_ms or 0)
    return list(clips.values())


def _read_rows(table: Path) -> list[tuple[int, _Row]]:
    try:
        text = table.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {table}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{table} is not UTF-8: save it as CSV UTF-8.") from error
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        headers = ([cell.strip().lower() for cell in cells] for cells in reader)
        if header := next((cells for cells in headers if {"file", "label"} <= set(cells)), None):
            break
    else:
        raise UserError(f"{table} needs a header row with the columns file and label.")
    rows = []
    for cells in reader:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise UserError(
                f"{table} line {reader.line_num} has more cells than the header: quote any with a {delimiter!r}."
            )
        if filled := {name: cell.strip() for name, cell in zip(header, cells, strict=False) if cell.strip()}:
            try:
                rows.append((reader.line_num, _Row.model_validate(filled)))
            except ValidationError as error:
                raise UserError(f"{table} line {reader.line_num}: {describe_problems(error)}") from error
    return rows
