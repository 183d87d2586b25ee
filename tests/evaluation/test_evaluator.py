import json

import pytest

import hstsdk
from benchmarks import perturbations
from hstsdk import SurveyError
from hstsdk.artifacts.manifest import BloomFilter
from hstsdk.survey.bloom_filter import estimate_training_overlap
from hstsdk.survey.writing import write_survey
from tests.support import run_cli


@pytest.fixture
def evaluate_constant_model(train_fast_model, tmp_path):
    """Return a function that evaluates CSV text. Every estimate is building A, floor 1, (0, 0)."""
    (tmp_path / "survey.csv").write_text("x,y,floor,building,ap1,ap2\n0,0,1,A,-50,-60\n")
    train_fast_model(tmp_path / "model", tmp_path / "survey.csv")

    def evaluate_text(text):
        (tmp_path / "test.csv").write_text(text)
        return hstsdk.evaluate(tmp_path / "model", tmp_path / "test.csv")

    return evaluate_text


@pytest.mark.slow
def test_metrics_follow_the_evaal_definition(evaluate_constant_model):
    unknown_ids, missing, strong = "".join(f",new{n}" for n in range(12)), "," * 12, ",-50" * 12
    metrics = evaluate_constant_model(
        f"x,y,floor,building,ap1,ap2{unknown_ids}\n"
        f"0,0,1.0,a,-50,-60{missing}\n"  # 0
        f"3,4,1,A,-50,{strong}\n"  # 5, and rejected: most transmitters are unknown
        f"0,6,3,A,-50,-60{missing}\n"  # 6 + 2 * 4
        f"7,0,1,B,-50,-60{missing}\n"  # 7 + 50
        f"0,0,1,A,,{strong}\n"
        f"0,0,1,A,,{missing}\n"
    )
    assert (metrics.scans, metrics.unscored, metrics.refused) == (4, 2, 1)
    assert metrics.mean_error == pytest.approx((0 + 5 + 14 + 57) / 4)
    assert metrics.median_error == pytest.approx(9.5)
    assert metrics.p95_error == pytest.approx(14 + 0.85 * (57 - 14))
    assert (metrics.min_error, metrics.max_error) == (0, 57)
    assert metrics.std_error**2 == pytest.approx((19**2 + 14**2 + 5**2 + 38**2) / 4)
    assert (metrics.building_hit, metrics.floor_hit, metrics.radius_coverage) == (0.75, 0.5, 0.25)
    assert [(f.building, f.floor, f.scans, f.mean_error, f.refused) for f in metrics.floors] == [
        ("a", "1.0", 2, 2.5, 1),
        ("a", "3", 1, 14, 0),
        ("B", "1", 1, 57, 0),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,floor,building,ap9\n0,0,1,A,-50\n", "no scan detects a transmitter"),
        ("x,y,floor,0a0000000000\n0,0,1,-50\n", "a building column"),
        ("x,y,building,0a0000000000\n0,0,A,-50\n", "a floor column"),
    ],
)
def test_survey_incompatible_with_the_model_raises(extract_golden, tmp_path, text, message):
    (tmp_path / "test.csv").write_text(text)
    with pytest.raises(SurveyError, match=message):
        hstsdk.evaluate(extract_golden("hst-lite-3") / "model.onnx", tmp_path / "test.csv")


def test_training_overlap_is_estimated(models):
    survey, test = hstsdk.read_survey("demo"), hstsdk.read_survey("demo", "test")
    subset = perturbations.limit_scans_per_point(
        perturbations.select_buildings(survey, {"Arts"}), 1
    )
    assert hstsdk.evaluate(models["pte"], test).in_training == 0
    assert hstsdk.evaluate(models["pte"], subset).in_training == len(subset) == 96
    assert hstsdk.evaluate(models["pte"], [test, subset]).in_training == pytest.approx(96, abs=15)


def test_training_overlap_warning_goes_to_stderr(models, tmp_path):
    path = write_survey(hstsdk.read_survey("demo"), tmp_path / "survey.csv.gz")
    run = run_cli("evaluate", models["onnx"], path, "--json")
    assert json.loads(run.stdout)["in_training"] == 2_520
    assert "warning: All 2,520 test scans are in the training set" in run.stderr


def test_stored_bloom_filter_still_matches_its_scans(tmp_path):
    (tmp_path / "survey.csv").write_text("x,y,floor,ap1,ap2\n1.5,2,1,-50,-60\n4,2,1,-55,\n")
    bloom_filter = BloomFilter(16, bytes.fromhex("8a14880048ae51d4"))
    assert estimate_training_overlap(hstsdk.read_survey(tmp_path / "survey.csv"), bloom_filter) == 2
