"""From an image file's bytes to upright, unmirrored pixels."""

import io
import re
import warnings
from contextlib import suppress

import cv2
import numpy as np
import simplejpeg
from PIL import Image, ImageOps

from gesturewire.arrays import Depths, Pixels
from gesturewire.perception.image_headers import is_plain_jpeg
from gesturewire_client.protocol import ErrorCode, Modality

MAX_FRAME_BYTES = 8 * 1024 * 1024
MAX_FRAME_PIXELS = 16 * 1024 * 1024
MAX_FRAME_SIDE = 16 * 1024  # Each row has a cost of its own, so a thin picture can be dearer than a large one.

_MAX_JPEG_SCANS = 100  # encoders write about ten, and each can cost a pass over the whole picture
_SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP", re.DOTALL)
_JPEG_SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e][\x01-\x04]")
_CLOCKWISE = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}

# Our own limit is lower than the one that Pillow warns of, and the client is told instead.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class BadFrame(Exception):
    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def check_signature(data: bytes) -> None:
    """Refuse what is plainly no image, at no cost."""
    if not data:
        raise BadFrame(ErrorCode.EMPTY_FRAME, "The frame is empty: send one whole JPEG, PNG or WebP file.")
    if not _SIGNATURE.match(data):
        raise BadFrame(ErrorCode.NOT_AN_IMAGE, "The frame is not an image in a known format: send JPEG, PNG or WebP.")


def decode_frame(
    data: bytes, working_side: int, rotation: int = 0, mirrored: bool = False, modality: Modality = Modality.COLOUR
) -> Pixels | Depths:
    """Large pictures are reduced by a whole factor, to no less than `working_side` on the longer side."""
    check_signature(data)
    try:
        pixels = _decode(data, working_side, modality)
    except Image.DecompressionBombError as error:
        raise _too_many_pixels("more than 100 megapixels") from error
    except BadFrame:
        raise
    except Exception as error:  # Pillow's parsers raise many types on damaged files
        message = "The image is truncated or damaged: send one whole file in each message."
        raise BadFrame(ErrorCode.DAMAGED_IMAGE, message) from error
    if rotation:
        pixels = cv2.rotate(pixels, _CLOCKWISE[rotation])  # type: ignore[assignment]
    return cv2.flip(pixels, 1) if mirrored else pixels  # type: ignore[return-value]


def decode_preview(data: bytes) -> Pixels | None:
    """A camera's JPEG at an eighth of its size, which costs about half as much, or None for any other file."""
    return _camera_jpeg(data, longest_side=4096, min_width=1, min_height=1)


def _decode(data: bytes, working_side: int, modality: Modality) -> Pixels | Depths:
    if modality is Modality.DEPTH:
        return _depths(_open(data))
    pixels = _camera_jpeg(data, longest_side=2 * working_side - 1)
    return _picture(_open(data), working_side, modality) if pixels is None else pixels


def _camera_jpeg(data: bytes, longest_side: int, **reduction: int) -> Pixels | None:
    """The usual frame, at half of Pillow's cost. Pillow takes the rest, and the harmless flaws that this refuses."""
    if is_plain_jpeg(data):
        with suppress(ValueError, KeyError):
            height, width, colours, _ = simplejpeg.decode_jpeg_header(data)
            if colours == "YCbCr" and max(height, width) <= longest_side:
                return np.asarray(simplejpeg.decode_jpeg(data, fastupsample=True, **reduction))
    return None


def _open(data: bytes) -> Image.Image:
    """Reads only the header."""
    image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "WEBP"))
    if image.width * image.height > MAX_FRAME_PIXELS or max(image.size) > MAX_FRAME_SIDE:
        raise _too_many_pixels(f"{image.width}x{image.height} pixels")
    if image.format in ("JPEG", "MPO") and _has_too_many_scans(data):
        raise BadFrame(ErrorCode.DAMAGED_IMAGE, f"The JPEG has over {_MAX_JPEG_SCANS} scans: save it as baseline JPEG.")
    return image


def _has_too_many_scans(data: bytes) -> bool:
    return any(count > _MAX_JPEG_SCANS for count, _ in enumerate(_JPEG_SCAN.finditer(data), 1))


def _picture(image: Image.Image, working_side: int, modality: Modality) -> Pixels:
    factor = max(image.size) // working_side
    if factor > 1:
        image.draft("RGB", (max(image.width // factor, 1), max(image.height // factor, 1)))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "I;16":  # converting would clip it to white
        values = np.asarray(image)
        white = max(int(values.max()), 255) if modality is Modality.INFRARED else 65535  # sensors fill 10 to 16 bits
        image = Image.fromarray(cv2.convertScaleAbs(values, alpha=255 / white))
    if image.mode != "RGB":
        image = image.convert("RGB")
    factor = max(image.size) // working_side
    return np.asarray(image.reduce(factor) if factor > 1 else image)


def _depths(image: Image.Image) -> Depths:
    if image.mode != "I;16":
        raise BadFrame(ErrorCode.NOT_AN_IMAGE, "A depth frame must be a 16-bit greyscale PNG, with 0 for no reading.")
    return np.asarray(ImageOps.exif_transpose(image))


def _too_many_pixels(size: str) -> BadFrame:
    limits = f"{MAX_FRAME_PIXELS} pixels in all and {MAX_FRAME_SIDE} on a side"
    message = f"The image has {size}, over the limits of {limits}: scale it down; 640x480 is enough."
    return BadFrame(ErrorCode.TOO_MANY_PIXELS, message)
