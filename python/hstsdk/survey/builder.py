"""Collects the typed scans and readings of one file, and builds a survey from them."""

import math
import re
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hstsdk import limits
from hstsdk.core.coordinate_frame import WGS84, Points
from hstsdk.core.floors import Floor
from hstsdk.core.rssi import MAX_READING_AGE_MS
from hstsdk.core.transmitters import normalize_id
from hstsdk.errors import SurveyError
from hstsdk.survey import position_checks
from hstsdk.survey.dataset import ScanMetadata, Survey, build_survey
from hstsdk.survey.missing_values import detect_sentinel_values
from hstsdk.utils.text import format_count

OPTED_OUT_SSID = re.compile(r'_nomap"?\s*$', re.IGNORECASE)
_MAX_DUPLICATE_FRACTION = 0.2
_STALE_AGE = f"over {MAX_READING_AGE_MS:,} ms old"


class ScanLabel(NamedTuple):
    """The ground truth and metadata of a scan, and its first line in the file."""

    position: tuple[float, float] | None
    floor: Floor
    metadata: ScanMetadata
    line: int
    waypoint_line: int = 0
    """The line that errors in an interpolated `position` cite."""


class SurveyBuilder:
    """Stores the readings in COO form. Raises `SurveyError` at the line that exceeds a limit."""

    def __init__(self, name: str, notes: Iterable[str] = ()) -> None:
        self.name, self.notes = name, list(notes)
        self.labels: list[ScanLabel] = []
        self.transmitters: dict[str, int] = {}
        self.scan_indices, self.transmitter_indices, self._rssi = array("i"), array("i"), array("f")
        self.missing_values: set[str] = set()
        """The values that the file has for an undetected transmitter."""
        self.stale_count = self.opted_out_count = 0

    def format_location(self, line: int) -> str:
        """Return the prefix of an error message about `line`."""
        return f"{self.name}, line {line}"

    def add_scan(self, label: ScanLabel) -> int:
        """Add a scan with `label` and no readings. Return its index."""
        self.labels.append(label)
        if len(self.labels) > limits.MAX_SCANS:
            limits.check_survey_size(self.format_location(label.line), len(self.labels), 0, 0)
        return len(self.labels) - 1

    def add_transmitter(self, raw_id: str) -> int:
        """Return the index of `raw_id`, which is added if it is new, or -1 for a placeholder."""
        name = normalize_id(raw_id)
        return self.transmitters.setdefault(name, len(self.transmitters)) if name else -1

    def add_reading(
        self, line: int, scan: int, raw_id: str, rssi_dbm: float, age_ms: float = 0, ssid: str = ""
    ) -> None:
        """Add a detection to the scan with index `scan`, unless the Android library drops it."""
        if age_ms > MAX_READING_AGE_MS:
            self.stale_count += 1
        elif ssid and OPTED_OUT_SSID.search(ssid):
            self.opted_out_count += 1
        elif (transmitter := self.add_transmitter(raw_id)) >= 0:
            self.scan_indices.append(scan)
            self.transmitter_indices.append(transmitter)
            self._rssi.append(rssi_dbm)
            location = self.format_location(line)
            limits.check_survey_size(location, 0, transmitter + 1, len(self._rssi))

    def add_readings(
        self,
        lines: NDArray[Any],
        scans: NDArray[Any],
        transmitters: NDArray[Any],
        rssi: NDArray[Any],
    ) -> None:
        """Add filtered detections in bulk, in file order, by scan index and transmitter index."""
        counts = len(self._rssi) + 1 + np.arange(len(rssi))
        is_over_limit = (counts > limits.MAX_READINGS) | (transmitters >= limits.MAX_TRANSMITTERS)
        for index in np.flatnonzero(is_over_limit):
            location = self.format_location(lines[index])
            limits.check_survey_size(location, 0, transmitters[index] + 1, int(counts[index]))
        self.scan_indices.frombytes(scans.astype(np.intc).tobytes())
        self.transmitter_indices.frombytes(transmitters.astype(np.intc).tobytes())
        self._rssi.frombytes(rssi.astype(np.float32).tobytes())

    def split_merged_scans(self) -> bool:
        """If many ids repeat within scans, start a new scan at each repeat and return True."""
        keys = np.array(self.scan_indices, np.int64) << 32 | np.array(self.transmitter_indices)
        if len(np.unique(keys)) >= (1 - _MAX_DUPLICATE_FRACTION) * len(keys):
            return False
        current: dict[int, tuple[int, set[int]]] = {}
        merged_labels, self.labels = self.labels, []
        for index, transmitter in enumerate(self.transmitter_indices):
            group = self.scan_indices[index]
            if group not in current or transmitter in current[group][1]:
                current[group] = self.add_scan(merged_labels[group]), set()
            self.scan_indices[index], detected = current[group]
            detected.add(transmitter)
        self.labels += [label for group, label in enumerate(merged_labels) if group not in current]
        return True

    def get_positions(self) -> Points:
        """Return the position of each scan, or NaN."""
        return np.array([label.position or (math.nan, math.nan) for label in self.labels])

    def build(
        self, is_geographic: bool, notes: Sequence[str] = (), ids: Sequence[str] | None = None
    ) -> Survey:
        """Check the positions and return the survey. Degrees are not yet projected.

        Args:
            is_geographic: Whether the file names its coordinates longitude and latitude.
            notes: Notes to append to those of the builder.
            ids: The id of each transmitter index, or "" to drop its readings. The default is
                the ids given to `add_transmitter`.
        """
        if not self.labels:
            raise SurveyError(f"{self.name}: there are no scans under the header")
        if self.stale_count and not self._rssi:
            raise SurveyError(f"{self.name}: every reading is {_STALE_AGE}")
        xy = self.get_positions()
        in_degrees = not np.isnan(xy).any() and self._check_positions(xy, is_geographic)

        ids = list(self.transmitters) if ids is None else ids
        scans, transmitters = np.array(self.scan_indices), np.array(self.transmitter_indices)
        rssi, has_id = np.array(self._rssi), np.array(list(map(bool, ids)), bool)
        is_kept = has_id[transmitters]
        sentinels = detect_sentinel_values(rssi[is_kept], len(xy) * int(has_id.sum()))
        is_kept &= ~np.isin(rssi, sentinels)
        indices = scans[is_kept], transmitters[is_kept]
        survey = build_survey(
            self.name,
            ids,
            sparse.coo_array((rssi[is_kept], indices), (len(xy), len(ids))),
            xy,
            [label.floor for label in self.labels],
            [label.metadata for label in self.labels],
            source_locations=np.array([(0, label.line) for label in self.labels], np.int32),
        )
        notes = [*self.notes, *self._describe_dropped_readings(), *notes]
        missing = [*sorted(self.missing_values), *(f"{dbm:g} (inferred)" for dbm in sentinels)]
        if missing:
            notes.append(f"treated as missing values: {', '.join(missing)}")
        return replace(
            survey,
            notes=tuple(f"{self.name}: {note}" for note in notes),
            crs=WGS84 if in_degrees else None,
            from_degrees=in_degrees,
        )

    def _describe_dropped_readings(self) -> list[str]:
        counts = {_STALE_AGE: self.stale_count, "of networks named _nomap": self.opted_out_count}
        return [f"dropped {format_count(n, 'reading')} {kind}" for kind, n in counts.items() if n]

    def _check_positions(self, xy: Points, is_geographic: bool) -> bool:
        """Raise `SurveyError` for an outlier in `xy`. Return whether `xy` is in degrees."""
        in_degrees = is_geographic and position_checks.is_in_degrees(xy, is_geographic)
        metres = position_checks.project_equirectangular(xy) if in_degrees else xy
        if in_degrees and (scan := position_checks.find_out_of_range_point(xy)) is not None:
            cause = (
                f"latitude {xy[scan, 1]:g}, longitude {xy[scan, 0]:g} is out of range, "
                f"or over {position_checks.MAX_RADIUS_KM} km from the other scans"
            )
        elif (scan := position_checks.find_isolated_point(metres)) is not None:
            cause = (
                f"the position {xy[scan, 0]:.10g}, {xy[scan, 1]:.10g} is over "
                f"{position_checks.ISOLATION_DISTANCE_M} m from nearly all the others; "
                "correct it, or delete its rows"
            )
        else:
            return in_degrees
        label = self.labels[scan]
        raise SurveyError(f"{self.format_location(label.waypoint_line or label.line)}: {cause}")
