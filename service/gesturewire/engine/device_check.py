"""A program that runs models' networks on a device and on the CPU, and prints why if they fail or disagree."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch

from gesturewire.arrays import Floats, Pixels
from gesturewire.backends import Backend, Device, open_backend
from gesturewire.errors import UserError
from gesturewire.models.base import ModelInput
from gesturewire.models.loading import load_model
from gesturewire.perception.face_network import FACE_SPEC
from gesturewire.perception.hand_networks import LANDMARK_SPEC, PALM_SPECS
from gesturewire.perception.observation import Observation
from gesturewire.perception.tracker_weights import ensure_tracker_weights
from gesturewire.regions import Region
from gesturewire_client.protocol import Modality

_TOLERANCE = 0.02  # Rounding makes a relative error of under a thousandth, and a wrong kernel one near 1.


def check_device(device: Device, folders: Sequence[Path], weights_dir: Path | None) -> None:
    torch.zeros(1, device=device.torch_name)  # This raises torch's own account of a driver that is too old.
    on_cpu, on_device = (dict(_outputs(open_backend(d, 1), folders, weights_dir)) for d in (Device.CPU, device))
    for name, expected in on_cpu.items():
        error = np.linalg.norm(on_device[name] - expected) / np.linalg.norm(expected)
        if not error < _TOLERANCE:
            raise UserError(f"Its results for {name} differ from the CPU's by {error:.0%}.")


def _outputs(backend: Backend, folders: Sequence[Path], weights_dir: Path | None) -> Iterator[tuple[str, Floats]]:
    """What each network makes of a test pattern, by the network's name."""
    picture, tracks_hands = _test_pattern(), False
    for folder in folders:
        for member in load_model(folder, backend.device).members:
            tracks_hands |= member.reads_people
            if not member.reads_people:
                pixels = picture[..., 0].astype(np.uint16) if member.modality is Modality.DEPTH else picture
                seen = Observation.of_whole_frame(1, pixels)
                [(_, probabilities)] = member.step([ModelInput(seen, seen.people[0], 50, 1, None)])
                yield f"{folder} ({member.name})", probabilities
    if tracks_hands:
        weights = ensure_tracker_weights(weights_dir)
        crops = [(picture, Region(128 + 128j, across)) for across in (256, 90j)]
        # As in serving, all are loaded before any runs, which shows if one overwrites another's memory.
        networks = {spec: backend.load_tflite(weights, spec) for spec in (*PALM_SPECS, LANDMARK_SPEC, FACE_SPEC)}
        for spec, network in networks.items():
            for number, output in enumerate(network(crops), 1):
                yield f"output {number} of {spec.file} at {spec.size} pixels", output


def _test_pattern() -> Pixels:
    colours = np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8)
    return np.asarray(cv2.resize(colours, (256, 256), interpolation=cv2.INTER_CUBIC))


def main(device: str, weights_dir: str, *folders: str) -> None:
    try:
        check_device(Device(device), [Path(folder) for folder in folders], Path(weights_dir) if weights_dir else None)
    except Exception as error:  # CUDA's errors come as several types, and go on for many lines of advice.
        print((str(error) or repr(error)).splitlines()[0].rstrip(".") + ".")
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
