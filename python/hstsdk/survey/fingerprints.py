"""A survey's scans and labels, as the arrays that training uses."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hstsdk.core.floors import Floor
from hstsdk.core.rssi import normalize_rssi


@dataclass(frozen=True)
class FingerprintDataset:
    """Scans in a model's frame: its transmitter and floor indices, and offsets from its origin."""

    rssi: sparse.csr_array
    xy: NDArray[np.float64]
    floor: NDArray[np.int64]
    floors: tuple[Floor, ...]
    beacons: tuple[int, ...] = ()
    """The indices of the transmitters that an iPhone detects."""
    timed_segment_ids: NDArray[np.int64] | None = None
    """Each scan's trajectory segment according to its timestamp, or 0 for none."""

    @property
    def has_wifi_and_beacons(self) -> bool:
        """Whether some but not all transmitters are beacons."""
        return 0 < len(self.beacons) < self.rssi.shape[1]

    @property
    def is_trajectory_survey(self) -> bool:
        """Whether most scans belong to a timed trajectory segment."""
        ids = self.timed_segment_ids
        return ids is not None and bool((ids > 0).mean() > 0.5)

    def normalize_rssi(self) -> sparse.csr_array:
        """Return the normalized RSSI, which is positive for every detection."""
        normalized = self.rssi.copy()
        normalized.data = normalize_rssi(normalized.data, minimum=0.01)
        return normalized

    def select_scans(self, mask: NDArray[np.bool_]) -> Self:
        """Return the scans where `mask` is true, with all transmitters and floors."""
        ids = None if self.timed_segment_ids is None else self.timed_segment_ids[mask]
        rssi, xy, floor = self.rssi[mask], self.xy[mask], self.floor[mask]
        return replace(self, rssi=rssi, xy=xy, floor=floor, timed_segment_ids=ids)

    def select_beacon_readings(self) -> Self:
        """Return the scans that detect a beacon, without their Wi-Fi readings."""
        rssi = self.rssi.copy()
        rssi.data *= np.isin(rssi.indices, self.beacons)
        rssi.eliminate_zeros()
        return replace(self, rssi=rssi).select_scans(np.diff(rssi.indptr) > 0)
