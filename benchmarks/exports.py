"""Compares the exports with the float model: python -m benchmarks.exports SITE [SEED_COUNT]."""

import sys
import tempfile
from pathlib import Path

import hstsdk
from benchmarks.datasets import load_site
from benchmarks.tables import format_mean_and_range, record_table
from benchmarks.timing import HSTSDK, measure_command
from hstsdk.survey.writing import write_survey


def measure_exports(
    seed: int, directory: Path, survey: str | Path, test: hstsdk.Survey
) -> dict[str, dict[str, float]]:
    model = directory / "model"
    commands: dict[Path, tuple[str | Path, ...]] = {
        model: ("train", survey, "-o", model, "--seed", str(seed), "--device", "cpu"),
        directory / "model.pte": ("export", model, "--target", "android", "-o", directory),
        directory / "model.mlpackage": ("export", model, "--target", "ios", "-o", directory),
        directory / "model.onnx": ("export", model, "--target", "onnx", "-o", directory),
    }
    figures = {}
    for path, command in commands.items():
        measure_command(HSTSDK, *command)
        metrics = hstsdk.evaluate(path, test)
        files = filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]
        figures[path.suffix or "float"] = {
            "Mean error": metrics.mean_error,
            "Median error": metrics.median_error,
            "95th percentile": metrics.p95_error,
            "Building hit, %": 100 * metrics.building_hit,
            "Floor hit, %": 100 * metrics.floor_hit,
            "Within the radius, %": 100 * metrics.radius_coverage,
            "Scans rejected": metrics.refused,
            "Size, kB": sum(file.stat().st_size for file in files) / 1000,
        }
    return figures


def main(site: str, seed_count: int = 5) -> None:
    with tempfile.TemporaryDirectory() as directory:
        train, test = load_site(site)
        survey = (
            site if site == "ujiindoorloc" else write_survey(train, Path(directory, "train.csv.gz"))
        )
        runs = [measure_exports(seed, Path(directory), survey, test) for seed in range(seed_count)]
    formats = list(runs[0])
    rows = (
        [
            figure,
            *(
                format_mean_and_range(
                    [run[model_format][figure] for run in runs],
                    0 if figure == "Scans rejected" else None,
                )
                for model_format in formats
            ),
        ]
        for figure in runs[0]["float"]
    )
    record_table(f"exports-{site}", ["", *formats], rows)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
