"""Keeps the certificate, and the local CA, with which a phone on the local network reaches the server."""

import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from gesturewire.errors import UserError
from gesturewire.server.certificates import Identity, create_ca, is_permitted, issue, load_identity, still_serves
from gesturewire.server.listening import mdns_names

_PRIVATE, _PUBLIC = 0o600, 0o644

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TlsFiles:
    certificate: Path
    """The server's certificate followed by the CA's, so that a client can also be told to trust this file."""
    key: Path
    ca_certificate: Path | None
    """The CA's certificate alone, for a phone to install. It is None when the server's certificate is self-signed."""


def lan_certificate(host: str, addresses: list[str]) -> TlsFiles:
    """Return a certificate for `host`, which the printed link names, and for this machine's other names and addresses.

    The local CA signs it, and public addresses are left out, since one name outside the CA's constraints makes the
    whole certificate invalid. If `host` itself is public, the certificate is self-signed and covers everything.
    """
    hosts = list(dict.fromkeys([host.lower(), "localhost", *mdns_names(), *addresses]))
    folder = user_cache_path("gesturewire")
    files = TlsFiles(folder / "certificate.pem", folder / "key.pem", folder / "ca.crt" if is_permitted(host) else None)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        ca = None
        if files.ca_certificate:
            ca, hosts = _keep_ca(folder / "ca-key.pem"), list(filter(is_permitted, hosts))
            _write(files.ca_certificate, ca.certificate_pem, _PUBLIC)
        server = load_identity(_read(files.certificate), _read(files.key))
        if not (server and still_serves(server, hosts, ca)):
            server = issue(hosts, ca)
        _write(files.key, server.key_pem, _PRIVATE)
        _write(files.certificate, server.certificate_pem + (ca.certificate_pem if ca else b""), _PUBLIC)
    except OSError as error:
        raise UserError(
            f"Cannot keep a certificate in {folder}: {error.strerror}. Fix that, or use --tls-cert."
        ) from error
    return files


def _keep_ca(file: Path) -> Identity:
    """Load the CA, or make one. Its key and certificate share a file, so that they are always replaced together."""
    pem = _read(file)
    ca = load_identity(pem, pem)
    if not (ca and still_serves(ca, [], None)):
        if file.exists():
            log.warning("The local CA in %s was damaged or about to expire. Phones must install the new one.", file)
        ca = create_ca()
    _write(file, ca.key_pem + ca.certificate_pem, _PRIVATE)
    return ca


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""


def _write(file: Path, data: bytes, mode: int) -> None:
    """Give the file this content and mode. It is replaced in one step, so a crash cannot leave half of it."""
    if _read(file) != data:
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as temporary:  # Only its owner can read it.
            temporary.write(data)
        Path(temporary.name).replace(file)
    if file.stat().st_mode & 0o777 != mode:
        file.chmod(mode)
