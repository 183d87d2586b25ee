import math

import numpy as np
import pytest
import torch
from pyproj import Transformer
from safetensors.torch import load_file
from scipy.ndimage import gaussian_filter1d

import hstsdk
from hstsdk import HstError, Localizer
from tests.support import BEACON, read_directory_tree, write_corridor_csv

GPU = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None
NEEDS_GPU = pytest.mark.skipif(GPU is None, reason="no CUDA or MPS device")


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param(GPU, marks=NEEDS_GPU)])
def test_seed_determines_the_model(train_fast_model, tmp_path, device):
    for name, seed in (("first", 7), ("second", 7), ("other", 8)):
        torch.rand(3)
        train_fast_model(tmp_path / name, seed=seed, device=device)
    assert read_directory_tree(tmp_path / "first") == read_directory_tree(tmp_path / "second")
    assert (
        read_directory_tree(tmp_path / "first").keys()
        != read_directory_tree(tmp_path / "other").keys()
    )


def test_training_and_loading_restore_rng_state_and_thread_count(train_fast_model, tmp_path):
    before, threads = torch.get_rng_state(), torch.get_num_threads()
    train_fast_model(tmp_path / "model")
    Localizer.load(tmp_path / "model")
    assert torch.equal(torch.get_rng_state(), before)
    assert torch.get_num_threads() == threads


def test_validation_points_are_also_in_the_final_model(train_fast_model, tmp_path):
    held_out = train_fast_model(tmp_path / "model").held_out
    assert held_out.scans == 4 * 3  # 15% of 24 reference points, with three scans each.
    weights = load_file(next((tmp_path / "model").glob("*.safetensors")))
    assert len(weights["site.place_xy"]) == 24


@pytest.mark.slow
def test_memorization_does_not_lower_the_validation_error(tmp_path):
    # Each point has its own transmitter, which carries no information about other points.
    rows = [f"{10 * n},0{',' * (n + 1)}-50{',' * (19 - n)}" for n in range(20)] * 5
    survey = tmp_path / "survey.csv"
    survey.write_text("\n".join(["x,y," + ",".join(f"ap{n}" for n in range(20)), *rows]))
    assert hstsdk.train(survey, tmp_path / "model").held_out.mean_error > 10
    assert hstsdk.evaluate(tmp_path / "model", survey).mean_error < 3


@pytest.mark.slow
def test_cached_readings_do_not_leak_into_the_validation_split(tmp_path):
    # Pure noise, but each scan repeats most readings of the previous one, as on a moving device.
    rng, rssi, rows = np.random.default_rng(0), np.full(30, -90), []
    for step in range(300):
        rssi = np.where(rng.random(30) < 0.15, rng.integers(-95, -40, 30), rssi)
        rows.append(f"{2 * step},0,{','.join(map(str, rssi))}")
    survey = tmp_path / "survey.csv"
    survey.write_text("\n".join(["x,y," + ",".join(f"ap{n}" for n in range(30)), *rows]))
    assert hstsdk.train(survey, tmp_path / "model").held_out.median_error > 20


@pytest.mark.slow
def test_timed_trajectory_is_held_out_in_segments(train_fast_model, tmp_path):
    # Autocorrelated noise without repeated readings: adjacent scans reveal a scan's position.
    rng = np.random.default_rng(0)
    rssi = -65 + 70 * gaussian_filter1d(rng.normal(size=(300, 30)), 1.5, axis=0) / 4
    rows = [
        f"{2 * n},0,{2 * n},{','.join(map(str, scan.clip(-99, -30)))}"
        for n, scan in enumerate(rssi)
    ]
    errors = {}
    for column in ("time", "note"):
        header = f"x,y,{column}," + ",".join(f"ap{n}" for n in range(30))
        (tmp_path / "survey.csv").write_text("\n".join([header, *rng.permutation(rows)]))
        errors[column] = train_fast_model(tmp_path / "model", tmp_path / "survey.csv").held_out
    assert errors["time"].median_error > 20 > errors["note"].median_error


