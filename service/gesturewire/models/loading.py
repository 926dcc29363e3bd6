"""From a name or a folder to a model that is ready to run."""

from pathlib import Path

from gesturewire.errors import UserError
from gesturewire.models.base import Model
from gesturewire.models.folder import read_model_folder
from gesturewire.models.hands.model import HandsModel
from gesturewire.models.runtimes import Runtime

DEFAULT_MODEL_FOLDER = Path(__file__).parent / "hands" / "shipped"


def find_model_folder(name_or_folder: str) -> Path:
    if name_or_folder in ("default", "hands"):
        return DEFAULT_MODEL_FOLDER
    if not Path(name_or_folder).is_dir():
        raise UserError(f"No model {name_or_folder!r}: give 'hands' or the path of a model folder.")
    return Path(name_or_folder)


def load_model(name_or_folder: str, runtime: Runtime, weights_dir: Path | None = None) -> Model:
    spec, weights = read_model_folder(find_model_folder(name_or_folder))
    if spec.architecture != "hands":
        raise UserError(f"{name_or_folder} has the architecture {spec.architecture!r}; this version runs 'hands'.")
    return HandsModel(spec, weights, runtime, weights_dir)
