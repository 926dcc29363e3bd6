"""Reads a folder of images as a video."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns

from gesturewire_client.frames import DamageHandler, Picture, Pictures, SourceError, encode_depth
from gesturewire_client.protocol import Modality

_IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp"}


def read_folder(folder: Path, fps: float, modality: Modality, on_damage: DamageHandler) -> Pictures:
    """Yield the images in counting order. One that cannot be read is skipped, and the rest keep their times."""
    files = [path for path in folder.iterdir() if path.suffix.lower() in _IMAGE_SUFFIXES and path.name[0] != "."]
    if not files:
        raise SourceError(f"{folder} holds no JPEG, PNG or WebP frames.")
    skipped = 0
    for index, path in enumerate(natsorted(files, key=lambda path: path.name, alg=ns.IGNORECASE)):
        if (image := _read_image(path, modality)) is None:
            skipped += 1
            on_damage(f"{path} is damaged or unreadable, so it is skipped.")
        else:
            as_it_is = partial(bytes, image)
            yield Picture(index / fps, as_it_is, as_it_is)
    if skipped == len(files):
        raise SourceError(f"{folder} holds no frames that can be read.")


def _read_image(path: Path, modality: Modality) -> bytes | None:
    """Return the file as it is, except 8-bit depth, which some data sets have and the server does not take."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    if modality is not Modality.DEPTH:
        return data
    if not data or (depths := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH)) is None:
        return None
    return data if depths.dtype == np.uint16 else encode_depth(np.asarray(depths))
