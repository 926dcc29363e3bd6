"""A local certificate authority (CA), and the server certificates that it signs.

iOS lets its user trust only a CA. Name constraints limit this one to local names and private addresses, so that its
key cannot be used to pose as a site on the internet.
"""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address, ip_network

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

_PERMITTED_DOMAINS = ("local", "localhost")
_PERMITTED_NETWORKS = [
    ip_network(network)
    for network in (
        "10.0.0.0/8",
        "172.16.0.0/12",
        "192.168.0.0/16",
        "100.64.0.0/10",  # This is the shared address space, which mesh VPNs use.
        "169.254.0.0/16",
        "127.0.0.0/8",
        "fc00::/7",
        "fe80::/10",
        "::1/128",
    )
]
_CA_VALID_FOR = timedelta(days=3650)
_SERVER_VALID_FOR = timedelta(days=365)  # Apple's devices refuse more than 825 days, whoever signs.
_RENEW_WITHIN = timedelta(days=30)
_CLOCK_SKEW = timedelta(days=1)


@dataclass(frozen=True)
class Identity:
    """A certificate with its private key."""

    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @property
    def certificate_pem(self) -> bytes:
        return self.certificate.public_bytes(serialization.Encoding.PEM)

    @property
    def key_pem(self) -> bytes:
        return self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )


def load_identity(certificate_pem: bytes, key_pem: bytes) -> Identity | None:
    """Return None if the certificate or the key is damaged, or if they do not belong together."""
    try:
        certificate = x509.load_pem_x509_certificate(certificate_pem)
        key = serialization.load_pem_private_key(key_pem, password=None)
        if isinstance(key, ec.EllipticCurvePrivateKey) and key.public_key() == certificate.public_key():
            return Identity(certificate, key)
    except (ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion):
        pass
    return None


def fingerprint(certificate_pem: bytes) -> str:
    """Return the SHA-256 fingerprint, which a phone shows among a certificate's details."""
    return x509.load_pem_x509_certificate(certificate_pem).fingerprint(hashes.SHA256()).hex(" ").upper()


def is_permitted(host: str) -> bool:
    """Return whether the CA's name constraints allow this name or address."""
    name = _general_name(host)
    if isinstance(name, x509.DNSName):
        return name.value.lower().rpartition(".")[2] in _PERMITTED_DOMAINS
    return any(ip_address(host) in network for network in _PERMITTED_NETWORKS)


def still_serves(identity: Identity, hosts: list[str], ca: Identity | None) -> bool:
    """Return whether the certificate is signed by `ca` (or by itself), is not about to expire, and covers `hosts`."""
    certificate, now = identity.certificate, datetime.now(UTC)
    try:
        certificate.verify_directly_issued_by((ca or identity).certificate)
    except (ValueError, TypeError, UnsupportedAlgorithm, InvalidSignature):
        return False
    covered = {
        name
        for each in certificate.extensions
        if isinstance(each.value, x509.SubjectAlternativeName)
        for name in each.value
    }
    in_date = certificate.not_valid_before_utc <= now < certificate.not_valid_after_utc - _RENEW_WITHIN
    return in_date and covered >= set(map(_general_name, hosts))


def create_ca() -> Identity:
    permitted = [*map(x509.DNSName, _PERMITTED_DOMAINS), *map(x509.IPAddress, _PERMITTED_NETWORKS)]
    critical: list[x509.ExtensionType] = [
        x509.BasicConstraints(ca=True, path_length=0),
        x509.NameConstraints(permitted_subtrees=permitted, excluded_subtrees=None),
        _key_usage(is_ca=True),
    ]
    # The random suffix tells two machines' CAs apart in a phone's list.
    return _sign(f"gesturewire local CA {secrets.token_hex(3)}", _CA_VALID_FOR, critical, [], None)


def issue(hosts: list[str], ca: Identity | None) -> Identity:
    """Make a server certificate for these names and addresses. Without a CA it is self-signed."""
    critical = [x509.BasicConstraints(ca=False, path_length=None), _key_usage(is_ca=False)]
    names = x509.SubjectAlternativeName(map(_general_name, hosts))
    return _sign("gesturewire", _SERVER_VALID_FOR, critical, [names], ca)


def _sign(
    common_name: str,
    valid_for: timedelta,
    critical: list[x509.ExtensionType],
    non_critical: list[x509.ExtensionType],
    ca: Identity | None,
) -> Identity:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
    issuer, issuer_key = (ca.certificate.subject, ca.key) if ca else (subject, key)
    builder = (
        x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + valid_for)
    )
    for extension in critical:
        builder = builder.add_extension(extension, critical=True)
    for extension in [
        *non_critical,
        x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]),  # Apple requires this, and it limits the CA to TLS.
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),  # Python 3.13 requires both identifiers.
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
    ]:
        builder = builder.add_extension(extension, critical=False)
    return Identity(builder.sign(issuer_key, hashes.SHA256()), key)


def _key_usage(is_ca: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=is_ca,
        crl_sign=is_ca,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())
