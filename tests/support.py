"""Small surveys, architectures with short schedules, and subprocess runners."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from hstsdk.architectures.hst_lite import create_hst_lite
from hstsdk.architectures.hst_lite.config import DEFAULT_CONFIG
from hstsdk.architectures.hst_lite.training_config import HstLiteTrainingConfig
from hstsdk.architectures.paper.config import PaperModelConfig
from hstsdk.architectures.registry import PAPER_FACTORIES
from hstsdk.core.floors import Floor
from hstsdk.survey.fingerprints import FingerprintDataset

CHECKOUT = Path(__file__).parents[1]
GOLDEN_DIRECTORY = CHECKOUT / "tests/golden"
BEACON = "ibeacon:f7826da6-4fa2-4e98-8024-bc5b71e0893e:1:42"


def create_short_hst_lite(step_count, config=DEFAULT_CONFIG):
    """Return hst-lite with `step_count` steps in each stage."""
    training = HstLiteTrainingConfig(
        floor_step_count=step_count, step_count_range=(step_count, step_count)
    )
    return create_hst_lite(config, training)


FAST_ARCHITECTURE = replace(create_short_hst_lite(40), name="quick")


def set_step_count(architecture, step_count):
    """Return any `architecture` with `step_count` sampled batches per epoch."""

    def declare_stages(site):
        return [
            replace(stage, schedule=replace(stage.schedule, steps_per_epoch=step_count))
            for stage in architecture.stages(site)
        ]

    return replace(architecture, stages=declare_stages)


def shorten_training(architecture, batches):
    """Return the paper's `architecture` with one epoch of at least `batches` steps per stage."""
    config = PaperModelConfig(
        autoencoder_epochs=1,
        building_epochs=1,
        floor_epochs=int(architecture.name != "simo-dnn"),  # Its one stage adds position epochs.
        dnn_position_epochs=1,
        cnn_position_epochs=1,
        min_steps_per_epoch=batches,
    )
    models = (create(config) for create in PAPER_FACTORIES)
    return next(model for model in models if model.name == architecture.name)


def build_dataset(rssi, x, floor=0, **fields):
    """Return scans along the x axis, from dense `rssi` in which 0 is a missing value."""
    floor = np.full(len(x), floor)
    floors = tuple(Floor("Main", str(level), level) for level in range(floor.max() + 1))
    xy = np.column_stack([x, np.zeros(len(x))])
    rssi = sparse.csr_array(np.asarray(rssi, np.float32))
    return FingerprintDataset(rssi, xy, floor, floors, **fields)


def write_beacon_hall_csv(path, seed):
    """Write a simulated hall with 24 beacons, and no column for building or floor."""
    rng = np.random.default_rng(seed)
    beacons = np.array([(x, y) for x in range(0, 36, 6) for y in range(0, 24, 6)])
    xy = rng.random((200, 2)) * (30, 18)
    distance = np.linalg.norm(xy[:, None] - beacons, axis=2)
    rssi = np.round(-55 - 25 * np.log10(1 + distance) + rng.normal(0, 2, distance.shape))
    header = ",".join(["x", "y", *(f"{BEACON}{n}" for n in range(len(beacons)))])
    np.savetxt(path, np.hstack([xy, rssi]), "%.2f", ",", header=header, comments="")
    return path


def write_corridor_csv(path, points=12, floors=2, origin=(0, 0), building="Main"):
    """Write a simulated corridor with a transmitter every 6 m on each floor."""
    rng = np.random.default_rng(0)
    transmitters = [(x, floor) for floor in range(floors) for x in range(0, 3 * points, 6)]
    lines = ["x,y,floor,building," + ",".join(f"ap{n}" for n in range(len(transmitters)))]
    for floor in range(floors):
        for x in list(range(0, 3 * points, 3)) * 3:
            rssi = [
                round(-40 - 25 * np.log10(1 + abs(x - tx)) - 20 * abs(floor - level) + rng.normal())
                for tx, level in transmitters
            ]
            lines.append(",".join(map(str, [origin[0] + x, origin[1], floor, building, *rssi])))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def list_fingerprints(survey):
    floors = [survey.floors[index] for index in survey.floor_index]
    return [
        (floor.building, floor.label, xy, scan)
        for floor, xy, scan in zip(floors, survey.xy.tolist(), survey.scans(), strict=True)
    ]


def read_directory_tree(directory):
    paths = directory.rglob("*")
    return {str(path.relative_to(directory)): path.is_dir() or path.read_bytes() for path in paths}


def read_model_bytes(model):
    files = sorted(model.rglob("*")) if model.is_dir() else [model]
    return b"".join(file.read_bytes() for file in files if file.is_file())


def run_python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def run_cli(*arguments, **options):
    return run_python("-m", "hstsdk", *arguments, **options)
