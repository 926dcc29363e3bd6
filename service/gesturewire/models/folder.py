"""A model on disk: `model.json` and `weights.safetensors`. Nothing is unpickled."""

import json
import tempfile
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from gesturewire.arrays import Floats
from gesturewire.errors import UserError
from gesturewire.models.spec import FORMAT_VERSION, ModelSpec
from gesturewire_client.protocol import describe_problems

SPEC_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"


def read_model_folder(folder: Path) -> tuple[ModelSpec, dict[str, Floats]]:
    try:
        fields = json.loads((folder / SPEC_FILE).read_bytes())
        if (version := fields["format_version"]) > FORMAT_VERSION:
            raise UserError(f"{folder} has model format {version}, newer than {FORMAT_VERSION}: upgrade gesturewire.")
        return ModelSpec.model_validate(fields), load_file(folder / WEIGHTS_FILE)
    except ValidationError as error:
        raise UserError(f"{folder / SPEC_FILE} is not valid: {describe_problems(error)}") from error
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise UserError(f"{folder} is not a whole model folder: {error}") from error


def refuse_to_overwrite(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists: name a new folder, or remove that one.")


def write_model_folder(folder: Path, spec: ModelSpec, weights: dict[str, Floats]) -> None:
    """The folder appears whole or not at all."""
    refuse_to_overwrite(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
        staged = Path(staging) / "model"
        staged.mkdir()
        (staged / SPEC_FILE).write_text(spec.model_dump_json(indent=2) + "\n", encoding="utf-8")
        (staged / WEIGHTS_FILE).write_bytes(save(weights))
        staged.replace(folder)
