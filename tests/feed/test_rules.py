"""The address rules and the retry schedule, as pure functions. Nothing here opens a socket."""

import time
from email.utils import formatdate
from ipaddress import IPv4Address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoranda_feed.webhooks.addresses import may_reach, networks_of
from memoranda_feed.webhooks.retries import HOUR, next_delay

SPECIAL = """
0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.255.255.254 169.254.0.1 172.16.0.1
172.31.255.255 192.0.0.100 192.0.2.1 192.168.1.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255
:: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:7f00:1::
fc00::1 fd00::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1 ff0e::1"""
PUBLIC = "11.0.0.1 100.63.255.255 100.128.0.0 172.32.0.0 223.255.255.254 2600::1 2001:200::1 64:ff9b::b00:1"


def test_only_public_addresses_pass_by_default():
    assert [address for address in f"{SPECIAL} {PUBLIC}".split() if may_reach(address, [])] == PUBLIC.split()


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.ip_addresses())
def test_nothing_passes_that_python_knows_to_be_local(address):
    if isinstance(address, IPv4Address):
        assert may_reach(str(address), []) == may_reach(f"::ffff:{address}", []) == may_reach(f"64:ff9b::{address}", [])
    plain = getattr(address, "ipv4_mapped", None) or address
    if plain.is_private or plain.is_multicast:
        assert not may_reach(str(address), [])


def test_the_setting_opens_just_the_networks_that_it_lists():
    allowed = networks_of("10.1.0.0/16, fd00::/8 127.0.0.1")
    addresses = ["10.1.2.3", "::ffff:10.1.2.3", "fd00::1", "127.0.0.1", "10.2.0.1", "127.0.0.2", "::1"]
    assert [address for address in addresses if may_reach(address, allowed)] == addresses[:4]
    with pytest.raises(SystemExit, match="MEMORANDA_WEBHOOK_ALLOW_NETWORKS"):
        networks_of("intranet")


def test_retries_start_soon_and_last_about_three_days():
    delays = [next_delay(attempts) for attempts in range(1, 10)]
    assert delays[0] < 7 and 60 * HOUR < sum(delays) < 91 * HOUR
    assert next_delay(10) is None
    assert len({next_delay(2) for _ in range(5)}) == 5


def test_retry_after_can_only_lengthen_the_delay_and_only_to_a_day():
    assert next_delay(1, "120") == 120
    assert next_delay(1, formatdate(time.time() + HOUR, usegmt=True)) == pytest.approx(HOUR, abs=60)
    assert next_delay(1, "9" * 5000) == 24 * HOUR
    for useless in ("0", "-5", "soon", "nan", "²", "Sat, 01 Jan 99999 00:00:00 GMT"):
        assert 4 <= next_delay(1, useless) <= 6
