"""Tells from a container's framing whether a file's end is missing. FFmpeg reads such a file without an error."""

import io
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO
from uuid import UUID

from gesturewire_client.containers import MATROSKA

_SAMPLE_BYTES = 2**16  # This holds the largest Ogg page, and the start of any header.
_MATROSKA_SEGMENT = bytes.fromhex("18538067")
_ASF_FILE_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le


def is_truncated(source: Path | BinaryIO, demuxer: str) -> bool:
    """Return whether the file ends before its container does. It is False where the format cannot tell."""
    if demuxer not in _CHECKS or (isinstance(source, Path) and not source.is_file()):
        return False
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        head = file.read(_SAMPLE_BYTES)
        file.seek(max(size - _SAMPLE_BYTES, 0))
        return _CHECKS[demuxer](head, file.read(), size)


def _matroska(head: bytes, tail: bytes, size: int) -> bool:
    """The segment states its length in 1 to 8 bytes. A live recording sets every bit, which means unknown."""
    before, found, segment = head.partition(_MATROSKA_SEGMENT)
    if not segment:
        return False
    width = 9 - segment[0].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(segment[:width]) & unknown
    return length != unknown and size < len(before + found) + width + length


def _avi(head: bytes, tail: bytes, size: int) -> bool:
    """The RIFF chunk states its length. A file that was written to a pipe sets every bit."""
    length = int.from_bytes(head[4:8], "little")
    return length != 2**32 - 1 and size < length


def _asf(head: bytes, tail: bytes, size: int) -> bool:
    """The file properties state the file's size, which is valid unless the broadcast flag is set."""
    properties = head.partition(_ASF_FILE_PROPERTIES)[2]
    is_broadcast = int.from_bytes(properties[72:76], "little") & 1
    return not is_broadcast and size < int.from_bytes(properties[24:32], "little")


def _ogg(head: bytes, tail: bytes, size: int) -> bool:
    """The last page has the end-of-stream flag, and a table of its segments' lengths."""
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return True
    data_start = 27 + page[26]
    return not page[5] & 4 or len(page) < data_start + sum(page[27:data_start])


def _gif(head: bytes, tail: bytes, size: int) -> bool:
    """A semicolon ends the file, though some programs add padding after it."""
    return not tail.rstrip(b"\0\r\n ").endswith(b";")


def _transport_stream(head: bytes, tail: bytes, size: int) -> bool:
    """The file is a whole number of packets, which have one of three sizes."""
    return all(size % packet_size for packet_size in (188, 192, 204))


def _flv(head: bytes, tail: bytes, size: int) -> bool:
    """The file ends with the length of its last tag, which is 11 bytes of header and under 16 MiB of data."""
    return not 11 <= int.from_bytes(tail[-4:]) < min(size, 2**24 + 11)


_CHECKS: dict[str, Callable[[bytes, bytes, int], bool]] = {
    MATROSKA: _matroska,
    "avi": _avi,
    "asf": _asf,
    "ogg": _ogg,
    "gif": _gif,
    "mpegts": _transport_stream,
    "flv": _flv,
}
