import numpy as np
import pytest
import torch

from hstsdk.core.rssi import normalize_rssi


@pytest.mark.parametrize("create_array", [np.array, torch.tensor])
def test_normalization_maps_dbm_to_the_unit_interval(create_array):
    rssi = create_array([-127.0, -105, -84, 0, 5])
    assert normalize_rssi(rssi).tolist() == pytest.approx([0, 0, 0.2, 1, 1], abs=1e-6)
    assert normalize_rssi(rssi, 120, 0.01).tolist() == pytest.approx([0.01, 0.125, 0.3, 1, 1])
