import numpy as np

from hstsdk.inference.runtimes.pytorch import PyTorchRuntime
from hstsdk_export.synthetic_scans import synthesize_scans


def test_synthetic_scans_are_deterministic_and_cover_every_floor(extract_golden):
    runtime = PyTorchRuntime(extract_golden("hst-lite-3") / "model")
    scans = synthesize_scans(runtime.network, 60)
    assert np.array_equal(scans, synthesize_scans(runtime.network, 60))
    assert set((scans > -127).sum(axis=1)) <= set(range(1, 31))
    floors = {runtime(scan[None], np.zeros((1, 1), np.float32))[0] for scan in scans}
    assert floors == {0, 1, 2, 3}
