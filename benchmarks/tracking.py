"""Compares the tracker with single scans, for docs/results.md.

`python -m benchmarks.tracking` needs the mall, HCXY and UJIB1 under $HSTSDK_DATA, and about
4 minutes on 2 cores.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pandas as pd
import typer
from numpy.typing import NDArray

from benchmarks import perturbations
from benchmarks.datasets import load_site
from benchmarks.exported_models import CacheDirectory, ExportedModel, ModelCache, open_model_cache
from benchmarks.tables import record_table
from hstsdk import Survey, read_survey
from hstsdk.evaluation.predictions import compute_metrics
from hstsdk.survey.dataset import ScanMetadata
from hstsdk.survey.trajectories import group_trajectories

type ScanIndices = NDArray[np.int64]
SCANS_BEFORE_JUMP, SCANS_AFTER_JUMP = 5, 3


def build_trajectory_survey(
    survey: Survey, trajectories: Sequence[ScanIndices], time_delta_s: float | None = None
) -> Survey:
    """Return `trajectories` as a survey. Without `time_delta_s`, the scans keep their times."""
    seconds = survey.seconds
    scan_metadata = tuple(
        ScanMetadata(
            "", str(trajectory_id), seconds[index] if time_delta_s is None else time_delta_s * step
        )
        for trajectory_id, trajectory in enumerate(trajectories)
        for step, index in enumerate(trajectory)
    )
    subset = survey.select_scans(np.concatenate(trajectories))
    return replace(subset, scan_metadata=scan_metadata)


def downsample_trajectories(survey: Survey, interval_s: float) -> Survey:
    """Keep one scan per `interval_s`. Every scan starts a trajectory, because most are short."""
    seconds, downsampled = survey.seconds, []
    for trajectory in group_trajectories(survey):
        for start in range(len(trajectory)):
            indices = [trajectory[start]]
            for index in trajectory[start:]:
                if seconds[index] - seconds[indices[-1]] >= interval_s:
                    indices.append(index)
            downsampled += [np.array(indices)] if len(indices) > 1 else []
    return build_trajectory_survey(survey, downsampled)


def predict_single_and_tracked(model: ExportedModel, test: Survey) -> list[pd.DataFrame]:
    return [model.predict_survey(test, track) for track in (False, True)]


def compute_step_differences(survey: Survey, columns: pd.DataFrame) -> pd.DataFrame:
    """Return the change in `columns`, rows of predictions, at each step along a trajectory."""
    scored = (indices[np.isin(indices, columns.index)] for indices in group_trajectories(survey))
    previous, current = np.array([pair for indices in scored for pair in pairwise(indices)]).T
    return columns.loc[current] - columns.loc[previous].to_numpy()


def count_false_floor_changes(survey: Survey, predictions: pd.DataFrame) -> int:
    """Return the number of estimated floor changes minus the number of true ones."""
    changes = compute_step_differences(survey, predictions[["floor", "true_floor"]]).astype(bool)
    return int(changes.floor.sum() - changes.true_floor.sum())


def compute_mean_displacement(survey: Survey, predictions: pd.DataFrame) -> float:
    """Return the mean distance between consecutive estimates, in survey units."""
    steps = compute_step_differences(survey, predictions[["x", "y"]])
    return float(np.hypot(steps.x, steps.y).mean())


def measure_walking(models: ModelCache) -> None:
    mall, simulated = load_site("mall")[1], read_survey("demo-walks")
    rows = []
    for name, site, test in (
        ("mall", "mall", mall),
        ("mall, a scan in 30 s", "mall", downsample_trajectories(mall, 30)),
        ("Simulated campus", "demo", simulated),
        ("Simulated campus, beacons alone", "demo", perturbations.select_beacons(simulated)),
    ):
        results = predict_single_and_tracked(models.get_site_model(site), test)
        single, tracked = map(compute_metrics, results)
        displacements = [compute_mean_displacement(test, result) for result in results]
        rows.append(
            [
                name,
                f"{single.mean_error:.2f}, {tracked.mean_error:.2f}",
                f"{tracked.mean_error / single.mean_error:.3f}",
                ", ".join(str(count_false_floor_changes(test, result)) for result in results),
                f"{single.radius_coverage:.1%}, {tracked.radius_coverage:.1%}",
                f"{displacements[1] / displacements[0]:.2f}",
            ]
        )
    header = ["Trajectories", "Mean error", "Ratio", "False floor changes", "Within the radius"]
    record_table("tracking-trajectories", [*header, "Ratio of movement"], rows)


def measure_standing(models: ModelCache) -> None:
    rows = []
    for site in ("HCXY", "UJIB1"):
        survey = load_site(site)[1]
        point_starts = np.flatnonzero(np.diff(survey.xy, axis=0).any(axis=1)) + 1
        trajectories = np.split(np.arange(len(survey)), point_starts)
        for time_delta_s in (1, 4, 30):
            test = build_trajectory_survey(survey, trajectories, time_delta_s)
            results = predict_single_and_tracked(models.get_site_model(site), test)
            single, tracked = (compute_mean_displacement(test, result) for result in results)
            rows.append(
                [
                    f"{site}, {time_delta_s} s apart",
                    f"{single:.2f}, {tracked:.2f}",
                    f"{tracked / single:.2f}",
                    ", ".join(f"{result.error.mean():.2f}" for result in results),
                    ", ".join(f"{result.is_within_radius.mean():.1%}" for result in results),
                ]
            )
    record_table(
        "tracking-stationary",
        ["Standing", "Metres per scan", "Ratio", "Mean error", "Within the radius"],
        rows,
    )


def measure_jump_recovery(models: ModelCache) -> None:
    mall, model = load_site("mall")[1], models.get_site_model("mall")
    trajectories = [t for t in group_trajectories(mall) if len(t) >= SCANS_BEFORE_JUMP]
    floor_jumps, distance_jumps = [], []
    for first, second in product(trajectories, repeat=2):
        spliced = np.r_[first[-SCANS_BEFORE_JUMP:], second[:SCANS_AFTER_JUMP]]
        if np.ptp(mall.floor_index[spliced]) > 0:
            floor_jumps.append(spliced)
        elif np.linalg.norm(mall.xy[second[0]] - mall.xy[first[-1]]) > 50:
            distance_jumps.append(spliced)
    rows, length = [], SCANS_BEFORE_JUMP + SCANS_AFTER_JUMP
    for name, jumps in (
        ("To another floor", floor_jumps),
        ("Over 50 m on one floor", distance_jumps),
    ):
        test = build_trajectory_survey(mall, jumps, time_delta_s=2)
        single, tracked = predict_single_and_tracked(model, test)
        jump_index, step = np.divmod(single.index.to_numpy(), length)
        # A rejected scan returns no position and does not update the tracker.
        with_rejection = jump_index[single.is_rejected & (step >= SCANS_BEFORE_JUMP)]
        mask = (step == length - 1) & ~np.isin(jump_index, with_rejection)
        single, tracked = single[mask], tracked[mask]
        rows.append(
            [
                name,
                f"{len(single)} of {len(jumps)}",
                f"{single.is_floor_hit.mean():.1%}, {tracked.is_floor_hit.mean():.1%}",
                f"{single.error.mean():.2f}, {tracked.error.mean():.2f}",
                f"{(tracked.error <= single.error + single.radius).mean():.1%}",
            ]
        )
    header = ["Third scan after a jump", "Jumps with no rejection", "Floor hit", "Mean error"]
    record_table("tracking-jumps", [*header, "Within a radius of the single scan's error"], rows)


def main(cache_directory: CacheDirectory = None) -> None:
    with open_model_cache(cache_directory) as models:
        measure_walking(models)
        measure_standing(models)
        measure_jump_recovery(models)


if __name__ == "__main__":
    typer.run(main)
