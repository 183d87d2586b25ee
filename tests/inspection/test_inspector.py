import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.torch import load, save

import hstsdk
from benchmarks import perturbations
from benchmarks.datasets import load_library_month
from hstsdk.artifacts.detection import read_manifest
from hstsdk.artifacts.manifest import ValidationSummary
from hstsdk.artifacts.model_directory import read_model_directory, write_model_directory
from hstsdk.inspection.model_summary import inspect_model
from tests.support import BEACON, run_cli, write_beacon_hall_csv, write_corridor_csv


def get_findings(survey):
    return {finding.kind: finding for finding in hstsdk.inspect(survey).findings}


def append_column(path, name, compute_rssi):
    header, *rows = path.read_text().splitlines()
    rows = [f"{row},{compute_rssi(float(row.split(',')[0]))}" for row in rows]
    path.write_text("\n".join([f"{header},{name}", *rows]))
    return path


def test_valid_survey_has_coverage_and_no_findings():
    result = json.loads(run_cli("inspect", "demo", "--json").stdout)
    counts = [result[key] for key in ("scans", "transmitters", "buildings", "floors", "phones")]
    assert counts == [2_520, 88, 3, 8, 3]
    assert (result["spacing"], result["findings"]) == (4, [])
    assert result["coverage"][0] == {
        "building": "Arts",
        "floor": "0",
        "scans": 288,
        "points": 48,
        "spacing": 4,
        "width": 28,
        "depth": 20,
    }


def test_each_finding_has_a_count_and_advice(corridor):
    lines = corridor.read_text().splitlines()
    floor_2_row = lines[1].replace(",0,Main", ",2,Main")
    corridor.write_text("\n".join([*lines, *lines[1:4], floor_2_row, "0,0,0,Main" + "," * 12]))
    assert hstsdk.inspect(corridor).scans == 72 + 5
    assert {kind: finding.count for kind, finding in get_findings(corridor).items()} == {
        "duplicates": 3,
        "empty_scans": 1,
        "thin_floors": 1,
        "named_transmitters": 12,
        "no_beacons": 0,
    }
    run = run_cli("inspect", corridor.name, "--columns", "floor=Floor", cwd=corridor.parent)
    assert all(finding.advice in run.stdout for finding in get_findings(corridor).values())
    assert "Main / 2 (1 point)" in run.stdout
    assert run.stderr.endswith("Next: hstsdk train corridor.csv --columns=floor=Floor\n")


@pytest.mark.parametrize(
    ("name", "compute_rssi", "is_mobile"),
    [
        ("hotspot", lambda x: -48, True),
        ("moved", lambda x: -45 if x < 10 or x > 100 else "", True),
        (BEACON, lambda x: -88 if x < 10 or x > 110 else "", True),
        ("next-door", lambda x: -88, False),
        (BEACON, lambda x: -70 - x / 2 if x < 50 else "", False),
    ],
)
def test_mobile_transmitters_are_detected(tmp_path, name, compute_rssi, is_mobile):
    path = append_column(write_corridor_csv(tmp_path / "survey.csv", points=45), name, compute_rssi)
    finding = get_findings(path).get("distant_transmitters")
    assert [item.split()[0] for item in (finding.items if finding else ())] == [name] * is_mobile


def test_beacon_only_survey_has_no_findings(tmp_path):
    assert get_findings(write_beacon_hall_csv(tmp_path / "hall.csv", seed=0)) == {}


def test_model_reports_the_coverage_of_its_survey(model):
    result, survey = hstsdk.inspect(model), hstsdk.inspect("demo")
    assert (result.scans, result.beacons, result.coverage) == (2_520, 40, survey.coverage)
    assert result.held_out == hstsdk.Localizer.load(model).manifest.held_out


def test_validation_error_is_printed(extract_golden):
    model = extract_golden("hst-lite-3") / "model.pte"
    text = run_cli("inspect", model).stdout
    assert f"mean error {hstsdk.inspect(model).held_out.mean_error:.2f} m" in text
    assert "simulated" in text


