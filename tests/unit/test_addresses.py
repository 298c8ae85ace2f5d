"""The guard's decisions. Nothing here opens a connection."""

import asyncio

import pytest

from skillgrid.outbound.addresses import AddressRefused, Reach

INTERNAL = [
    *("10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.64.0.1", "0.0.0.0"),
    *("224.0.0.1", "255.255.255.255", "::", "fe80::1", "fd00::1", "fec0::1", "::10.0.0.1"),
    *("::ffff:10.0.0.1", "64:ff9b::a9fe:a9fe", "2002:a00:1::"),
]


@pytest.mark.parametrize(
    ("addresses", "allowed"),
    [
        (INTERNAL, {Reach.ANYWHERE}),
        (["127.0.0.1", "127.9.9.9", "::1"], {Reach.ANYWHERE, Reach.PUBLIC_AND_LOOPBACK}),
        (["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"], set(Reach)),
    ],
)
def test_who_may_reach_what(addresses, allowed):
    for address in addresses:
        assert {reach for reach in Reach if reach.allows(address)} == allowed, address


@pytest.mark.parametrize("host", ["mixed.test", "2130706433", "0x7f.1", "[::ffff:7f00:1]"])
def test_a_host_is_refused_however_it_spells_an_internal_address(dns, host):
    dns["mixed.test"] = ["93.184.216.34", "10.0.0.1"]

    with pytest.raises(AddressRefused):
        asyncio.run(Reach.PUBLIC.check(f"https://{host}/hook"))
