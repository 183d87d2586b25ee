"""Writes what the Kotlin and Swift tests run: fresh exports, and Python's estimates from them."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import hstsdk
from hstsdk.inference.runtimes.loader import open_model

SPECIAL_CHARACTER_NAMES = ['Café "Nord", Halle 3', "=Bibliothèque; 図書館", 'O\'Neill, "B"']


def record_tracking(path, rejected_scan):
    """Track simulated scans with every edge case, and record the graph's inputs and outputs."""
    manifest, runtime = open_model(path)
    calls = []

    def track(*inputs):
        output = runtime.track(*inputs)
        calls.append({"input": np.hstack(inputs[2:])[0].tolist(), "output": output})
        return output

    tracker = hstsdk.Localizer(manifest, SimpleNamespace(track=track)).tracker()
    scans = list(hstsdk.read_survey("demo-walks").scans())[:400]
    scans[7::50], scans[20::50], scans[31::50] = [{}] * 8, [rejected_scan] * 8, scans[30::50]
    times = 1.8e9 + np.cumsum(np.resize([1] * 30 + [0, -2, 30, 0.25, 4, 400], len(scans)))
    steps = []
    for scan, seconds in zip(scans, times.tolist(), strict=True):
        estimate = asdict(tracker.update(scan, seconds))
        steps.append(
            {"scan": scan, "seconds": seconds, **estimate, **(calls.pop() if calls else {})}
        )
    return steps


def write_fixtures(output_directory):
    model = output_directory / "campus"
    hstsdk.train("demo", model)
    survey = hstsdk.read_survey("demo", "test")
    buildings = sorted({floor.building for floor in survey.floors})
    labels = [
        {"building": SPECIAL_CHARACTER_NAMES[buildings.index(floor.building)], "floor": floor.label}
        | {"x": x, "y": y}
        for floor, (x, y) in zip(
            [survey.floors[index] for index in survey.floor_index], survey.xy.tolist(), strict=True
        )
    ]
    scans = list(survey.scans())
    # Both inputs of the graph must matter: some scans keep two readings among unknown ones.
    unknown_readings = {f"0a:ff:ff:ff:ff:{n:02x}": -50 for n in range(30)}
    scans[::20] = [dict(list(scan.items())[:2]) | unknown_readings for scan in scans[::20]]

    for target in ("android", "ios"):
        path = hstsdk.export(model, target, output_directory / target).path
        (output_directory / target / "tracked.json").write_text(
            json.dumps(record_tracking(path, scans[0]))
        )
        localizer = hstsdk.Localizer.load(path)
        cases = [
            {"place": label, "scan": scan, **asdict(localizer.estimate(scan))}
            for label, scan in zip(labels, scans, strict=True)
        ]
        (output_directory / target / "estimates.json").write_text(json.dumps(cases))


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
