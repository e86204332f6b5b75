"""Which addresses a webhook may reach: public ones, and those that the operator lists."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from memoranda_common import settings

Network = IPv4Network | IPv6Network
SETTING = settings.variable("webhook_allow_networks")

# Spelt out, because what `ipaddress` calls global varies with the release of Python and takes in multicast.
_SPECIAL = [
    ip_network(network)
    for network in (
        "0.0.0.0/8",  # this host
        "10.0.0.0/8",
        "100.64.0.0/10",  # carrier-grade NAT
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host agent
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",  # protocol assignments
        "192.0.2.0/24",  # documentation
        "192.88.99.0/24",  # 6to4 relays
        "192.168.0.0/16",
        "198.18.0.0/15",  # benchmarking
        "198.51.100.0/24",  # documentation
        "203.0.113.0/24",  # documentation
        "224.0.0.0/3",  # multicast, reserved and broadcast
        "2001::/23",  # protocol assignments, Teredo among them
        "2001:db8::/32",  # documentation
        "2002::/16",  # 6to4, which can wrap any IPv4 address
        "3fff::/20",  # documentation
    )
]
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_IPV4_IN_DISGUISE = (IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96"))  # mapped, and NAT64


def networks_of(text: str) -> list[Network]:
    """The setting's value: CIDRs, separated by commas or spaces."""
    try:
        return [ip_network(part) for part in text.replace(",", " ").split()]
    except ValueError as error:
        raise SystemExit(f"{SETTING} is not valid: {error}") from None


def may_reach(host: str, allowed: Iterable[Network]) -> bool:
    address = ip_address(host)
    if any(address in network for network in _IPV4_IN_DISGUISE):
        address = IPv4Address(address.packed[-4:])
    if any(address in network for network in allowed):
        return True
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    return not any(address in network for network in _SPECIAL)
