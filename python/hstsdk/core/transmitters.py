"""The rules for transmitter ids, shared by surveys and live scans."""

import re
from functools import lru_cache

_SEPARATED_MAC = re.compile(r"[0-9a-f]{1,2}(?:[:-][0-9a-f]{1,2}){5}")
_BARE_MAC = re.compile(r"[0-9a-f]{12}")
_BEACON = re.compile(r"ibeacon:([0-9a-f]{8})" + r"-?([0-9a-f]{4})" * 3 + r"-?([0-9a-f]{12})"
                     r":0*([0-9]+):0*([0-9]+)")  # fmt: skip
# Android reports these if the app lacks permission to see the real address.
_PLACEHOLDER_IDS = {"", "00:00:00:00:00:00", "02:00:00:00:00:00"}


@lru_cache(maxsize=16384)
def normalize_id(raw_id: str) -> str | None:
    """Return the canonical form of `raw_id`, or None for a placeholder."""
    name = raw_id.strip().lower()
    if _BARE_MAC.fullmatch(name):
        name = bytes.fromhex(name).hex(":")
    elif _SEPARATED_MAC.fullmatch(name):
        name = ":".join(octet.zfill(2) for octet in re.split("[:-]", name))
    elif beacon := _BEACON.fullmatch(name):
        name = "ibeacon:{}-{}-{}-{}-{}:{}:{}".format(*beacon.groups())
    return None if name in _PLACEHOLDER_IDS else name


def is_radio_address(normalized_id: str) -> bool:
    """Return whether `normalized_id` is a MAC address or an iBeacon, and not an opaque name."""
    return bool(_SEPARATED_MAC.fullmatch(normalized_id)) or is_beacon(normalized_id)


def is_beacon(normalized_id: str) -> bool:
    """Return whether `normalized_id` is an iBeacon, the only kind that an iPhone detects."""
    return bool(_BEACON.fullmatch(normalized_id))
