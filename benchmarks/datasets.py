"""The public sites' training and test surveys, found under $HSTSDK_DATA."""

import os
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.io import loadmat

from hstsdk import Survey, read_survey
from hstsdk.core.floors import Floor
from hstsdk.survey.dataset import build_survey

TEN_SITES = (
    *("ujiindoorloc", "TUT1", "TUT3", "TUT6", "DSI1"),
    *("LIB1", "CETC331", "HCXY", "UJIB1", "mall"),
)
_FILES = {
    "CETC331": ("sod/Training_CETC331.csv.gz", "sod/Testing_CETC331.csv.gz"),
    "HCXY": ("sod/Training_HCXY_AP_30.csv.gz", "sod/Testing_HCXY_AP.csv.gz"),
    "mall": ("mall/train.csv.gz", "mall/test.csv.gz"),
}


@cache
def load_site(site: str) -> tuple[Survey, Survey]:
    """Return the training survey and the test survey of `site`."""
    if site in ("ujiindoorloc", "demo"):
        return read_survey(site), read_survey(site, "test")
    data = Path(os.environ["HSTSDK_DATA"])
    if site in _FILES:
        train, test = _FILES[site]
        return read_survey(data / train), read_survey(data / test)
    if site == "UJIB1":
        directory = data / "ble"
        return _read_file_pair(directory, "UJIB1_trn", ".csv"), _read_file_pair(
            directory, "UJIB1_tst", ".csv"
        )
    path = data / "collection" / f"{site}.mat"
    tables = loadmat(path, squeeze_me=True, struct_as_record=False)["database"]
    return (
        _convert_arrays(site, tables.trainingMacs, tables.trainingLabels),
        _convert_arrays(site, tables.testMacs, tables.testLabels),
    )


def load_library_month(month: int, part: str) -> Survey:
    """Return `part` ("trn" or "tst") of the library's data for `month`."""
    directory = Path(os.environ["HSTSDK_DATA"], "library")
    return _read_file_pair(directory, f"month{month:02}_{part}01", ".csv.gz")


def _read_file_pair(directory: Path, stem: str, suffix: str) -> Survey:
    """Read an RSSI file and a coordinates file, which have matching rows and no header."""
    rssi, positions = (
        np.loadtxt(directory / f"{stem}{part}{suffix}", delimiter=",") for part in ("rss", "crd")
    )
    return _convert_arrays(stem, rssi, positions)


def _convert_arrays(name: str, rssi: NDArray[np.float64], positions: NDArray[np.float64]) -> Survey:
    """`positions` has the columns x, y, z, floor, building; or x, y, floor."""
    labels = (
        positions[:, 3:]
        if positions.shape[1] == 5
        else np.c_[positions[:, 2], np.ones(len(positions))]
    )
    return build_survey(
        name,
        [f"wap{column:04}" for column in range(rssi.shape[1])],
        sparse.coo_array(np.where(rssi < 0, rssi, 0).astype(np.float32)),
        positions[:, :2].astype(np.float64),
        [Floor(f"{building:g}", f"{level:g}", float(level)) for level, building in labels],
    )