@pytest.mark.parametrize(
    ("beacon_count", "beacon_scan_count", "expected"),
    [
        (0, None, ["An iPhone will have no live input"]),
        (3, None, []),
        (1, None, ["only 1 iBeacon of this model's 3 transmitters", "accuracy is unknown"]),
        (2, 10, ["only 2 iBeacons", "From beacons alone, on 10 scans"]),
        (2, 7, ["only 2 iBeacons", "mean error 4.00 m", "Another 3 held-out scans"]),
    ],
)
def test_iphone_advice_depends_on_beacons(
    extract_golden, beacon_count, beacon_scan_count, expected
):
    manifest = replace(
        read_manifest(extract_golden("hst-lite-3") / "model.pte"),
        transmitters=tuple(f"{BEACON if n < beacon_count else 'ap'}{n}" for n in range(3)),
        held_out=ValidationSummary(10, 1, 1, 2, 2, 3),
        held_out_beacons=beacon_scan_count and ValidationSummary(beacon_scan_count, 1, 1, 4, 4, 6),
    )
    for sentence, fragment in zip(inspect_model(manifest).iphone_advice, expected, strict=True):
        assert fragment in sentence


def test_drift_lists_missing_and_new_transmitters(models, demo_scans, tmp_path):
    missing_ids = {f"0a:00:00:00:{floor:02x}:{n:02x}" for floor in range(8) for n in range(3)}
    scans = [
        {name: rssi for name, rssi in s.items() if name not in missing_ids} for s in demo_scans
    ]
    path = tmp_path / "scans.jsonl"
    path.write_text("\n".join(json.dumps(scan | {"0b:00:00:00:00:01": -60}) for scan in scans))
    result = json.loads(run_cli("inspect", path, "--against", models["onnx"], "--json").stdout)
    assert (set(result["vanished"]), result["new"]) == (missing_ids, ["0b:00:00:00:00:01"])
    assert (result["scans"], result["survey_again"]) == (480, True)
    assert "Survey again: " in run_cli("inspect", path, "--against", models["onnx"]).stdout


@pytest.mark.parametrize(
    "transform",
    [
        lambda scans: scans,
        lambda scans: perturbations.select_buildings(scans, {"Arts"}),
        lambda scans: perturbations.add_unknown_transmitters(scans, 5),
        perturbations.select_beacons,
    ],
    ids=["all scans", "one building", "unknown transmitters", "beacons only"],
)
def test_unchanged_venue_has_no_drift(models, transform):
    drift = hstsdk.inspect(transform(hstsdk.read_survey("demo", "test")), against=models["onnx"])
    assert (drift.survey_again, drift.vanished) == (False, ())


def test_scans_without_known_transmitters_indicate_drift(extract_golden, corridor):
    drift = hstsdk.inspect(corridor, against=extract_golden("hst-lite-3") / "model.onnx")
    assert (drift.survey_again, drift.refused, drift.checked) == (True, 72, 0)


def test_drift_ignores_the_positions_of_scans(models):
    scans = perturbations.drop_transmitters(hstsdk.read_survey("demo", "test"), 0.3, seed=0)
    unlabelled = replace(scans, xy=np.full_like(scans.xy, np.nan))
    expected = hstsdk.inspect(scans, against=models["onnx"])
    assert expected.vanished
    assert hstsdk.inspect(unlabelled, against=models["onnx"]) == expected


def test_drift_is_undetermined_with_too_few_scans(extract_golden, tmp_path):
    model = extract_golden("hst-lite-3") / "model.onnx"
    scan = json.loads(model.with_name("scans.json").read_text())[0]["scan"]
    (tmp_path / "scans.jsonl").write_text(json.dumps(scan))
    assert hstsdk.inspect(tmp_path / "scans.jsonl", against=model).survey_again is None


@pytest.mark.slow
def test_model_without_a_profile_can_be_inspected(train_fast_model, corridor, tmp_path):
    train_fast_model(tmp_path / "model")
    manifest, weights = read_model_directory(tmp_path / "model")
    write_model_directory(
        tmp_path / "model", replace(manifest, profile=None), lambda _: save(load(weights))
    )
    assert "Main / 1" in run_cli("inspect", tmp_path / "model").stdout
    assert hstsdk.evaluate(tmp_path / "model", corridor).in_training is None
    assert "Retrain it" in hstsdk.inspect(corridor, against=tmp_path / "model").verdict


def test_library_has_drifted_after_fourteen_months(real_data, tmp_path):
    hstsdk.train(load_library_month(1, "trn"), tmp_path / "model")
    for month, expected in ((1, False), (15, True)):
        scans = load_library_month(month, "tst")
        unlabelled = replace(scans, xy=np.full_like(scans.xy, np.nan))
        assert hstsdk.inspect(unlabelled, against=tmp_path / "model").survey_again is expected


def test_mall_has_beacons_that_share_an_id(real_data):
    items = get_findings(real_data / "mall/train.csv.gz")["distant_transmitters"].items
    assert items[0].startswith("ibeacon:")
    assert len(items) < 30
