"""What a phone needs to reach the server: an address on the local network, and a certificate."""

import ipaddress
import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import ifaddr
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID
from platformdirs import user_cache_path

from gesturewire.errors import UserError

_VALID_FOR = timedelta(days=365)  # Apple's devices refuse much longer
_VIRTUAL_ADAPTERS = ("docker", "br-", "veth", "virbr", "vmnet", "tun", "utun")


def lan_addresses() -> list[str]:
    """This machine's IPv4 addresses, the one that a phone most likely reaches first."""
    found = [
        (ipaddress.ip_address(ip.ip), adapter.name)
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
        if isinstance(ip.ip, str)
    ]
    found.sort(
        key=lambda it: (
            it[0].is_loopback or it[0].is_link_local,
            it[1].startswith(_VIRTUAL_ADAPTERS),
            not it[0].is_private,
        )
    )
    return [str(address) for address, _ in found]


def check_certificate(certificate: Path, key: Path | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise UserError(f"{certificate} and its key must be matching, unencrypted PEM files: see --tls-key.") from error


def own_certificate(addresses: list[str]) -> tuple[Path, Path]:
    """A self-signed certificate and its key. They are kept, so that a phone has to accept them only once."""
    folder = user_cache_path("gesturewire", ensure_exists=True)
    certificate_file, key_file = folder / "certificate.pem", folder / "key.pem"
    names: list[x509.GeneralName] = [x509.IPAddress(ipaddress.ip_address(address)) for address in addresses]
    if not (key_file.exists() and certificate_file.exists() and _still_serves(certificate_file, names)):
        certificate, key = _generate([x509.DNSName("localhost"), *names])
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as private:  # readable by its owner alone
            private.write(key)
        Path(private.name).replace(key_file)
        certificate_file.write_bytes(certificate)
    return certificate_file, key_file


def _still_serves(file: Path, names: list[x509.GeneralName]) -> bool:
    certificate = x509.load_pem_x509_certificate(file.read_bytes())
    covered = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    return certificate.not_valid_after_utc > datetime.now(UTC) + _VALID_FOR / 12 and set(names) <= set(covered)


def _generate(names: list[x509.GeneralName]) -> tuple[bytes, bytes]:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "gesturewire")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _VALID_FOR)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    return certificate.public_bytes(pem), key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
