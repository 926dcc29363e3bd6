"""The local CA of `--lan`, judged by real TLS handshakes."""

import socket
import ssl
from contextlib import suppress
from datetime import timedelta

import pytest
from cryptography import x509
from cryptography.x509.oid import ExtendedKeyUsageOID

from gesturewire.errors import UserError
from gesturewire.server import certificates, lan
from gesturewire.server.lan import lan_certificate

# No test connects to these addresses: the handshakes run in memory.
HOME, OFFICE, PUBLIC = "192.168.1.20", "10.1.2.3", "203.0.113.7"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(lan, "user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr(socket, "gethostname", lambda: "Kitchen-Pi.example.org")
    return tmp_path / "gesturewire"


def handshake(files, host, trusted_pem):
    """Return the server's certificate, as a strict client that trusts only `trusted_pem` and asks for `host`."""
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(files.certificate, files.key)
    asking = ssl.create_default_context(cadata=trusted_pem)
    asking.verify_flags |= ssl.VERIFY_X509_STRICT
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client, server = asking.wrap_bio(down, up, server_hostname=host), serving.wrap_bio(up, down, server_side=True)
    for side in (client, server) * 2:
        with suppress(ssl.SSLWantReadError):
            side.do_handshake()
    return x509.load_der_x509_certificate(client.getpeercert(binary_form=True))


@pytest.mark.parametrize("host", [HOME, "127.0.0.1", "localhost", "kitchen-pi.local"])
def test_the_ca_and_the_printed_certificate_each_vouch_for_the_local_names(host):
    files = lan_certificate(HOME, [HOME, PUBLIC, "127.0.0.1"])
    assert handshake(files, host, files.ca_certificate.read_text()) == handshake(
        files, host, files.certificate.read_text()
    )


def test_a_phone_installs_the_ca_once_though_the_address_changes():
    first = lan_certificate(HOME, [HOME])
    installed, copied = first.ca_certificate.read_text(), first.certificate.read_text()
    moved = lan_certificate(OFFICE, [OFFICE])
    assert handshake(moved, OFFICE, installed) == handshake(moved, OFFICE, copied)


def test_the_certificate_is_kept_until_it_nears_expiry(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(certificates, "_SERVER_VALID_FOR", timedelta(days=5))
        installed = (files := lan_certificate(HOME, [HOME])).ca_certificate.read_text()
    expiring = handshake(files, HOME, installed)
    renewed, kept = (handshake(lan_certificate(HOME, [HOME]), HOME, installed) for _ in range(2))
    assert expiring != renewed == kept


@pytest.mark.parametrize("host", ["example.org", "local.example.org", "notlocal", PUBLIC, "2001:db8::1"])
def test_the_ca_s_key_cannot_vouch_for_a_public_name(folder, host):
    files, pem = lan_certificate(HOME, [HOME]), (folder / "ca-key.pem").read_bytes()
    outside = certificates.issue([host], certificates.load_identity(pem, pem))
    files.certificate.write_bytes(outside.certificate_pem)
    files.key.write_bytes(outside.key_pem)
    with pytest.raises(ssl.SSLCertVerificationError, match="permitted subtree violation"):
        handshake(files, host, files.ca_certificate.read_text())


def test_a_public_host_gets_a_self_signed_certificate_and_leaves_the_ca_alone():
    installed = lan_certificate(HOME, [HOME]).ca_certificate.read_text()
    files = lan_certificate(PUBLIC, [PUBLIC, HOME])
    assert files.ca_certificate is None
    assert handshake(files, PUBLIC, files.certificate.read_text()).issuer.rfc4514_string() == "CN=gesturewire"
    assert "local CA" in handshake(lan_certificate(HOME, [HOME]), HOME, installed).issuer.rfc4514_string()


def test_the_certificates_meet_apple_s_requirements():
    files = lan_certificate(HOME, [HOME])
    ca = x509.load_pem_x509_certificate(files.ca_certificate.read_bytes())
    server = handshake(files, HOME, files.ca_certificate.read_text())
    assert server.not_valid_after_utc - server.not_valid_before_utc <= timedelta(days=398)
    assert ExtendedKeyUsageOID.SERVER_AUTH in server.extensions.get_extension_for_class(x509.ExtendedKeyUsage).value
    assert server.signature_hash_algorithm.name == "sha256"
    assert ca.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    assert ca.extensions.get_extension_for_class(x509.NameConstraints).critical


def test_only_the_owner_can_read_the_keys(folder):
    def readable_keys():
        keys = {file.name: file for file in folder.iterdir() if b"PRIVATE KEY" in file.read_bytes()}
        assert set(keys) == {"key.pem", "ca-key.pem"}
        return [name for name, file in keys.items() if file.stat().st_mode & 0o077]

    lan_certificate(HOME, [HOME])
    assert readable_keys() == []
    (folder / "ca-key.pem").chmod(0o644)
    lan_certificate(HOME, [HOME])
    assert readable_keys() == []


def with_one_letter_changed(data, position):
    return data[:position] + (b"B" if data[position : position + 1] == b"A" else b"A") + data[position + 1 :]


@pytest.mark.parametrize("name", ["certificate.pem", "key.pem", "ca.crt", "ca-key.pem"])
def test_a_damaged_file_is_replaced(folder, name, caplog):
    installed = lan_certificate(HOME, [HOME]).ca_certificate.read_text()
    whole = (folder / name).read_bytes()
    for damaged in [b"", whole[:100], *(with_one_letter_changed(whole, at) for at in range(0, len(whole), 89))]:
        (folder / name).write_bytes(damaged)
        files = lan_certificate(HOME, [HOME])
        handshake(files, HOME, files.ca_certificate.read_text())
        assert files.ca_certificate.read_text() == installed or name == "ca-key.pem"
    assert ("Phones must install the new one" in caplog.text) == (name == "ca-key.pem")


def test_a_host_name_that_no_certificate_can_hold_is_left_out(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "Zoë's laptop")
    files = lan_certificate(HOME, [HOME])
    names = handshake(files, HOME, files.ca_certificate.read_text()).extensions.get_extension_for_class(
        x509.SubjectAlternativeName
    )
    assert names.value.get_values_for_type(x509.DNSName) == ["localhost"]


def test_a_cache_that_cannot_be_written_is_explained(folder):
    folder.write_text("A file is in the folder's place.")
    with pytest.raises(UserError, match="--tls-cert"):
        lan_certificate(HOME, [HOME])
