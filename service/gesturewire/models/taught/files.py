"""Reads and writes taught gestures, one to a JSON file."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from gesturewire.errors import UserError, describe_os_error, name_all
from gesturewire.shutdown import staging_folder
from gesturewire_client.protocol import describe_problems
from gesturewire_client.taught import MAX_GESTURES, TaughtGesture

MAX_FILE_BYTES = 1024 * 1024


def read_taught(path: Path) -> list[TaughtGesture]:
    """The gestures in a folder's JSON files, or in one file. One error names every file that cannot be used."""
    if not path.is_dir():
        return [_read_file(path)]
    if not (files := gesture_files(path)):
        raise UserError(f"{path} holds no taught gestures, which are .json files from `gesturewire teach` or the demo.")
    if len(files) > MAX_GESTURES:
        raise UserError(f"{path} has {len(files)} JSON files, and the limit is {MAX_GESTURES} taught gestures.")
    gestures, homes, problems = [], dict[str, Path](), []
    for file in files:
        try:
            gestures.append(gesture := _read_file(file))
        except UserError as error:
            problems.append(str(error))
            continue
        if (first := homes.setdefault(gesture.label, file)) != file:
            problems.append(f"{first} and {file} both hold {gesture.label!r}: remove one, or change its `label`.")
    name_all("taught gestures cannot be used", problems)
    return gestures


def gesture_files(folder: Path) -> list[Path]:
    """Hidden files are left out, since macOS puts one beside each file that it copies to another kind of disk."""
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == ".json")


def write_taught(folder: Path, gestures: Sequence[TaughtGesture]) -> list[Path]:
    """Write each gesture atomically. It replaces the file that holds its label, and never another."""
    folder.mkdir(parents=True, exist_ok=True)
    homes, written = {_read_file(file).label: file for file in gesture_files(folder)}, []
    with staging_folder(folder) as staging:
        for gesture in gestures:
            (staged := staging / "gesture").write_text(gesture.model_dump_json() + "\n", encoding="utf-8")
            written.append(staged.replace(homes.get(gesture.label) or _free_path(folder, gesture.label)))
    return written


def _free_path(folder: Path, label: str) -> Path:
    stem, taken = re.sub(r"[^\w-]+", "_", label), {file.stem.casefold() for file in gesture_files(folder)}
    names = (f"{stem}-{number}" if number > 1 else stem for number in range(1, len(taken) + 2))
    return folder / f"{next(name for name in names if name.casefold() not in taken)}.json"


def _read_file(path: Path) -> TaughtGesture:
    try:
        with path.open("rb") as file:
            if len(data := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
                raise UserError(f"{path} is over {MAX_FILE_BYTES // 2**20} MiB, so it is no taught gesture.")
        return TaughtGesture.model_validate(json.loads(data))
    except OSError as error:
        raise UserError(f"Cannot read a taught gesture: {describe_os_error(error)}.") from error
    except ValidationError as error:
        raise UserError(f"{path} is not a taught gesture: {describe_problems(error)}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not Unicode text: save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged, or is not JSON: {error}") from error
