import numpy as np
import pytest
from pyproj import Transformer

from hstsdk.core.projection import fit_frame


@pytest.mark.parametrize(
    ("crs", "centre"),
    [
        ("EPSG:32631", (500_000, 4_400_000)),
        ("EPSG:3857", (1e6, 8.4e6)),
        ("EPSG:32660", (833_900, 0)),
    ],
    ids=["UTM", "Mercator", "antimeridian"],
)
def test_frame_converts_to_and_from_degrees(crs, centre):
    positions = centre + np.random.default_rng(0).uniform(-500, 500, (20, 2))
    frame = fit_frame(positions, crs)
    expected = np.column_stack(Transformer.from_crs(crs, "EPSG:4326").transform(*positions.T))
    degrees = np.array([frame.convert_to_degrees(x, y) for x, y in positions])
    np.testing.assert_allclose(degrees, expected, rtol=0, atol=1e-7)
    restored = frame.convert_from_degrees(expected[:, ::-1])
    np.testing.assert_allclose(restored, positions, rtol=0, atol=0.01)


def test_frame_without_crs_is_centred_and_has_no_degrees():
    positions = np.array([[10.0, 20], [30, 60]])
    frame = fit_frame(positions, None)
    assert frame.convert_to_offsets(positions).tolist() == [[-10, -20], [10, 20]]
    assert frame.convert_to_degrees(10, 20) == (None, None)
    assert (frame.metres_per_unit, frame.unit_name) == (1, "m")
