import numpy as np
import pytest

from hstsdk.core.floors import Floor
from hstsdk.evaluation.metrics import PositionErrors

TRUE_FLOOR = Floor("1", "F1", 1)


@pytest.mark.parametrize(
    ("estimated_floor", "expected_error", "is_floor_hit"),
    [
        (TRUE_FLOOR, 5, True),
        (Floor("1.0", "1", 1), 5, True),
        (Floor("1", "B1", -1), 5 + 2 * 4, False),
        (Floor("1", "1.5", 1.5), 5 + 0.5 * 4, False),
        (Floor("2", "F1", 1), 5 + 50, False),
        (Floor("2", "F2", 2), 5 + 4 + 50, False),
    ],
)
def test_evaal_error_adds_floor_and_building_penalties(
    estimated_floor, expected_error, is_floor_hit
):
    errors = PositionErrors.from_offsets(np.array([[3.0, -4.0]]), [TRUE_FLOOR], [estimated_floor])
    assert (errors.evaal.item(), errors.is_floor_hit.item()) == (expected_error, is_floor_hit)


def test_summary_covers_the_masked_estimates():
    errors = PositionErrors(np.array([1.0, 2, 3]), np.array([0.0, 1, 0]), np.array([1, 1, 0], bool))
    assert (errors.compute_summary().mean_error, errors.compute_summary().median_error) == (20, 6)
    summary = errors.compute_summary(np.array([True, True, False]))
    assert (summary.scans, summary.building_hit, summary.floor_hit) == (2, 1, 0.5)
    assert summary.p95_error == pytest.approx(1 + 0.95 * 5)
