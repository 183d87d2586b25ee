"""Measures every speed beside its baseline, for docs/speed.md.

It needs UJIIndoorLoc and the mall under $HSTSDK_DATA, and takes about 20 minutes on 2 cores.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

import typer

import hstsdk
from benchmarks.baselines import InvertedIndex, ScikitLearn
from benchmarks.datasets import load_site
from benchmarks.replicated_venue import write_replicated_venue
from benchmarks.tables import CHECKOUT, record_table
from benchmarks.timing import (
    HSTSDK,
    Command,
    Cost,
    measure_command,
    measure_pair,
    time_calls,
    time_commands,
)
from hstsdk.survey.writing import write_survey

UJI, TENFOLD = "ujiindoorloc", "tenfold"
TARGETS = ("android", "ios", "onnx")
SAMPLE_SCAN_COUNT = 40
"""For scikit-learn, which takes a hundred times as long."""


@dataclass(frozen=True)
class Venue:
    """Its model and exports go into the working directory, under its name."""

    name: str
    survey: str | Path
    test: str | Path

    @property
    def train_command(self) -> list[str | Path]:
        return [HSTSDK, "train", self.survey, "-o", self.name, "--device", "cpu"]

    def read_scans(self) -> list[dict[str, float]]:
        return list(hstsdk.read_survey(self.test, "test").scans())

    def write_scan_lines(self, count: int | None = None) -> Path:
        scans, path = self.read_scans(), Path(f"{self.name}-{count}.jsonl")
        with path.open("w") as file:
            file.writelines(json.dumps(s) + "\n" for s in islice(cycle(scans), count or len(scans)))
        return path


def create_replicated_venue(name: str, copies: int) -> Venue:
    survey, test = load_site(UJI)
    return Venue(
        name,
        write_replicated_venue(survey, survey, copies, Path(f"{name}.csv")),
        write_replicated_venue(test, survey, copies, Path(f"{name}-test.csv")),
    )


def measure_training(uji: Venue) -> Cost:
    baseline: list[str | Path] = [HSTSDK, "train", UJI, "--arch", "linked-dnn", "--device", "cpu"]
    cost, baseline_cost = measure_pair(uji.train_command, baseline)
    row = ["train", str(cost), str(baseline_cost), f"{baseline_cost.seconds / cost.seconds:.1f}"]
    record_table(
        "speed-training", ["UJIIndoorLoc", "hst-lite", "linked-dnn", "Times as fast"], [row]
    )
    return cost


def measure_commands(trainings: dict[Venue, Cost]) -> None:
    columns = []
    for venue, training in trainings.items():
        model = f"{venue.name}.pte"
        commands: dict[str, list[str | Path]] = {
            "inspect": ["inspect", venue.survey],
            **{f"export, {t}": ["export", venue.name, "--target", t, "-o", "."] for t in TARGETS},
            "evaluate": ["evaluate", model, venue.test],
            "evaluate --report": ["evaluate", model, venue.test, "--report", "report.html"],
            "inspect --against": ["inspect", venue.test, "--against", model],
        }
        costs = [training, *(measure_command(HSTSDK, *command) for command in commands.values())]
        columns.append([*map(str, costs), f"{Path(model).stat().st_size / 1000:,.0f} kB"])
    rows = zip(["train", *commands, "The .pte"], *columns, strict=True)
    record_table("speed-commands", ["", *(venue.name for venue in trainings)], rows)


def measure_estimates(venue: Venue, kotlin: bool) -> None:
    survey, scans = load_site(venue.name)[0], venue.read_scans()
    pte, onnx, directory = (
        hstsdk.Localizer.load(venue.name + suffix) for suffix in (".pte", ".onnx", "")
    )
    tracker, clock = pte.tracker(), iter(range(2**31))
    sample = scans[:: len(scans) // SAMPLE_SCAN_COUNT]
    times = time_calls(
        {
            "Inverted-index kNN": (InvertedIndex(survey).estimate, scans),
            "scikit-learn's kNN": (ScikitLearn(survey).estimate, sample),
            ".pte": (pte.estimate, scans),
            ".onnx": (onnx.estimate, scans),
            ".pte, a tracker's update": (lambda scan: tracker.update(scan, next(clock)), scans),
            "The model directory, in PyTorch": (directory.estimate, sample),
        }
    )
    if kotlin:
        times[".pte, from Kotlin"] = time_kotlin(venue)
    index, scikit, *_ = times.values()
    rows = ([n, f"{t:.3f}", f"{index / t:.2f}", f"{scikit / t:.0f}"] for n, t in times.items())
    record_table(
        f"speed-estimate-{venue.name}",
        [venue.name, "ms", "Times as fast as the index", "As scikit-learn"],
        rows,
    )


def time_kotlin(venue: Venue) -> float:
    options = "build/android/java-options"
    subprocess.run(["make", options], cwd=CHECKOUT, check=True, stdout=sys.stderr)
    files = Path(f"{venue.name}.pte").resolve(), venue.write_scan_lines().resolve()
    java = ["tools/with-kotlin", "java", f"@{options}", "org.hstsdk.TimingKt", *map(str, files)]
    return float(subprocess.check_output(java, cwd=CHECKOUT))


def measure_growth(venues: tuple[Venue, Venue], trainings: tuple[Cost, Cost]) -> None:
    figures = {
        "train, s": [cost.seconds for cost in trainings],
        "train, MiB": [cost.peak_mebibytes for cost in trainings],
        "Mean error": [hstsdk.evaluate(f"{v.name}.pte", v.test).mean_error for v in venues],
    }
    for suffix in (".pte", ".onnx"):
        calls = {
            venue.name: (
                hstsdk.Localizer.load(venue.name + suffix).estimate,
                venue.read_scans()[::step],
            )
            for venue, step in zip(venues, (1, 10), strict=True)
        }
        figures[f"estimate, {suffix}, us"] = [1000 * t for t in time_calls(calls).values()]
    rows = ([n, f"{a:.2f}", f"{b:.2f}", f"{b / a:.2f}"] for n, (a, b) in figures.items())
    record_table("speed-growth", ["", "One campus", "Ten", "Ratio"], rows)


def measure_streams(uji: Venue) -> None:
    with gzip.open(write_survey(load_site(UJI)[1], Path("test.csv.gz")), "rt") as test:
        header, *rows = test
    table = []
    for count in (1_000, 10_000, 100_000):
        with Path("many.csv").open("w") as file:
            file.writelines([header, *islice(cycle(rows), count)])
        locate_cost = measure_command(HSTSDK, "locate", f"{UJI}.pte", uji.write_scan_lines(count))
        evaluate_cost = measure_command(HSTSDK, "evaluate", f"{UJI}.pte", "many.csv")
        table.append([f"{count:,}", str(locate_cost), str(evaluate_cost)])
    record_table("speed-streams", ["Scans", "locate", "evaluate, from a wide table"], table)


def measure_start_up() -> None:
    commands: dict[str, Command] = {
        "Importing NumPy and ONNX Runtime": [sys.executable, "-c", "import numpy, onnxruntime"],
        "`hstsdk --help`": [HSTSDK, "--help"],
    }
    for suffix in (".onnx", ".pte"):
        code = f"import hstsdk; hstsdk.Localizer.load('{UJI}{suffix}').estimate({{'wap011': -60}})"
        commands[f"Python to a first estimate from `{suffix}`"] = [sys.executable, "-c", code]
    times = time_commands(commands)
    baseline, *_ = times.values()
    record_table(
        "speed-start-up",
        ["", "s", "Ratio"],
        ([n, f"{t:.2f}", f"{t / baseline:.2f}"] for n, t in times.items()),
    )


def main(
    kotlin: Annotated[bool, typer.Option(help="Needs what make test-android needs.")] = True,
) -> None:
    data = Path(os.environ["HSTSDK_DATA"]).resolve()
    os.environ["HSTSDK_DATA"] = str(data)
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        demo, uji = Venue("demo", "demo", "demo"), Venue(UJI, UJI, UJI)
        mall = Venue("mall", data / "mall/train.csv.gz", data / "mall/test.csv.gz")
        single, tenfold = create_replicated_venue("one", 1), create_replicated_venue(TENFOLD, 10)
        trainings = {demo: measure_command(*demo.train_command), uji: measure_training(uji)}
        trainings[mall] = measure_command(*mall.train_command)
        single_cost, trainings[tenfold] = measure_pair(single.train_command, tenfold.train_command)
        measure_commands(trainings)
        for target in ("android", "onnx"):
            measure_command(HSTSDK, "export", single.name, "--target", target, "-o", ".")
        measure_growth((single, tenfold), (single_cost, trainings[tenfold]))
        measure_estimates(uji, kotlin)
        measure_estimates(mall, kotlin)
        measure_streams(uji)
        measure_start_up()


if __name__ == "__main__":
    typer.run(main)
