import gzip
from functools import cache

import pytest

import hstsdk
from benchmarks.datasets import load_site
from benchmarks.knn import tune_knn
from tests.support import list_fingerprints


def test_ujiindoorloc_is_read_completely(real_data):
    survey = hstsdk.read_survey("ujiindoorloc")
    assert (len(survey), survey.empty_scans) == (19_861, 76)
    assert (len(survey.transmitters), len(survey.floors)) == (465, 13)


@pytest.mark.parametrize(
    ("site", "expected_config", "expected_error"),
    [("TUT1", "5, 1, -96", 6.34), ("HCXY", "45, 4, -96", 2.05), ("UJIB1", "21, e, -105", 1.50)],
)
def test_tuned_knn_reproduces_its_recorded_results(
    real_data, site, expected_config, expected_error
):
    config, summary = tune_knn(*load_site(site))
    assert (str(config), round(summary.mean_error, 2)) == (expected_config, expected_error)


@pytest.fixture(scope="module")
def evaluate_site(real_data, tmp_path_factory):
    """Return a cached function from a site to the metrics of its float model and each export."""

    @cache
    def train_and_evaluate(site):
        directory = tmp_path_factory.mktemp(site)
        survey, test = load_site(site)
        hstsdk.train(survey, directory / "model")
        return {"float": hstsdk.evaluate(directory / "model", test)} | {
            target: hstsdk.evaluate(
                hstsdk.export(directory / "model", target, directory).path, test
            )
            for target in ("android", "ios", "onnx")
        }

    return train_and_evaluate


def test_int8_pte_beats_tuned_knn_on_ujiindoorloc(evaluate_site):
    metrics = evaluate_site("ujiindoorloc")["android"]
    assert metrics.scans == 1_111
    assert metrics.mean_error <= 6.40  # The tuned kNN has 6.67.
    assert metrics.floor_hit >= 0.95
    assert 0.6 <= metrics.radius_coverage <= 0.76
    assert metrics.refused <= 0.02 * metrics.scans
    assert metrics.in_training == 0


def test_int8_pte_reproduces_its_recorded_accuracy_on_ujib1(evaluate_site):
    metrics = evaluate_site("UJIB1")["android"]
    assert metrics.mean_error <= 1.92  # docs/results.md has 1.84.
    assert metrics.floor_hit == 1
    assert 0.6 <= metrics.radius_coverage <= 0.8


@pytest.mark.parametrize("site", ["ujiindoorloc", "UJIB1"])
@pytest.mark.parametrize("target", ["android", "ios", "onnx"])
def test_export_error_is_within_10_cm_of_the_float_model(evaluate_site, site, target):
    metrics = evaluate_site(site)
    assert metrics[target].mean_error == pytest.approx(metrics["float"].mean_error, abs=0.1)


def test_detected_sentinel_is_equivalent_to_100(real_data, tmp_path):
    path = real_data / "sod/Training_HCXY_AP_Avg.csv.gz"
    (tmp_path / "100.csv").write_bytes(gzip.decompress(path.read_bytes()).replace(b"-105", b"100"))
    assert list_fingerprints(hstsdk.read_survey(path)) == list_fingerprints(
        hstsdk.read_survey(tmp_path)
    )
