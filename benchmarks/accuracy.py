"""Compares hst-lite with a tuned kNN, for docs/results.md.

`python -m benchmarks.accuracy` needs the ten sites under $HSTSDK_DATA, and 20 minutes on 2 cores.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from statistics import fmean, geometric_mean

import numpy as np
import pandas as pd
import typer

from benchmarks import perturbations
from benchmarks.datasets import TEN_SITES, load_library_month, load_site
from benchmarks.exported_models import CacheDirectory, ModelCache, open_model_cache
from benchmarks.knn import tune_knn
from benchmarks.tables import format_mean_and_range, record_table
from hstsdk import Localizer, Survey
from hstsdk.inspection.drift import inspect_drift

UJI, UJI_SEED_COUNT = "ujiindoorloc", 5
PERTURBATION_SEEDS = range(3)
PERTURBATIONS: dict[str, list[Callable[[Survey], Survey]]] = {
    "10 dB higher": [lambda test: perturbations.add_rssi_offset(test, 10)],
    "10 dB lower": [lambda test: perturbations.add_rssi_offset(test, -10)],
    "30% missing": [
        partial(perturbations.drop_transmitters, fraction=0.3, seed=seed)
        for seed in PERTURBATION_SEEDS
    ],
    "5% moved": [
        partial(perturbations.move_transmitters, fraction=0.05, seed=seed)
        for seed in PERTURBATION_SEEDS
    ],
}
CONFIDENCE_BIN_EDGES = (0, 0.6, 0.8, 0.95, 0.99, 1)


def measure_site_errors(models: ModelCache) -> None:
    rows, ratios = [], []
    for site in TEN_SITES:
        survey, test = load_site(site)
        seeds = range(UJI_SEED_COUNT if site == UJI else 1)
        seed_models = [models.get_site_model(site, seed) for seed in seeds]
        results = [model.evaluate_survey(test) for model in seed_models]
        config, baseline = tune_knn(survey, test)
        ratios.append(fmean(metrics.mean_error for metrics in results) / baseline.mean_error)
        rows.append(
            [
                site,
                format_mean_and_range([metrics.mean_error for metrics in results]),
                f"{baseline.mean_error:.2f}",
                f"{ratios[-1]:.3f}",
                format_mean_and_range([100 * metrics.floor_hit for metrics in results], digits=2),
                f"{100 * baseline.floor_hit:.2f}",
                str(config),
                f"{seed_models[0].path.stat().st_size / 1000:.0f}",
            ]
        )
    header = [
        "Site",
        "Mean error",
        "kNN",
        "Ratio",
        "Floor hit, %",
        "kNN floor hit, %",
        "kNN's k, power, low",
    ]
    record_table("accuracy-sites", [*header, ".pte, kB"], rows)
    summary = ["All ten", f"{geometric_mean(ratios):.3f}"]
    record_table("accuracy-summary", ["Sites", "Geometric mean of the ratios"], [summary])


def measure_radius_calibration(models: ModelCache) -> None:
    rows = []
    for site in TEN_SITES:
        model, test = models.get_site_model(site), load_site(site)[1]
        predictions = model.predict_survey(test)
        with_unknown = model.predict_survey(perturbations.add_unknown_transmitters(test, 10))
        quartiles = np.array_split(predictions.sort_values("radius").distance.to_numpy(), 4)
        rows.append(
            [
                site,
                f"{predictions.is_within_radius.mean():.1%}",
                ", ".join(f"{distances.mean():.1f}" for distances in quartiles),
                f"{predictions.is_rejected.mean():.1%}",
                f"{with_unknown.is_rejected.mean():.1%}",
            ]
        )
    header = ["Site", "Within the radius", "Mean distance by radius quartile", "Rejected"]
    record_table("accuracy-radius", [*header, "With ten strong unknown ids"], rows)


def measure_floor_calibration(models: ModelCache) -> None:
    sites = [site for site in TEN_SITES if len(load_site(site)[0].floors) > 1]
    predictions = pd.concat(
        models.get_site_model(site).predict_survey(load_site(site)[1]) for site in sites
    )
    labels = [f"{low} to {high}" for low, high in pairwise(CONFIDENCE_BIN_EDGES)]
    bins = pd.cut(predictions.floor_confidence, CONFIDENCE_BIN_EDGES, labels=labels)
    rows = []
    for label, group in predictions.groupby(bins, observed=False):
        means = f"{group.floor_confidence.mean():.1%}", f"{group.is_floor_hit.mean():.1%}"
        rows.append([str(label), f"{len(group):,}", *means])
    record_table(
        "accuracy-floor-confidence", ["floor_confidence", "Scans", "Its mean", "Right floor"], rows
    )


def measure_outside_detection(models: ModelCache) -> None:
    survey, test = load_site(UJI)
    buildings = {floor.building for floor in survey.floors}
    rejection_rates = {}
    for excluded in sorted(buildings):
        included = buildings - {excluded}
        training_survey = perturbations.select_buildings(survey, included)
        model = models.get_model(f"without-{excluded}", training_survey)
        subsets = [perturbations.select_buildings(test, names) for names in ({excluded}, included)]
        subsets += [perturbations.add_unknown_transmitters(subset, 10) for subset in subsets]
        # A scan without a known transmitter has no prediction, and counts as rejected.
        rejection_rates[excluded] = [
            1 - (~model.predict_survey(subset).is_rejected).sum() / len(subset)
            for subset in subsets
        ]
    rejection_rates["Mean"] = list(np.mean(list(rejection_rates.values()), axis=0))
    record_table(
        "accuracy-outside",
        [
            "Building left out",
            "Its scans rejected",
            "The others'",
            "Its, with ten unknown ids",
            "The others'",
        ],
        ([name, *(f"{rate:.1%}" for rate in rates)] for name, rates in rejection_rates.items()),
    )


def measure_robustness(models: ModelCache) -> None:
    cases = [
        (site, name, load_site(site)[0], [perturb(load_site(site)[1]) for perturb in variants])
        for site in (UJI, "mall")
        for name, variants in PERTURBATIONS.items()
    ]
    cases.append(
        ("library", "14 months on", load_library_month(1, "trn"), [load_library_month(15, "tst")])
    )
    rows = []
    for site, name, survey, tests in cases:
        results = [models.get_model(site, survey).evaluate_survey(test) for test in tests]
        baseline_error = fmean(tune_knn(survey, test)[1].mean_error for test in tests)
        error = fmean(metrics.mean_error for metrics in results)
        rejection_rate = fmean(metrics.refused / metrics.scans for metrics in results)
        rows.append([site, name, f"{error:.2f}", f"{baseline_error:.2f}", f"{rejection_rate:.1%}"])
    record_table(
        "accuracy-perturbations", ["Site", "Change", "Mean error", "kNN", "Rejected"], rows
    )


def measure_drift_detection(models: ModelCache) -> None:
    library = models.get_model("library", load_library_month(1, "trn"))
    cases = [
        (f"library, month {month}", library, load_library_month(month, "tst")) for month in (1, 15)
    ]
    cases += [(site, models.get_site_model(site), load_site(site)[1]) for site in TEN_SITES]
    perturbed = perturbations.drop_transmitters(load_site(UJI)[1], 0.3, seed=0)
    cases.append((f"{UJI}, 30% missing (simulated)", models.get_site_model(UJI), perturbed))
    rows = []
    for name, model, scans in cases:
        drift = inspect_drift(Localizer.load(model.path), scans)
        counts = drift.checked, len(drift.vanished), len(drift.new)
        rows.append([name, *(f"{n:,}" for n in counts), "yes" if drift.survey_again else "no"])
    record_table(
        "accuracy-drift", ["Test scans", "Checked", "Vanished", "New", "Survey again"], rows
    )


def measure_beacon_only_error(models: ModelCache) -> None:
    survey, test = load_site("demo")
    rows = []
    for name, model in (
        ("Wi-Fi and beacons", models.get_site_model("demo")),
        ("Beacons alone", models.get_model("demo-beacons", perturbations.select_beacons(survey))),
    ):
        metrics = model.evaluate_survey(perturbations.select_beacons(test))
        rates = metrics.floor_hit, metrics.radius_coverage, metrics.refused / metrics.scans
        rows.append([name, f"{metrics.mean_error:.2f}", *(f"{rate:.1%}" for rate in rates)])
    header = ["Trained on (simulated)", "Mean error from beacons", "Floor hit", "Within the radius"]
    record_table("accuracy-beacons", [*header, "Rejected"], rows)


def main(cache_directory: CacheDirectory = None) -> None:
    with open_model_cache(cache_directory) as models:
        measure_site_errors(models)
        measure_radius_calibration(models)
        measure_floor_calibration(models)
        measure_outside_detection(models)
        measure_robustness(models)
        measure_drift_detection(models)
        measure_beacon_only_error(models)


if __name__ == "__main__":
    typer.run(main)
