"""Encodes a scan as a graph's inputs, and decodes its output as a position."""

from collections.abc import Iterable, Mapping

import numpy as np

from hstsdk.artifacts.manifest import Manifest
from hstsdk.core.estimate import Position, Status
from hstsdk.core.graph_spec import FloatArray, GraphOutput
from hstsdk.core.rssi import MISSING_RSSI_DBM, is_valid_rssi
from hstsdk.core.transmitters import normalize_id
from hstsdk.errors import ScanError

type Scan = Mapping[str, float | None] | Iterable[tuple[str, float | None]]
"""RSSI in dBm by transmitter id."""


class ScanCodec:
    """The input columns, floors and coordinate frame of the model that `manifest` describes."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest, self._frame = manifest, manifest.frame
        self._columns = {name: column for column, name in enumerate(manifest.transmitters)}
        self._empty_input = np.full((1, len(self._columns)), MISSING_RSSI_DBM, dtype=np.float32)

    def encode_scan(self, scan: Scan) -> tuple[FloatArray, FloatArray] | Status:
        """Return the graph's inputs, or the status of a `scan` without a known transmitter."""
        rssi_by_column, unknown_count = self._collect_readings(scan)
        if not rssi_by_column:
            return Status.OUTSIDE if unknown_count else Status.EMPTY
        rssi = self._empty_input.copy()
        rssi.put(list(rssi_by_column), list(rssi_by_column.values()))
        return rssi, np.array([[unknown_count]], dtype=np.float32)

    def decode_output(self, output: GraphOutput) -> tuple[Status, Position]:
        """Return the status of `output`, and its position in the survey's frame."""
        floor = self.manifest.floors[round(output.floor_index)]
        x, y = self._frame.origin[0] + output.x, self._frame.origin[1] + output.y
        latitude, longitude = self._frame.convert_to_degrees(x, y)
        position = Position(
            floor.building,
            floor.label,
            floor.level,
            x,
            y,
            latitude,
            longitude,
            output.accuracy,
            output.floor_confidence,
        )
        is_outside = output.ood_score > self.manifest.outside_threshold
        return Status.OUTSIDE if is_outside else Status.OK, position

    def _collect_readings(self, scan: Scan) -> tuple[dict[int, float], int]:
        """Return the strongest RSSI of each known transmitter, and the count of unknown ones."""
        rssi_by_column: dict[int, float] = {}
        unknown_ids: set[str] = set()
        columns = self._columns
        try:
            for raw_id, rssi in scan.items() if hasattr(scan, "items") else scan:
                if rssi is None or not is_valid_rssi(rssi):
                    continue
                if (column := columns.get(raw_id)) is None:  # Most ids are already normalized.
                    if not (name := normalize_id(raw_id)):
                        continue
                    if (column := columns.get(name)) is None:
                        unknown_ids.add(name)
                        continue
                if rssi > rssi_by_column.get(column, MISSING_RSSI_DBM):
                    rssi_by_column[column] = rssi
        except (AttributeError, TypeError, ValueError) as cause:
            raise ScanError(
                'a scan maps transmitter ids to numbers in dBm, as in {"a4:2b:b0:11:0c:7e": -58}'
            ) from cause
        return rssi_by_column, len(unknown_ids)
