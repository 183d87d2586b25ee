"""Runs tests/vectors, as the Kotlin and Swift tests do."""

import json
from dataclasses import asdict
from unittest.mock import Mock

import numpy as np
import pytest

from hstsdk import Localizer, ModelError, read_survey
from hstsdk.artifacts.manifest import parse_manifest
from hstsdk.core.transmitters import normalize_id
from tests.support import CHECKOUT

VECTORS = CHECKOUT / "tests/vectors"


def load_vector(name):
    return json.loads((VECTORS / f"{name}.json").read_text())


def parametrize_cases(name):
    return pytest.mark.parametrize("case", load_vector(name), ids=lambda case: case.get("name"))


def create_localizer(case, runtime):
    manifest = load_vector("manifest") | {"georeference": case.get("georeference")}
    parsed = parse_manifest(json.dumps(manifest), VECTORS)
    return Localizer(parsed, runtime, case.get("detect_outside", True))


@parametrize_cases("ids")
def test_ids(case):
    assert normalize_id(case["written"]) == case["id"]


@parametrize_cases("scans")
def test_scans(case):
    inputs = []

    def runtime(rssi, unknown):
        inputs.append((rssi[0].tolist(), unknown.item()))
        return [0, 0, 0, 1, 1, 0]

    scan = {name: float(rssi) for name, rssi in case["scan"].items()}
    assert create_localizer(case, runtime).estimate(scan).status == case["status"]
    assert inputs == ([(case["rssi"], case["unknown"])] if "rssi" in case else [])


@parametrize_cases("answers")
def test_answers(case):
    answer = list(map(float, case["answer"]))
    estimate = create_localizer(case, lambda *_: answer).estimate({"a:b:c:1:2:3": -50})
    assert estimate.status == ("ok" if "position" in case else "outside")
    if estimate.position:
        expected = {"latitude": None, "longitude": None} | case["position"]
        assert asdict(estimate.position) == pytest.approx(expected, abs=1e-11)


def test_walk():
    runtime = Mock()
    tracker = create_localizer({}, runtime).tracker()
    for step in load_vector("walk"):
        if step.get("reset"):
            tracker.reset()
        runtime.track = Mock(return_value=step.get("output"))
        assert tracker.update(step["scan"], step["seconds"]).status == step["status"], step["name"]
        inputs = [np.hstack(call.args[2:])[0].tolist() for call in runtime.track.mock_calls]
        assert inputs == ([step["input"]] if "input" in step else []), step["name"]


def test_newer_manifest(tmp_path):
    model = tmp_path / "model.pte"
    model.write_bytes((VECTORS / "newer_manifest.json").read_bytes())
    with pytest.raises(ModelError, match="version 2 is newer"):
        Localizer.load(model)


@pytest.mark.parametrize("case", [case for case in load_vector("places") if "cells" in case])
def test_places(case, tmp_path):
    path = tmp_path / "survey.csv"
    header = "scan,timestamp,building,floor,x,y,id,rssi,device"
    path.write_text(f"{header}\ns1,0,{case['cells']},ap,-60.5,Phone\n", encoding="utf-8")
    survey = read_survey(path)
    (floor,), ((x, y),) = survey.floors, survey.xy
    assert {"building": floor.building, "floor": floor.label, "x": x, "y": y}.items() < case.items()
