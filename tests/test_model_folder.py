import json
import shutil

import numpy as np
import pytest

from gesturewire.errors import UserError
from gesturewire.models.folder import read_model_folder, write_model_folder
from gesturewire.models.loading import DEFAULT_MODEL_FOLDER, load_model


def edit_spec(**changes):
    def edit(folder):
        (folder / "model.json").write_text(json.dumps(json.loads((folder / "model.json").read_text()) | changes))

    return edit


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "weights.safetensors").unlink(), "weights.safetensors"),
        (lambda folder: (folder / "weights.safetensors").write_bytes(b"cut"), "not a whole model"),
        (lambda folder: (folder / "model.json").write_text("{"), "not a whole model"),
        (edit_spec(format_version=2), "upgrade gesturewire"),
        (edit_spec(fps=0), "fps"),
        (edit_spec(window_frames=8), "do not fit"),
        (edit_spec(architecture="other"), "architecture"),
    ],
)
def test_a_damaged_folder_is_refused_and_never_served_untrained(model, tmp_path, damage, cause):
    folder = shutil.copytree(DEFAULT_MODEL_FOLDER, tmp_path / "model")
    damage(folder)
    with pytest.raises(UserError, match=cause):
        load_model(str(folder), model.runtime)


def test_a_folder_round_trips_and_is_not_overwritten(tmp_path):
    spec, weights = read_model_folder(DEFAULT_MODEL_FOLDER)
    write_model_folder(tmp_path / "model", spec, weights)
    with pytest.raises(UserError, match="already exists"):
        write_model_folder(tmp_path / "model", spec, {})
    saved_spec, saved_weights = read_model_folder(tmp_path / "model")
    assert saved_spec == spec
    np.testing.assert_equal(saved_weights, weights)


def test_the_shipped_head_is_under_5_mb():
    assert (DEFAULT_MODEL_FOLDER / "weights.safetensors").stat().st_size < 5e6