def test_progress_increases_monotonically_to_1(train_fast_model, tmp_path):
    fractions = []
    train_fast_model(tmp_path / "model", on_progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_survey_of_one_scan_trains(train_fast_model, tmp_path):
    (tmp_path / "one.csv").write_text("x,y,ap1\n3,4,-50\n")
    assert train_fast_model(tmp_path / "model", tmp_path / "one.csv").held_out is None
    position = Localizer.load(tmp_path / "model").estimate({"AP1": -55}).position
    assert (position.x, position.y, position.latitude) == (3, 4, None)
    assert position.accuracy > 0


@pytest.mark.slow
def test_calibration_accepts_one_scan_with_one_reading(train_fast_model, tmp_path):
    rows = [f"{3 * n},0,{-40 - 5 * n}" for n in range(8)]
    (tmp_path / "sparse.csv").write_text("\n".join(["x,y,ap1", *rows]))
    assert train_fast_model(tmp_path / "model", tmp_path / "sparse.csv").held_out.scans == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "rows",
    [
        [f"0,0,{n},{-40 - n},," for n in range(9)],
        [f"{500 + n / 100},0,0,-50,-60," for n in range(9)],
        [f"{5 * n},0,0,{-106 - n},{n - 115}," for n in range(9)],
        [f"{5 * n},0,0,{-40 - n},,{'' if n else -70}" for n in range(20)],
        [f"{5000 * n},0,{n % 2},{-40 - n},{n - 90},-70" for n in range(20)],
    ],
    ids=["one point per floor", "one point", "very weak", "one beacon reading", "kilometres apart"],
)
def test_degenerate_survey_gives_finite_estimates(train_fast_model, tmp_path, rows):
    (tmp_path / "degenerate.csv").write_text("\n".join([f"x,y,floor,ap1,ap2,{BEACON}", *rows]))
    train_fast_model(tmp_path / "model", tmp_path / "degenerate.csv")
    position = Localizer.load(tmp_path / "model", False).estimate({"ap1": -45}).position
    assert math.isfinite(position.x)
    assert 0 < position.accuracy < math.inf
    assert 0 < position.floor_confidence <= 1


@pytest.mark.slow
def test_crs_gives_degrees_and_a_radius_in_ground_metres(train_fast_model, tmp_path):
    survey = write_corridor_csv(tmp_path / "mercator.csv", origin=(1_000_000, 8_400_000))
    scan = next(hstsdk.read_survey(survey).scans())
    train_fast_model(tmp_path / "plain", survey)
    train_fast_model(tmp_path / "georeferenced", survey, crs="EPSG:3857")
    plain, georeferenced = (
        Localizer.load(tmp_path / name, False) for name in ("plain", "georeferenced")
    )
    plain, georeferenced = plain.estimate(scan).position, georeferenced.estimate(scan).position

    degrees = Transformer.from_crs("EPSG:3857", "EPSG:4326").transform(
        georeferenced.x, georeferenced.y
    )
    assert (georeferenced.latitude, georeferenced.longitude) == pytest.approx(degrees, abs=1e-7)
    scale_factor = math.cos(math.radians(georeferenced.latitude))
    assert georeferenced.accuracy / plain.accuracy == pytest.approx(scale_factor, rel=0.01)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"arch": "resnet"}, "choose from hst-lite"),
        ({"device": "tpu"}, "choose auto, cpu, cuda or mps"),
        ({"seed": -1}, "must be from 0"),
        ({"crs": "EPSG:4326"}, "not a planar system"),
        ({"crs": "EPSG:0"}, "unknown"),
    ],
)
def test_invalid_option_raises(corridor, tmp_path, option, message):
    with pytest.raises(HstError, match=message):
        hstsdk.train(corridor, tmp_path / "model", **option)
    assert not (tmp_path / "model").exists()
