"""A simulated campus, so that every command can be tried without a survey or a download.

RSSI follows log-distance path loss with wall and floor attenuation, static spatial shadowing and
independent noise. The test scans come from other positions and other devices.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hstsdk.core.floors import Floor
from hstsdk.survey.dataset import ScanMetadata, Survey, build_survey

FloatArray = NDArray[np.float64]

_CRS = "EPSG:32631"  # UTM zone 31N.
_CORNER = np.array([500_000.0, 4_400_000.0])
_BEACON_UUID = "f7826da6-4fa2-4e98-8024-bc5b71e0893e"
_ROOM_M, _STOREY_M, _POINT_SPACING_M = 8.0, 3.5, 4.0
_WALL_DB, _OUTER_WALL_DB, _SLAB_DB, _SHADOW_DB, _NOISE_DB = 3.0, 8.0, 13.0, 4.0, 3.0
_APS_PER_FLOOR, _BEACONS_PER_FLOOR = 6, 5
_TEST_SCANS_PER_FLOOR = 60
_SECONDS_PER_FLOOR, _MAX_PAUSE_S, _METRES_PER_SECOND = 60, 12, 1.2


@dataclass(frozen=True)
class _Building:
    name: str
    corner: tuple[float, float]
    size: tuple[float, float]
    floor_count: int


@dataclass(frozen=True)
class _Device:
    offset_db: float
    sensitivity_dbm: float


_BUILDINGS = (
    _Building("Library", (0, 0), (40, 24), 3),
    _Building("Science", (64, 0), (48, 16), 3),
    _Building("Arts", (24, 48), (32, 24), 2),
)
_SURVEY_DEVICES = (_Device(0, -95), _Device(-4, -92), _Device(3, -90)) * 2
_TEST_DEVICES = (_Device(-6, -93), _Device(5, -88), _Device(1, -96))
_FLOORS = [(building, level) for building in _BUILDINGS for level in range(building.floor_count)]


def simulate_campus(test: bool) -> Survey:
    """Return the survey of the campus, or its test scans if `test`. The seeds are fixed."""
    simulator = _ScanSimulator(rng := np.random.default_rng(2 if test else 1))
    for building, level in _FLOORS:
        for device in _TEST_DEVICES if test else _SURVEY_DEVICES:
            count = _TEST_SCANS_PER_FLOOR // len(_TEST_DEVICES)
            xy = _sample_positions(building, count, rng) if test else _create_survey_grid(building)
            simulator.add_scans(building, level, device, xy)
    return simulator.build("demo")


def simulate_walks(seed: int = 3) -> Survey:
    """Return trajectories with pauses, of one minute on each of two floors, scanned at 1 Hz."""
    simulator = _ScanSimulator(rng := np.random.default_rng(seed))
    for building in _BUILDINGS:
        for index, device in enumerate(_TEST_DEVICES):
            route = _sample_route(building, 2 * _SECONDS_PER_FLOOR, rng)
            for segment, xy in enumerate(np.split(route, 2)):
                level = (index + segment) % building.floor_count
                start = segment * _SECONDS_PER_FLOOR
                simulator.add_scans(building, level, device, xy, f"{building.name} {index}", start)
    return simulator.build("demo-walks")


class _ScanSimulator:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._transmitters = _SimulatedTransmitters(np.random.default_rng(0))
        self._readings: list[FloatArray] = []
        self._positions: list[FloatArray] = []
        self._floors: list[Floor] = []
        self._metadata: list[ScanMetadata] = []

    def add_scans(
        self,
        building: _Building,
        level: int,
        device: _Device,
        xy: FloatArray,
        walk: str = "",
        start: float = math.nan,
    ) -> None:
        rssi = self._transmitters.compute_mean_rssi(building, level, xy) + device.offset_db
        rssi = np.minimum(np.round(rssi + self._rng.normal(0, _NOISE_DB, rssi.shape)), -20)
        is_detected = (rssi >= device.sensitivity_dbm) & (self._rng.random(rssi.shape) > 0.05)
        self._readings.append(np.where(is_detected, rssi, 0))
        self._positions.append(xy)
        self._floors += [Floor(building.name, str(level), float(level))] * len(xy)
        model = f"Simulated, {device.offset_db:+g} dB"
        self._metadata += [ScanMetadata(model, walk, start + second) for second in range(len(xy))]

    def build(self, name: str) -> Survey:
        readings = sparse.coo_array(np.vstack(self._readings))
        xy = _CORNER + np.vstack(self._positions)
        survey = build_survey(
            name, self._transmitters.ids, readings, xy, self._floors, self._metadata
        )
        return replace(survey, crs=_CRS, simulated=True)


class _SimulatedTransmitters:
    def __init__(self, rng: np.random.Generator) -> None:
        self.ids: list[str] = []
        count = _APS_PER_FLOOR + _BEACONS_PER_FLOOR
        for floor in range(len(_FLOORS)):
            self.ids += [f"0a:00:00:00:{floor:02x}:{n:02x}" for n in range(_APS_PER_FLOOR)]
            self.ids += [f"ibeacon:{_BEACON_UUID}:{floor}:{n}" for n in range(_BEACONS_PER_FLOOR)]
        self._xy = np.vstack([_sample_positions(building, count, rng) for building, _ in _FLOORS])
        self._building = np.repeat([building.name for building, _ in _FLOORS], count)
        self._level = np.repeat([level for _, level in _FLOORS], count)
        self._dbm_at_1m = np.array([-56 if "ibeacon" in name else -36 for name in self.ids])
        # A sum of plane waves per transmitter gives shadowing that is correlated over metres.
        self._waves = rng.normal(0, 0.3, (len(self.ids), 8, 2))
        self._phases = rng.uniform(0, 2 * np.pi, (len(self.ids), 8))

    def compute_mean_rssi(self, building: _Building, level: int, xy: FloatArray) -> FloatArray:
        slabs = np.abs(self._level - level)
        horizontal = np.linalg.norm(xy[:, None] - self._xy, axis=-1)
        distance = np.maximum(np.hypot(horizontal, slabs * _STOREY_M), 1)
        walls = np.abs(xy[:, None] // _ROOM_M - self._xy // _ROOM_M).sum(axis=-1)
        attenuation = np.where(
            self._building == building.name,
            walls * _WALL_DB + slabs * _SLAB_DB,
            2 * _OUTER_WALL_DB + slabs * _WALL_DB,
        )
        waves = np.cos(np.einsum("sd,twd->stw", xy, self._waves) + self._phases + level)
        shadow = _SHADOW_DB * waves.sum(axis=-1) / 2
        return np.asarray(self._dbm_at_1m - 24 * np.log10(distance) - attenuation + shadow)


def _sample_positions(building: _Building, count: int, rng: np.random.Generator) -> FloatArray:
    return np.round(building.corner + rng.random((count, 2)) * building.size, 2)


def _sample_route(building: _Building, seconds: int, rng: np.random.Generator) -> FloatArray:
    """Return one position per second of the random waypoint mobility model."""
    route = list(_sample_positions(building, 1, rng))
    while len(route) < seconds:
        (waypoint,) = _sample_positions(building, 1, rng)
        steps = math.ceil(math.dist(route[-1], waypoint) / _METRES_PER_SECOND)
        route += [
            *np.linspace(route[-1], waypoint, steps + 1)[1:],
            *[waypoint] * rng.integers(_MAX_PAUSE_S),
        ]
    return np.array(route[:seconds]).round(2)


def _create_survey_grid(building: _Building) -> FloatArray:
    xs, ys = (np.arange(_POINT_SPACING_M / 2, side, _POINT_SPACING_M) for side in building.size)
    left, bottom = building.corner
    return np.array([(left + x, bottom + y) for x in xs for y in ys])
