"""The addresses and names by which a phone on the local network can reach this machine."""

import ipaddress
import re
import socket

import ifaddr

_VIRTUAL_ADAPTERS = ("docker", "br-", "veth", "virbr", "vmnet", "tun", "utun")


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
