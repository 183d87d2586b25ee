"""The in-memory survey: a sparse RSSI matrix, and a label for each scan."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from hstsdk.core.coordinate_frame import Points
from hstsdk.core.floors import Floor
from hstsdk.errors import SurveyError
from hstsdk.limits import check_survey_size


class ScanMetadata(NamedTuple):
    """The device model, trajectory name and time of a scan; empty or NaN if unknown."""

    device: str = ""
    walk: str = ""
    seconds: float = math.nan


@dataclass(frozen=True, eq=False)
class Survey:
    """Scans and their labels. Every scan and every transmitter has at least one reading."""

    name: str
    transmitters: tuple[str, ...]
    """Normalized ids, sorted."""
    rssi: sparse.csr_array
    """float32 dBm, with shape [scans, transmitters]. Only detections are stored."""
    xy: Points
    """In metres, or in the units of `crs`. NaN for a scan without a position."""
    floors: tuple[Floor, ...]
    floor_index: NDArray[np.int64]
    scan_metadata: tuple[ScanMetadata, ...]
    source_names: tuple[str, ...]
    """The files, archive members and worksheets that were read."""
    source_locations: NDArray[np.int32]
    """Shape [scans, 2]: an index into `source_names`, and a line number or 0."""
    empty_scans: int = 0
    """The number of scans that were dropped because they had no readings."""
    notes: tuple[str, ...] = ()
    """The reader's decisions that the user may want to check."""
    crs: str | None = None
    from_degrees: bool = False
    """Whether the source had the positions as latitude and longitude."""
    simulated: bool = False

    def __len__(self) -> int:
        return len(self.xy)

    @property
    def has_positions(self) -> bool:
        """Whether every scan has a position."""
        return not np.isnan(self.xy).any()

    @property
    def levels(self) -> NDArray[np.float64]:
        """The floor level of each scan."""
        return np.array([floor.level for floor in self.floors])[self.floor_index]

    @property
    def devices(self) -> list[str]:
        """The device model of each scan."""
        return [metadata.device for metadata in self.scan_metadata]

    @property
    def seconds(self) -> NDArray[np.float64]:
        """The time of each scan."""
        return np.array([metadata.seconds for metadata in self.scan_metadata])

    def scan(self, index: int) -> dict[str, float]:
        """Return scan `index` as a mapping from id to dBm, as a `Localizer` takes it."""
        span = slice(*self.rssi.indptr[index : index + 2])
        ids = map(self.transmitters.__getitem__, self.rssi.indices[span].tolist())
        return dict(zip(ids, self.rssi.data[span].tolist(), strict=True))

    def scans(self) -> Iterator[dict[str, float]]:
        """Iterate over the scans, in the form of `scan`."""
        return map(self.scan, range(len(self)))

    def get_source_location(self, index: int) -> tuple[str, int]:
        """Return the file name and first line of scan `index`. The line is 0 without a file."""
        source_index, line = self.source_locations[index].tolist()
        return self.source_names[source_index], line

    def select_scans(self, scans: ArrayLike, transmitters: ArrayLike | None = None) -> Survey:
        """Return a subset, without the scans, transmitters and floors that it leaves empty.

        Args:
            scans: Scan indices in the order of the result, or a boolean mask.
            transmitters: Transmitter indices or a boolean mask. The default is all of them.
        """
        rows, readings = np.arange(len(self))[np.asarray(scans)], self.rssi.copy()
        if transmitters is not None:
            columns = np.arange(len(self.transmitters))[np.asarray(transmitters)]
            readings.data *= np.isin(readings.indices, columns)
            readings.eliminate_zeros()
        subset = build_survey(
            self.name,
            self.transmitters,
            readings[rows].tocoo(),
            self.xy[rows],
            [self.floors[index] for index in self.floor_index[rows]],
            [self.scan_metadata[row] for row in rows],
            self.source_names,
            self.source_locations[rows],
        )
        return replace(
            subset, crs=self.crs, from_degrees=self.from_degrees, simulated=self.simulated
        )


def build_survey(
    name: str,
    ids: Sequence[str],
    readings: sparse.coo_array,
    xy: Points,
    scan_floors: Sequence[Floor],
    scan_metadata: Sequence[ScanMetadata] = (),
    source_names: Sequence[str] = (),
    source_locations: NDArray[np.int32] | None = None,
) -> Survey:
    """Build a survey from `readings` in dBm, [scans, `ids`]. A repeated id keeps its maximum."""
    if readings.nnz == 0:
        raise SurveyError(f"{name}: no scan detects any transmitter")
    rows, columns = (np.flatnonzero(np.bincount(axis)).tolist() for axis in readings.coords)
    transmitters = sorted({ids[column] for column in columns})
    check_survey_size(name, len(rows), len(transmitters), readings.nnz)
    sorted_columns = np.searchsorted(transmitters, ids).astype(np.int32)[readings.col]
    if source_locations is None:
        source_locations = np.zeros((len(xy), 2), np.int32)
    floors, floor_index = _index_floors([scan_floors[row] for row in rows])
    return Survey(
        name=name,
        transmitters=tuple(transmitters),
        rssi=_build_rssi_matrix(readings.row, sorted_columns, readings.data)[rows],
        xy=xy[rows],
        floors=floors,
        floor_index=floor_index,
        scan_metadata=tuple(
            scan_metadata[row] if scan_metadata else ScanMetadata() for row in rows
        ),
        source_names=tuple(source_names) or (name,),
        source_locations=source_locations[rows],
        empty_scans=len(xy) - len(rows),
    )


def _build_rssi_matrix(
    row: NDArray[np.int32], column: NDArray[np.int32], rssi: NDArray[np.float32]
) -> sparse.csr_array:
    matrix = sparse.csr_array((rssi, (row, column)), dtype=np.float32)
    if matrix.nnz == len(rssi):
        return matrix
    # SciPy has summed duplicates. Finding their maximum is slower, and few surveys have any.
    order = np.lexsort((rssi, column, row))[::-1]
    is_first = (np.diff(row[order], prepend=-1) != 0) | (np.diff(column[order], prepend=-1) != 0)
    kept = order[is_first]
    return _build_rssi_matrix(row[kept], column[kept], rssi[kept])


def _index_floors(scan_floors: Sequence[Floor]) -> tuple[tuple[Floor, ...], NDArray[np.int64]]:
    """Return the sorted distinct floors, each as first written, and the index of each scan's."""
    keys = {floor: floor.key for floor in dict.fromkeys(scan_floors)}
    buildings: dict[str, str] = {}
    floors: dict[tuple[str, float], Floor] = {}
    for floor, key in keys.items():
        building = buildings.setdefault(floor.building_key, floor.building)
        floors.setdefault(key, replace(floor, building=building))
    indices = {key: index for index, key in enumerate(sorted(floors))}
    floor_index = np.array([indices[keys[floor]] for floor in scan_floors])
    return tuple(floors[key] for key in indices), floor_index
