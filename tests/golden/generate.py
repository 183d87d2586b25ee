"""Writes golden models with whichever release of hstsdk is importable. See README.md.

It uses only public names and runs on Python 3.11, so that the earliest releases can run it.
"""

import json
import lzma
import tarfile
import tempfile
from dataclasses import asdict, replace
from itertools import accumulate, cycle, islice, product
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import numpy as np
import safetensors.torch
import typer

import hstsdk

UTM_ORIGIN, UTM_CRS = np.array([500_000, 4_400_000]), "EPSG:32631"
FLOOR_SIZE_M, POINT_SPACING_M, BUILDING_OFFSET_M = np.array([60, 30]), 3, 400
FLOOR_COUNT = 4
TIME_DELTAS_S = (1, 1, 1, 2, 1, 0.25, 4, 1, 12, 1, 31, 1, 1, 0, 1, 2, 1, 1, 1, 400)

app = typer.Typer()


class SimulatedVenue:
    """Four floors of 200 reference points, with log-distance path loss."""

    def __init__(self, transmitter_count, building_count):
        self.rng = np.random.default_rng(0)
        self.floors = list(product(range(building_count), range(FLOOR_COUNT // building_count)))
        self.ids = [f"0a:00:00:00:{n // 256:02x}:{n % 256:02x}" for n in range(transmitter_count)]
        building, self.level = np.resize(self.floors, (transmitter_count, 2)).T
        self.xy = self.to_venue_frame(self.sample_positions(transmitter_count), building[:, None])

    def sample_positions(self, count):
        return self.rng.random((count, 2)) * FLOOR_SIZE_M

    def to_venue_frame(self, xy, building):
        return UTM_ORIGIN + xy + building * np.array([BUILDING_OFFSET_M, 0])

    def sample_scan(self, xy, building, level, offset_db=0):
        distance = np.linalg.norm(self.to_venue_frame(xy, building) - self.xy, axis=1)
        loss_db = 42 * np.log10(1 + distance) + 12 * np.abs(self.level - level)
        rssi = np.round(offset_db - 30 - loss_db + self.rng.normal(0, 5, len(self.ids)))
        return {name: int(dbm) for name, dbm in zip(self.ids, rssi, strict=True) if dbm > -92}

    def write_survey(self, path):
        grid = list(product(*(range(0, side, POINT_SPACING_M) for side in FLOOR_SIZE_M)))
        with path.open("w") as file:
            print("x", "y", "building", "floor", *self.ids, sep=",", file=file)
            for (building, level), xy, offset_db in product(self.floors, grid, (-3, 0, 3)):
                scan = self.sample_scan(xy, building, level, offset_db)
                label = *self.to_venue_frame(xy, building), f"B{building}", level
                print(*label, *(scan.get(name, "") for name in self.ids), sep=",", file=file)

    def sample_trajectory(self):
        """Scans that cross each floor, with sparse, strong, foreign and empty ones among them."""
        scans = [
            self.sample_scan(xy, building, level, offset_db)
            for (building, level), offset_db in zip(self.floors, (0, -6, 12, 4), strict=True)
            for xy in np.linspace(*self.sample_positions(2), 24)
        ]
        unknown = [(f"0a:ff:ff:ff:ff:{n:02x}", -60) for n in range(250)]
        for count, index in enumerate(range(3, len(scans), 6)):
            sparse_scan = dict(islice(scans[index].items(), 1 + count % 5))
            scans[index] = sparse_scan | dict(unknown[: count * 2])
        scans[10], scans[40] = {}, dict.fromkeys(self.ids[::31], -90)
        scans[50], scans[70] = scans[49], scans[70] | dict(unknown[:30])
        # On both sides of each limit on unknown transmitters.
        strongest = dict(sorted(scans[0].items(), key=lambda reading: -reading[1])[:20])
        scans += [strongest | dict(unknown[:count]) for count in (20, 21, 30, 31)]
        scans += [scans[0] | dict(unknown[:count]) for count in (len(scans[0]) + 10, 250)]
        return scans


def round_weights(tensors, step_count):
    """Round each layer to `step_count` steps per standard deviation, so that it compresses."""
    for name, tensor in tensors.items():
        if name.startswith("stages.autoencoder."):  # Not used in inference.
            tensor.zero_()
        elif name.startswith("stages.") and tensor.dim() > 1:
            step = 2 ** (tensor.std() / step_count).log2().round()
            tensor.copy_((tensor / step).round() * step + 0.0)  # Adding 0.0 turns -0.0 into 0.0.
    return tensors


def record_outputs(directory, release):
    """Write each model's estimates and, where it has a tracker, its track."""
    steps, outputs = json.loads((directory / "scans.json").read_text()), {}
    for path in sorted(directory.glob("model*")):
        outputs[path.name] = recorded = {}
        for suffix, detect_outside in (("", True), ("_without_rejection", False)):
            localizer = hstsdk.Localizer.load(path, detect_outside)
            recorded["estimates" + suffix] = [asdict(localizer.estimate(s["scan"])) for s in steps]
            if getattr(localizer.manifest, "tracker_state", 0):
                tracker = localizer.tracker()
                recorded["track" + suffix] = [asdict(tracker.update(**step)) for step in steps]
    (directory / f"expected-{release}.json").write_text(json.dumps(outputs))


def write_archive(directory, archive):
    def remove_owner(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    # The literal and position contexts suit arrays of float32.
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 9 | lzma.PRESET_EXTREME, "lc": 2, "lp": 2}]
    with lzma.open(archive, "w", filters=filters) as file, tarfile.open(None, "w", file) as tar:
        for path in sorted(directory.iterdir()):
            tar.add(path, path.name, filter=remove_owner)


@app.command("create")
def create_archive(
    archive: Path,
    release: str,
    arch: str = "hst-lite",
    transmitter_count: int = 465,
    building_count: int = 1,
    step_count: float = 2,
    target: Annotated[list[str] | None, typer.Option()] = None,
):
    """Train and export a model, and record its outputs."""
    venue = SimulatedVenue(transmitter_count, building_count)
    save = safetensors.torch.save
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        venue.write_survey(directory / "survey.csv")
        survey = replace(hstsdk.read_survey(directory / "survey.csv"), simulated=True)
        (directory / "survey.csv").unlink()
        with patch(
            "safetensors.torch.save",
            lambda tensors, *rest: save(round_weights(tensors, step_count), *rest),
        ):
            hstsdk.train(survey, directory / "model", arch=arch, crs=UTM_CRS, device="cpu")
        for name in target or ():
            hstsdk.export(directory / "model", name, directory)
        times = accumulate(cycle(TIME_DELTAS_S))
        steps = [{"scan": scan, "seconds": next(times)} for scan in venue.sample_trajectory()]
        (directory / "scans.json").write_text(json.dumps(steps))
        record_outputs(directory, release)
        write_archive(directory, archive)


@app.command("record")
def add_outputs(archive: Path, release: str):
    """Add the outputs of a later release for an archive's models."""
    with tempfile.TemporaryDirectory() as directory:
        with tarfile.open(archive) as tar:
            tar.extractall(directory, filter="data")
        record_outputs(Path(directory), release)
        write_archive(Path(directory), archive)


if __name__ == "__main__":
    app()
