"""Checks that what a recorder wrote from estimates.json reads back unchanged and trains a model."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import hstsdk


def check_recording(recording, estimates):
    cases = json.loads(estimates.read_text())
    survey = hstsdk.read_survey(recording)
    floors = [survey.floors[index] for index in survey.floor_index]
    assert survey.notes == ()
    assert list(survey.scans()) == [case["scan"] for case in cases]
    assert [
        {"building": floor.building, "floor": floor.label, "x": x, "y": y}
        for floor, (x, y) in zip(floors, survey.xy.tolist(), strict=True)
    ] == [case["place"] for case in cases]

    with tempfile.TemporaryDirectory() as model:
        subprocess.run(
            [sys.executable, "-m", "hstsdk", "train", recording, "-o", model], check=True
        )
        # The campus's grid scans, which this model has not seen, under the recorded names.
        localizer, grid = hstsdk.Localizer.load(model), hstsdk.read_survey("demo")
        positions = [
            localizer.estimate_without_rejection(scan)[1] for scan in list(grid.scans())[::10]
        ]
    assert {position.building for position in positions} == {floor.building for floor in floors}
    errors = [
        abs(complex(position.x - x, position.y - y))
        for position, (x, y) in zip(positions, grid.xy[::10], strict=True)
    ]
    assert sum(errors) / len(errors) < 5


if __name__ == "__main__":
    check_recording(*map(Path, sys.argv[1:]))
