"""From an image file's bytes to upright, unmirrored pixels."""

import io
import re
import warnings

import numpy as np
from PIL import Image, ImageOps

from gesturewire.arrays import Pixels
from gesturewire_client.protocol import ErrorCode

MAX_FRAME_BYTES = 8 * 1024 * 1024
MAX_FRAME_PIXELS = 16 * 1024 * 1024

_SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP", re.DOTALL)
_CLOCKWISE = {90: Image.Transpose.ROTATE_270, 180: Image.Transpose.ROTATE_180, 270: Image.Transpose.ROTATE_90}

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


def decode_frame(data: bytes, working_side: int, rotation: int = 0, mirrored: bool = False) -> Pixels:
    """Large frames are reduced by a whole factor, to no less than `working_side` on the longer side."""
    check_signature(data)
    try:
        image = _decode(data, working_side)
    except Image.DecompressionBombError as error:
        raise _too_many_pixels("more than 100 megapixels") from error
    except BadFrame:
        raise
    except Exception as error:  # Pillow's parsers raise many types on damaged files
        message = "The image is truncated or damaged: send one whole file in each message."
        raise BadFrame(ErrorCode.DAMAGED_IMAGE, message) from error
    if rotation:
        image = image.transpose(_CLOCKWISE[rotation])
    return np.asarray(ImageOps.mirror(image) if mirrored else image)


def _decode(data: bytes, working_side: int) -> Image.Image:
    image: Image.Image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "WEBP"))
    if image.width * image.height > MAX_FRAME_PIXELS:
        raise _too_many_pixels(f"{image.width}x{image.height} pixels")
    if (factor := max(image.size) // working_side) > 1:
        image.draft("RGB", (max(image.width // factor, 1), max(image.height // factor, 1)))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "I;16":  # converting would clip it to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode != "RGB":
        image = image.convert("RGB")
    factor = max(image.size) // working_side
    return image.reduce(factor) if factor > 1 else image


def _too_many_pixels(size: str) -> BadFrame:
    message = f"The image has {size}, over the limit of {MAX_FRAME_PIXELS} pixels: scale it down; 640x480 is enough."
    return BadFrame(ErrorCode.TOO_MANY_PIXELS, message)
