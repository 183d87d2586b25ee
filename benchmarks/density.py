"""Measures error against survey density, for docs/surveying.md.

Run `python -m benchmarks.density`.
It needs the public sites under $HSTSDK_DATA, and takes about 15 minutes on 2 cores.
"""

from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from matplotlib.figure import Figure

from benchmarks import perturbations
from benchmarks.datasets import load_site
from benchmarks.exported_models import CacheDirectory, ModelCache, open_model_cache
from benchmarks.tables import record_table
from hstsdk import Survey
from hstsdk.survey.profile import compute_floor_coverage

SITES = ("CETC331", "HCXY", "DSI1", "mall")
SPACINGS = (0, 2, 4, 8, 16)
SCANS_PER_POINT = (1, 3, 10)


def measure_mean_error(cache: ModelCache, site: str, variant: str, survey: Survey | None) -> float:
    model = cache.get_model(f"{site}-{variant}", survey) if survey else cache.get_site_model(site)
    return model.evaluate_survey(load_site(site)[1]).mean_error


def measure_spacing(cache: ModelCache, picture: Path | None) -> None:
    axes, rows = Figure((5.6, 3.4), layout="constrained").add_subplot(), []
    for site in SITES:
        full_survey, spacings, errors = load_site(site)[0], [], []
        rows.append([site])
        for spacing in SPACINGS:
            survey = (
                perturbations.subsample_points(full_survey, spacing, seed=0) if spacing else None
            )
            floors = compute_floor_coverage(survey or full_survey)
            spacings.append(fmean(floor.spacing for floor in floors if floor.spacing))
            errors.append(measure_mean_error(cache, site, f"{spacing}m", survey))
            rows[-1].append(f"{errors[-1]:.2f} ({sum(floor.points for floor in floors):,})")
        axes.plot(spacings, errors, "o-", label=site)
    record_table(
        "density-spacing",
        ["Site", "Every point", *(f"{spacing} m" for spacing in SPACINGS[1:])],
        rows,
    )
    if picture:
        axes.set(xlabel="Distance to the nearest point, m", ylabel="Mean error, m")
        axes.set(xlim=(0, None), ylim=(0, None))
        axes.grid(color="0.9")
        axes.legend(frameon=False, ncols=2, loc="lower right")
        axes.figure.savefig(picture, dpi=110)  # type: ignore[union-attr]


def measure_scan_counts(cache: ModelCache) -> None:
    rows = []
    for site in ("HCXY", "LIB1", "UJIB1", "ujiindoorloc"):
        full_survey = load_site(site)[0]
        subsets = {
            count: perturbations.limit_scans_per_point(full_survey, count)
            for count in SCANS_PER_POINT
        }
        errors = [
            measure_mean_error(cache, site, f"{count}-scans", subsets[count]) for count in subsets
        ]
        full_error = measure_mean_error(cache, site, "", None)
        baseline = f"{full_error:.2f} ({len(full_survey) / len(subsets[1]):.0f})"
        rows.append([site, *(f"{error:.2f}" for error in errors), baseline])
    record_table("density-scans", ["Site", *map(str, SCANS_PER_POINT), "All (count)"], rows)


def measure_device_counts(cache: ModelCache) -> None:
    """Both surveys have two scans per point."""
    full_survey = load_site("demo")[0]
    one_device = perturbations.select_devices(full_survey, {full_survey.devices[0]})
    surveys = {
        "One phone, twice": one_device,
        "Two phones": perturbations.limit_scans_per_point(full_survey, 2),
    }
    errors = [
        measure_mean_error(cache, "demo", f"phones-{index}", survey)
        for index, survey in enumerate(surveys.values())
    ]
    record_table(
        "density-devices",
        ["Simulated campus", *surveys],
        [["Mean error", *(f"{e:.2f}" for e in errors)]],
    )


def main(
    cache_directory: CacheDirectory = None,
    picture: Annotated[Path | None, typer.Option(help="The output .png for the plot.")] = None,
) -> None:
    with open_model_cache(cache_directory) as cache:
        measure_spacing(cache, picture)
        measure_scan_counts(cache)
        measure_device_counts(cache)


if __name__ == "__main__":
    typer.run(main)
