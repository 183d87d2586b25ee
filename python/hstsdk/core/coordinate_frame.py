"""A model's coordinate frame: survey positions, offsets from the origin, and WGS 84 degrees."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Points = NDArray[np.float64]
"""Shape [count, 2]: x and y, or longitude and latitude."""
type Quadratic = tuple[float, float, float, float, float, float]

WGS84 = "EPSG:4326"
_INVERSION_ITERATIONS = 8


def compute_quadratic_terms(x: float, y: float) -> Quadratic:
    """Return the monomials of `x` and `y`, in the order of a georeference's coefficients."""
    return 1.0, x, y, x * x, x * y, y * y


def wrap_longitude_difference[Degrees: (float, Points)](difference: Degrees) -> Degrees:
    """Wrap `difference` into [-180, 180) degrees, so that it may cross the antimeridian."""
    return (difference + 180) % 360 - 180


def get_unit_name(metres_per_unit: float) -> str:
    """Return the label for lengths in a frame of the scale `metres_per_unit`."""
    return "m" if abs(metres_per_unit - 1) < 0.01 else "survey units"


@dataclass(frozen=True, slots=True)
class Georeference:
    """WGS 84 degrees as quadratics of the offset from the origin, so that phones need no PROJ."""

    latitude: Quadratic
    longitude: Quadratic
    metres_per_unit: float


@dataclass(frozen=True, slots=True)
class CoordinateFrame:
    """A graph computes offsets from `origin`, since float32 has 0.5 m steps at map coordinates."""

    origin: tuple[float, float]
    georeference: Georeference | None = None

    @property
    def metres_per_unit(self) -> float:
        """The ground length of one survey unit; 1 without a georeference."""
        return self.georeference.metres_per_unit if self.georeference else 1.0

    @property
    def unit_name(self) -> str:
        """The label for lengths in survey units."""
        return get_unit_name(self.metres_per_unit)

    def convert_to_offsets(self, positions: Points) -> Points:
        """Return the offsets from the origin of `positions`, in survey units."""
        return np.asarray(positions - self.origin)

    def convert_to_degrees(self, x: float, y: float) -> tuple[float, float] | tuple[None, None]:
        """Return the latitude and longitude of position `x`, `y`; None without a georeference."""
        if self.georeference is None:
            return None, None
        terms = compute_quadratic_terms(x - self.origin[0], y - self.origin[1])
        longitude = math.sumprod(self.georeference.longitude, terms)
        return math.sumprod(self.georeference.latitude, terms), wrap_longitude_difference(longitude)

    def convert_from_degrees(self, degrees: Points) -> Points:
        """Return the positions of `degrees` near the origin. The frame must be georeferenced."""
        assert self.georeference
        coefficients = np.array([self.georeference.longitude, self.georeference.latitude]).T
        inverse_jacobian = np.linalg.inv(coefficients[1:3])
        offsets = np.zeros_like(degrees)
        for _ in range(_INVERSION_ITERATIONS):
            terms = np.array([compute_quadratic_terms(x, y) for x, y in offsets.tolist()])
            offsets += wrap_longitude_difference(degrees - terms @ coefficients) @ inverse_jacobian
        return np.asarray(offsets + self.origin)
