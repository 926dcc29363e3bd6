"""Estimates the cost of decoding an image from its header alone."""

import struct
from contextlib import suppress

import simplejpeg

_MAX_SEGMENTS = 30
_BASELINE, _EXIF, _START_OF_SCAN = 0xC0, 0xE1, 0xDA
_BASELINE_SEGMENTS = {_BASELINE, 0xC4, 0xDB, 0xDD, *range(0xE0, 0xF0), 0xFE}
# A baseline JPEG may be larger, since only it can be decoded at a reduced scale, which is far quicker.
_CHEAP_BASELINE_PIXELS, _CHEAP_PIXELS = 3840 * 2160, 1920 * 1080
_CHEAP_BYTES = 2 * 1024 * 1024


def is_plain_jpeg(data: bytes) -> bool:
    """Whether this is a baseline JPEG with no EXIF data, which could rotate it. Cameras and browsers send these."""
    markers = _jpeg_markers(data)
    return bool(markers) and _EXIF not in markers


def is_costly_to_decode(data: bytes) -> bool:
    """Whether decoding would hold up other streams. A file with an unreadable header counts as costly."""
    pixels = _pixel_count(data) if len(data) <= _CHEAP_BYTES else None
    if pixels is None or pixels > _CHEAP_BASELINE_PIXELS:
        return True
    return pixels > _CHEAP_PIXELS and not _jpeg_markers(data)


def _jpeg_markers(data: bytes) -> set[int]:
    """The markers before a baseline JPEG's pixel data. Any other file has none."""
    at, markers = 2, set[int]()
    for _ in range(_MAX_SEGMENTS):
        if at + 4 > len(data) or data[at] != 0xFF or data[at + 1] not in _BASELINE_SEGMENTS:
            break
        markers.add(data[at + 1])
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return markers if data[at : at + 2] == bytes([0xFF, _START_OF_SCAN]) else set()


def _pixel_count(data: bytes) -> int | None:
    """The number of pixels that a PNG, WebP or JPEG header states, or None if it cannot be read.

    Pillow is not used, since merely opening a PNG or WebP with it can inflate metadata or allocate a canvas.
    """
    with suppress(ValueError, KeyError, struct.error):
        match b"JPEG" if data.startswith(b"\xff\xd8") else data[12:16]:
            case b"IHDR":
                width, height = struct.unpack_from(">II", data, 16)
            case b"VP8 ":
                width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", data, 26))
            case b"VP8L":
                [bits] = struct.unpack_from("<I", data, 21)
                width, height = (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
            case b"VP8X":
                width, height = (int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27))
            case _:
                height, width, *_ = simplejpeg.decode_jpeg_header(data)
        return int(width * height)
    return None
