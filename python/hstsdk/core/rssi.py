"""The rules for RSSI values, shared by surveys and live scans."""

from typing import Any, cast

MISSING_RSSI_DBM = -127.0
"""The graph input for an undetected transmitter. Valid values lie between this and 0 dBm."""
MAX_READING_AGE_MS = 5_000
"""An older reading belongs to an earlier position. The Android library has the same limit."""


def is_valid_rssi(rssi_dbm: float) -> bool:
    """Return whether `rssi_dbm` is a detection, and not a missing-value sentinel or NaN."""
    return MISSING_RSSI_DBM < rssi_dbm < 0


def normalize_rssi[Array](rssi_dbm: Array, range_db: float = 105.0, minimum: float = 0) -> Array:
    """Map a NumPy array or torch tensor from [-`range_db`, 0] dBm to [`minimum`, 1]."""
    return cast(Array, (cast(Any, rssi_dbm) * (1 / range_db) + 1).clip(minimum, 1))
