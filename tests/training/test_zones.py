"""Large venues, whose zones are trained separately and then joined."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import hstsdk
from benchmarks.replicated_venue import write_replicated_venue
from hstsdk import Localizer
from hstsdk.architectures import ARCHITECTURES
from hstsdk.core.rssi import MISSING_RSSI_DBM
from hstsdk.survey.fingerprints import FingerprintDataset
from hstsdk.survey.reference_points import ReferencePoints
from hstsdk.training.zone_partition import ZonePartition
from tests.support import FAST_ARCHITECTURE, create_short_hst_lite, write_corridor_csv

SURVEY, TEST = hstsdk.read_survey("demo"), hstsdk.read_survey("demo", "test")


def load_weights(model):
    return load_file(next(model.glob("*.safetensors")))


def count_zones(model):
    return len(load_weights(model).get("zones.place_counts", [0]))


def find_unused_transmitters(model):
    """Return the ids that the zone of each building has no input for."""
    manifest, weights = Localizer.load(model).manifest, load_weights(model)
    buildings = dict.fromkeys(floor.building for floor in manifest.floors)
    zone_columns = weights["zones.transmitters"][weights["zones.of_building"]].tolist()
    return {
        building: [
            name for column, name in enumerate(manifest.transmitters) if column not in columns
        ]
        for building, columns in zip(buildings, zone_columns, strict=True)
    }


@pytest.fixture(scope="module")
def two_campus_model(tmp_path_factory):
    """Return a model of two simulated campuses, and their test scans."""
    directory = tmp_path_factory.mktemp("two_campus_model")
    survey = write_replicated_venue(SURVEY, SURVEY, 2, directory / "survey.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(ARCHITECTURES, "hst-lite", create_short_hst_lite(300))
        hstsdk.train(survey, directory / "model")
    return directory / "model", hstsdk.read_survey(
        write_replicated_venue(TEST, SURVEY, 2, directory / "test.csv")
    )


@pytest.mark.slow
@pytest.mark.parametrize("target", ["android", "ios", "onnx"])
def test_zoned_model_exports_to_one_file(two_campus_model, target, tmp_path):
    model, test = two_campus_model
    assert count_zones(model) > 1
    export = hstsdk.export(model, target, tmp_path)
    assert export.float_layers == ()
    original, exported = hstsdk.evaluate(model, test), hstsdk.evaluate(export.path, test)
    assert exported.mean_error == pytest.approx(original.mean_error, abs=0.1)
    assert exported.mean_error < 2.5
    assert exported.building_hit == 1
    assert exported.refused < 0.02 * exported.scans


@pytest.mark.slow
def test_strong_reading_from_another_zone_does_not_change_the_position(two_campus_model):
    model, test = two_campus_model
    localizer, unused_ids = Localizer.load(model), find_unused_transmitters(model)
    for index, scan in enumerate(list(test.scans())[::16]):
        position = localizer.estimate(scan).position
        spurious_reading = {unused_ids[position.building][index % 40]: -45}
        assert localizer.estimate(scan | spurious_reading).position == position


@pytest.mark.slow
def test_single_weak_reading_is_routed_to_a_zone_with_that_input(two_campus_model):
    localizer = Localizer.load(two_campus_model[0], detect_outside=False)
    unused_ids = find_unused_transmitters(two_campus_model[0])
    for name in localizer.manifest.transmitters:
        assert name not in unused_ids[localizer.estimate({name: -120}).position.building]


def create_partition(seed):
    xy = SURVEY.xy - SURVEY.xy[0]
    dataset = FingerprintDataset(SURVEY.rssi, xy, SURVEY.floor_index, SURVEY.floors)
    points = ReferencePoints(dataset, FAST_ARCHITECTURE.grid_size)
    # The zones differ in size, and the first has floor indices on both sides of the second's.
    floor_zones = np.array([floor.building == "Library" for floor in SURVEY.floors], int)
    return ZonePartition(FAST_ARCHITECTURE, points, floor_zones, seed)


def test_joined_network_matches_each_zone_network():
    partition = create_partition(0)
    torch.manual_seed(0)
    for zone in partition.zones:
        for weight in zone.network.requires_grad_(False).parameters():
            weight += torch.randn_like(weight) / 4
    rssi = torch.tensor(SURVEY.rssi.toarray()[::10])
    rssi[rssi == 0] = MISSING_RSSI_DBM
    joined = partition.join_networks()
    joined_fix, scan_zones = joined.predict_fix(rssi), joined.zones(rssi)[0]
    for index, zone in enumerate(partition.zones):
        mask = scan_zones == index
        zone_fix = zone.network.predict_fix(rssi[mask][:, zone.transmitters])
        assert mask.sum() > 50
        assert np.array_equal(joined_fix.floor[mask], zone.floors[zone_fix.floor.int()])
        for field in ("xy", "spread", "floor_confidence", "doubt"):
            actual, expected = getattr(joined_fix, field)[mask], getattr(zone_fix, field)
            torch.testing.assert_close(actual, expected, atol=1e-3, rtol=1e-2)


def test_seed_determines_every_weight_of_a_joined_network():
    first = create_partition(1).join_networks().state_dict()
    torch.rand(3)
    second = create_partition(1).join_networks().state_dict()
    torch.testing.assert_close(first, second, rtol=0, atol=0)


@pytest.mark.slow
@pytest.mark.parametrize(("prefix", "zones"), [("", 1), ("b", 2)], ids=["shared", "disjoint"])
def test_buildings_get_separate_zones_only_if_their_transmitters_differ(
    train_fast_model, tmp_path, prefix, zones
):
    first = hstsdk.read_survey(write_corridor_csv(tmp_path / "a.csv", points=130))
    second = hstsdk.read_survey(
        write_corridor_csv(tmp_path / "b.csv", points=130, building="Annex")
    )
    second = replace(second, transmitters=tuple(prefix + name for name in second.transmitters))
    train_fast_model(tmp_path / "model", [first, second])
    assert count_zones(tmp_path / "model") == zones
