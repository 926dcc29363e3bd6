"""Where a server listens: its socket, its TLS certificate, and the addresses by which a phone can reach it."""

import ipaddress
import re
import socket
import ssl
from pathlib import Path

import ifaddr

from gesturewire.errors import UserError

_VIRTUAL_ADAPTERS = ("docker", "br-", "veth", "virbr", "vmnet", "tun", "utun")


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UserError(f"Cannot listen on {host} port {port}: {error.strerror}. Change --host or --port.") from error
    # Connections inherit TCP_NODELAY, which asyncio sets only on sockets that it made. Without it, Nagle's algorithm
    # can delay an event by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def check_certificate(certificate: Path, key: Path | None) -> None:
    """Raise a `UserError` unless TLS can load this certificate and key."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise UserError(f"{certificate} and its key must be matching, unencrypted PEM files: see --tls-key.") from error


def lan_addresses() -> list[str]:
    """Return this machine's IPv4 addresses, starting with the one that a phone most likely reaches."""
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


def mdns_names() -> list[str]:
    """Return this machine's `.local` name, unless its host name has characters that a certificate cannot hold."""
    label = socket.gethostname().partition(".")[0].lower()
    return [f"{label}.local"] if re.fullmatch(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", label) else []
