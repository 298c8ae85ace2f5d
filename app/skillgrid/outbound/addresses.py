"""Which addresses may be reached."""

import asyncio
import socket
from contextlib import suppress
from enum import Enum
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from skillgrid.kit.problems import Invalid

_RESOLVE_SECONDS = 3
_NAT64 = ip_network("64:ff9b::/96")


class AddressRefused(Invalid):
    def __init__(self) -> None:
        # The address is not named: that would map the server's network for whoever asks.
        super().__init__(
            "address_refused",
            "The URL leads to a private, loopback or link-local address. The server's operator"
            " can allow those with SKILLGRID_WEBHOOK_ALLOW_PRIVATE=true.",
        )


class Reach(Enum):
    """The addresses that a request may go to."""

    PUBLIC = "public"
    PUBLIC_AND_LOOPBACK = "public and loopback"
    ANYWHERE = "anywhere"

    def allows(self, address: str) -> bool:
        ip = _unwrapped(ip_address(address))
        if self is Reach.ANYWHERE or (ip.is_loopback and self is Reach.PUBLIC_AND_LOOPBACK):
            return True
        site_local = isinstance(ip, IPv6Address) and ip.is_site_local
        return ip.is_global and not (ip.is_multicast or ip.is_reserved or site_local)

    async def check(self, url: str) -> None:
        """Refuse a URL early. Each connection is checked again, since DNS can change."""
        if self is not Reach.ANYWHERE and not all(map(self.allows, await _resolve(url))):
            raise AddressRefused


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return _unwrapped(ip_address(host)).is_loopback
    return host == "localhost"


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """Return the IPv4 address that an IPv6 one stands for, or else the address itself."""
    if isinstance(ip, IPv4Address):
        return ip
    translated = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
    return ip.ipv4_mapped or ip.sixtofour or translated or ip


async def _resolve(url: str) -> list[str]:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return [str(ip_address(host))]
    # A name that does not resolve today may tomorrow.
    with suppress(OSError, UnicodeError):
        async with asyncio.timeout(_RESOLVE_SECONDS):
            found = await asyncio.get_running_loop().getaddrinfo(
                host, None, type=socket.SOCK_STREAM
            )
            return [str(address[0]) for *_, address in found]
    return []
