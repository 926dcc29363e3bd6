"""Late fusion: joins models of the same gestures, each trained on its own modality, into one model folder."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from gesturewire.errors import UserError
from gesturewire.models.folder import SPEC_FILE, WEIGHTS_FILE, new_model_folder, read_spec, read_weights, write_model
from gesturewire.models.loading import TAUGHT_FOLDER, check_members, taught_in
from gesturewire.models.spec import FUSED, DetectorSettings, ModelSpec
from gesturewire.models.taught.files import write_taught


def fuse(folders: Sequence[Path], out: Path) -> None:
    specs = [read_spec(folder) for folder in folders]
    check_members(specs)
    names = [spec.input.kind.value if spec.input else "colour" for spec in specs]
    if len(set(names)) < len(names) or any(spec.members for spec in specs):
        raise UserError(f"Fuse one single model for each modality; these read {', '.join(names)}.")
    detectors = [spec.detector for spec in specs]
    fused = ModelSpec(
        name=out.resolve().name,
        architecture=FUSED,
        labels=specs[0].labels,
        gestures=specs[0].gestures,
        modalities=sorted({modality for spec in specs for modality in spec.modalities}),
        members=names,
        fps=specs[0].fps,
        window_frames=max(spec.window_frames for spec in specs),
        detector=DetectorSettings(
            # The lowest threshold is used, because averaging makes the members' probabilities less extreme.
            threshold=min(detector.threshold for detector in detectors),
            smoothing_ms=min(detector.smoothing_ms for detector in detectors),
            cooldown_ms=max(detector.cooldown_ms for detector in detectors),
            rearm_below=max((d.rearm_below for d in detectors if d.rearm_below is not None), default=None),
            quiet_ms=max(detector.quiet_ms for detector in detectors),
        ),
        licence="; ".join(sorted({spec.licence for spec in specs})),
    )
    with new_model_folder(out) as staged:
        for name, folder, spec in zip(names, folders, specs, strict=True):
            read_weights(folder, spec)  # This reports a damaged member now, and not when the fused model is loaded.
            (staged / name).mkdir()
            for file in (SPEC_FILE, WEIGHTS_FILE):
                shutil.copyfile(folder / file, staged / name / file)
        write_model(staged, fused, None)
        if taught := {gesture.label: gesture for folder in folders for gesture in taught_in(folder)}:
            write_taught(staged / TAUGHT_FOLDER, list(taught.values()))
