"""Fetches the files that an HLS playlist names, so that they are held to the same checks as the playlist."""

import io
import re
from collections.abc import Mapping
from contextlib import closing
from http import HTTPStatus
from urllib.parse import urljoin

from cryptography.hazmat.primitives import ciphers, padding

from gesturewire_client.failures import unreadable
from gesturewire_client.frames import SourceError
from gesturewire_client.redaction import redact_url
from gesturewire_client.web import Missing, WebSession, read_body

_ENCRYPTED = "crypto+"  # FFmpeg puts this before the address of a segment that is encrypted with AES-128.
_MAX_FILE_MIB = 256
_REFERENCE = re.compile(r'^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]*', re.MULTILINE)


class PlaylistFiles:
    """PyAV's `io_open`, which FFmpeg calls for each playlist, key and segment."""

    def __init__(self, session: WebSession) -> None:
        self._session, self._failed = session, False

    def __call__(self, address: str, _flags: int, options: Mapping[str, str]) -> io.BytesIO:
        try:
            return io.BytesIO(b"" if self._failed else self._read(address, options))
        except Missing:  # A live playlist drops its old segments, and FFmpeg goes on to the next.
            return io.BytesIO()
        except SourceError:
            self._failed = True  # FFmpeg goes on asking, and PyAV would print every error but the last.
            raise

    def _read(self, address: str, options: Mapping[str, str]) -> bytes:
        url = address.removeprefix(_ENCRYPTED)
        start, end = int(options.get("offset", 0)), int(options.get("end_offset", 0)) or None
        data = bytearray()
        with closing(self._session.get(url, start, end and end - 1)) as response:
            for chunk in read_body(response):
                data += chunk
                if len(data) > _MAX_FILE_MIB * 2**20:
                    raise unreadable(redact_url(url), f"one of its segments is over {_MAX_FILE_MIB} MiB")
        wanted = bytes(data if response.status_code == HTTPStatus.PARTIAL_CONTENT else data[start:end])
        if address.startswith(_ENCRYPTED):
            return _decrypt(wanted, options["key"], options["iv"], redact_url(url))
        return _with_absolute_references(wanted, str(response.url)) if wanted.startswith(b"#EXTM3U") else wanted


def _with_absolute_references(playlist: bytes, location: str) -> bytes:
    """FFmpeg cannot see that a playlist was redirected, and would look for its files at the first address."""
    return _REFERENCE.sub(lambda match: urljoin(location, match[0]), playlist.decode(errors="replace")).encode()


def _decrypt(segment: bytes, key_hex: str, iv_hex: str, name: str) -> bytes:
    cipher = ciphers.algorithms.AES(bytes.fromhex(key_hex))
    decryptor = ciphers.Cipher(cipher, ciphers.modes.CBC(bytes.fromhex(iv_hex))).decryptor()
    unpadder = padding.PKCS7(cipher.block_size).unpadder()
    try:
        return unpadder.update(decryptor.update(segment) + decryptor.finalize()) + unpadder.finalize()
    except ValueError:
        raise unreadable(name, "its key does not decrypt its segments") from None
