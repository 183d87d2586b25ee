"""Compares with the paper's Table V, and tests the effect of linking.

Run `python -m benchmarks.paper`. It takes about an hour on 2 cores, and logs each run to stderr.
"""

import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated

import typer
from scipy.stats import ttest_rel

import hstsdk
from benchmarks.datasets import load_site
from benchmarks.tables import record_table
from hstsdk.architectures import ARCHITECTURES
from hstsdk.architectures.hst_lite import create_hst_lite
from hstsdk.architectures.hst_lite.training_config import HstLiteTrainingConfig
from hstsdk.architectures.paper.config import PaperModelConfig
from hstsdk.architectures.paper.dnn import create_linked_dnn
from hstsdk.evaluation.evaluator import Evaluation

COLUMNS = ("Building hit, %", "Floor hit, %", "Mean", "Std.", "Min.", "Median", "Max.", "Minutes")
# Tables V and VII, on UJIIndoorLoc. The paper trained on a GPU.
PUBLISHED = {
    "simo-dnn": (100, 93.34, 8.45, 8.61, 0.31, 6.14, 130.55, 2.176),
    "cnnloc": (100, 92.89, 9.10, 8.06, 0.36, 6.74, 65.18, 3.199),
    "linked-dnn": (100, 93.34, 8.19, 7.55, 0.18, 5.94, 79.32, 2.598),
    "linked-cnn": (100, 92.80, 8.71, 7.74, 0.19, 6.45, 60.69, 3.381),
}
UNLINKED, UNAUGMENTED = "hst-lite, link cut", "linked-dnn, no augmentation"
PAIRS = {"linked-dnn": "simo-dnn", "linked-cnn": "cnnloc", "hst-lite": UNLINKED}
TARGETS = {"android": ".pte", "ios": ".mlpackage", "onnx": ".onnx"}


@dataclass(frozen=True)
class Run:
    model: Path
    metrics: Evaluation
    minutes: float

    @property
    def values(self) -> tuple[float, ...]:
        m = self.metrics
        errors = m.mean_error, m.std_error, m.min_error, m.median_error, m.max_error
        return 100 * m.building_hit, 100 * m.floor_hit, *errors, self.minutes


VARIANTS = {
    UNLINKED: create_hst_lite(training=HstLiteTrainingConfig(link_encoder=False)),
    UNAUGMENTED: create_linked_dnn(PaperModelConfig(augmentation=None)),
}


def train_and_evaluate(
    arch: str, seed: int, train: hstsdk.Survey, test: hstsdk.Survey, directory: Path
) -> Run:
    model, start = directory / f"{arch} {seed}", time.perf_counter()
    hstsdk.train(train, model, arch=arch, seed=seed, device="cpu")
    minutes = (time.perf_counter() - start) / 60
    result = Run(model, hstsdk.evaluate(model, test), minutes)
    print(arch, seed, *(f"{value:.2f}" for value in result.values), file=sys.stderr, flush=True)
    return result


def record_errors(site: str, runs: dict[str, list[Run]]) -> None:
    published = site == "ujiindoorloc"

    def format_row(arch: str) -> list[str]:
        means = map(fmean, zip(*(run.values for run in runs[arch]), strict=True))
        cells = [f"{value:.2f}" for value in means]
        if published and arch in PUBLISHED:
            cells = [f"{a} ({b:.2f})" for a, b in zip(cells, PUBLISHED[arch], strict=True)]
        return [arch, *cells]

    record_table(
        f"paper-errors-{site}",
        ["Ours (paper)" if published else "Model", *COLUMNS],
        map(format_row, runs),
    )


def compare_paired(
    linked: Sequence[float], reference: Sequence[float], lower_is_better: bool
) -> list[str]:
    """Format each side's mean and deviation, and the 95% interval of the difference by seed."""
    low, high = ttest_rel(linked, reference).confidence_interval()
    change = fmean(linked) - fmean(reference)
    is_significant = low > 0 or high < 0
    return [
        *(f"{fmean(side):.2f} ± {stdev(side):.2f}" for side in (linked, reference)),
        f"{change:+.2f} ({low:+.2f} to {high:+.2f})",
        "not shown"
        if not is_significant
        else "yes"
        if (change < 0) == lower_is_better
        else "no, it hurts",
    ]


def record_linking(site: str, runs: dict[str, list[Run]]) -> None:
    rows = []
    for metric in ("Mean", "Floor hit, %"):
        for pair in PAIRS.items():
            linked, reference = (
                [run.values[COLUMNS.index(metric)] for run in runs[arch]] for arch in pair
            )
            rows.append(
                [" / ".join(pair), metric, *compare_paired(linked, reference, metric == "Mean")]
            )
    record_table(
        f"paper-linking-{site}",
        ["Pair", "Figure", "Linked", "Reference", "Change", "Linking helps"],
        rows,
    )


def record_exports(site: str, runs: dict[str, list[Run]], test: hstsdk.Survey) -> None:
    def format_row(arch: str) -> list[str]:
        model, metrics = runs[arch][0].model, runs[arch][0].metrics
        cells = [arch, f"{metrics.radius_coverage:.0%}", str(metrics.refused)]
        cells.append(f"{metrics.mean_error:.2f}")
        for target in TARGETS:
            export = hstsdk.export(model, target, model.parent / "out")
            error_change = hstsdk.evaluate(export.path, test).mean_error - metrics.mean_error
            float_note = f", {len(export.float_layers)} in float" if export.float_layers else ""
            cells.append(f"{error_change:+.3f} ({export.size / 1e6:.1f} MB{float_note})")
        return cells

    header = ["Seed 0", "Within the radius", "Refused", "Mean", *TARGETS.values()]
    record_table(f"paper-exports-{site}", header, map(format_row, PUBLISHED))


def main(
    site: Annotated[str, typer.Argument(help="ujiindoorloc, UJIB1 or demo.")] = "ujiindoorloc",
    seeds: Annotated[int, typer.Option(min=1)] = 3,
    keep: Annotated[Path | None, typer.Option(help="A directory to keep the models in.")] = None,
) -> None:
    ARCHITECTURES.update(VARIANTS)
    runs: dict[str, list[Run]] = {arch: [] for arch in (*PUBLISHED, "hst-lite", *VARIANTS)}
    with tempfile.TemporaryDirectory() as temporary_directory:
        train, test = load_site(site)
        for seed in range(seeds):
            for arch, results in runs.items():
                results.append(
                    train_and_evaluate(arch, seed, train, test, keep or Path(temporary_directory))
                )
        record_errors(site, runs)
        if seeds > 1:
            record_linking(site, runs)
        record_exports(site, runs, test)
    results_by_arch = {arch: runs[arch][0].metrics for arch in PUBLISHED}
    record_table(
        f"paper-summary-{site}",
        [f"{site} (simulated)" if test.simulated else site, "Mean error", "Within the radius"],
        (
            [arch, f"{result.mean_error:.2f}", f"{result.radius_coverage:.0%}"]
            for arch, result in results_by_arch.items()
        ),
    )


if __name__ == "__main__":
    typer.run(main)
