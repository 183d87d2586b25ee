"""Augmentation, synthesis, the radio map and the spatial resolution."""

import math
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch

from hstsdk.architectures import Augmentation, Schedule, Synthesis
from hstsdk.core.rssi import MISSING_RSSI_DBM
from hstsdk.survey.reference_points import ReferencePoints
from hstsdk.training.data.augmentation import apply_crossover, apply_mixup, augment_rssi
from hstsdk.training.data.radio_map import smooth_radio_map
from hstsdk.training.data.rng import DeviceRng
from hstsdk.training.data.sampler import BatchSampler
from hstsdk.training.data.spatial_resolution import estimate_spatial_resolution
from hstsdk.training.data.synthesis import SyntheticBatchSampler
from tests.support import build_dataset

MISSING = MISSING_RSSI_DBM
IDENTITY = Augmentation(0, 0, 0, 0, 0, (-120, -120), 0)
SCANS = torch.tensor([-40, -70, -100, MISSING]).repeat(10_000, 1)


@pytest.fixture
def rng():
    return DeviceRng(0, torch.device("cpu"))


def compute_detection_rates(rssi):
    return (rssi > MISSING).float().mean(0).tolist()


def test_mixup_treats_a_missing_value_as_the_noise_floor():
    rssi, other = torch.tensor([[-40, -65, MISSING], [-60, MISSING, MISSING]])
    assert apply_mixup(rssi, other, torch.tensor(0.25)).tolist() == [-45, -75, MISSING]


def test_crossover_interpolates_shared_readings_and_selects_the_others(rng):
    other = torch.tensor([-60, MISSING, MISSING, -50]).expand_as(SCANS)
    rssi = apply_crossover(rng, SCANS, other, torch.tensor(0.25))
    assert rssi.amax(0).tolist() == [-45, -70, -100, -50]
    assert len(rssi.unique()) == 5
    assert compute_detection_rates(rssi) == pytest.approx([1, 0.75, 0.75, 0.25], abs=0.02)


@pytest.mark.parametrize(
    ("setting", "expected_std", "expected_correlation"),
    [
        ({"offset_std_db": 2}, [2, 2, 2, 0], 1),
        ({"gain_std": 0.1}, [3, 0, 3, 0], -1),
        ({"noise_std_db": 2}, [2, 2, 2, 0], 0),
    ],
)
def test_offset_and_gain_are_per_scan_and_noise_is_per_reading(
    rng, setting, expected_std, expected_correlation
):
    change = augment_rssi(SCANS, replace(IDENTITY, **setting), rng) - SCANS
    assert change.std(0).tolist() == pytest.approx(expected_std, abs=0.1)
    assert change.mean(0).tolist() == pytest.approx([0] * 4, abs=0.1)
    assert change.T.corrcoef()[0, 2].item() == pytest.approx(expected_correlation, abs=0.05)


@pytest.mark.parametrize(
    ("setting", "severity", "expected"),
    [
        ({"dropout_probability": 0.2}, 1, [0.8, 0.8, 0.8, 0]),
        ({"dropout_probability": 0.2}, 0.5, [0.9, 0.9, 0.9, 0]),
        ({"sensitivity_dbm": (-105, -85)}, 1, [1, 1, 0.25, 0]),
        ({"sensitivity_dbm": (-105, -85)}, 0.5, [1, 1, 0.5, 0]),
        ({"spurious_reading_count": 1}, 1, [1, 1, 1, 0.3 / 4]),
        ({"spurious_reading_count": 1}, 0, [1, 1, 1, 0]),
    ],
)
def test_detection_rates_follow_the_settings_and_the_severity(rng, setting, severity, expected):
    rssi = augment_rssi(SCANS, replace(IDENTITY, **setting), rng, severity)
    assert compute_detection_rates(rssi) == pytest.approx(expected, abs=0.015)


def test_augmentation_keeps_values_valid_and_its_input_unchanged(rng):
    scans = SCANS.clone()
    rssi = augment_rssi(scans, Augmentation(offset_std_db=50), rng)
    assert (rssi.min().item(), rssi.max().item()) == (MISSING, -1)
    assert torch.equal(scans, SCANS)


def test_shuffled_epoch_yields_every_scan_once_with_its_labels(rng):
    dataset = build_dataset([[-40, 0], [0, -50], [-60, -70]], [0, 5, 10], floor=[0, 1, 0])
    sampler = BatchSampler(ReferencePoints(dataset), rng)
    batches = sampler.iterate_epoch(Schedule(None, batch_size=2), lambda rssi: rssi)
    rows = torch.cat([torch.column_stack(batch) for batch in batches]).tolist()
    assert sorted(rows) == [[MISSING, -50, 1, 5, 0], [-60, -70, 0, 10, 0], [-40, MISSING, 0, 0, 0]]


def test_point_is_sampled_by_the_square_root_of_its_scan_count(rng):
    sampler = BatchSampler(ReferencePoints(build_dataset([[-50]] * 5, [0, 9, 9, 9, 9])), rng)
    (batch,) = sampler.iterate_epoch(Schedule(None, 10_000, steps_per_epoch=1), lambda rssi: rssi)
    assert (batch.xy[:, 0] == 9).float().mean().item() == pytest.approx(2 / 3, abs=0.02)


def test_every_batch_of_a_chunk_has_its_fraction_of_ood_scans(rng):
    sampler = SyntheticBatchSampler(ReferencePoints(build_dataset([[-50]] * 2, [0, 3])), rng)
    schedule = Schedule(None, 20, steps_per_epoch=5, augmentation=Synthesis(ood_fraction=0.25))
    batches = sampler.iterate_epoch(schedule, lambda rssi: rssi)
    assert [(batch.floor == 1).sum().item() for batch in batches] == [5] * 5


def test_modality_dropout_masks_all_wifi_or_all_beacons(rng):
    dataset = build_dataset([[-50] * 6] * 2, [0, 3], beacons=(0, 1, 2, 3))
    sampler = SyntheticBatchSampler(ReferencePoints(dataset), rng)
    schedule = Schedule(None, 10_000, steps_per_epoch=1, augmentation=Synthesis(**asdict(IDENTITY)))
    (batch,) = sampler.iterate_epoch(schedule, lambda rssi: rssi)
    assert len(batch.features.unique(dim=0)) == 3
    assert compute_detection_rates(batch.features) == pytest.approx([0.9] * 4 + [0.7] * 2, abs=0.02)


def test_radio_map_is_a_kernel_average_within_each_floor():
    rssi = [[-40, -80]] + [[-60, 0]] * 4 + [[-90, 0]]
    dataset = build_dataset(rssi, [0, 3, 3, 3, 3, 0], floor=[0, 0, 0, 0, 0, 1])
    probability, mean_rssi = smooth_radio_map(ReferencePoints(dataset))
    # The second point is one spacing from the first, and its four scans have a total weight of 2.
    rssi_weight, detection_weight = 2 * math.exp(-1 / 0.6), 2 * math.exp(-1 / 1.5)
    assert mean_rssi[0] == pytest.approx([(-40 - 60 * rssi_weight) / (1 + rssi_weight), -80])
    assert probability[0] == pytest.approx([1, 1 / (1 + detection_weight)])
    assert (probability[2].tolist(), mean_rssi[2].tolist()) == ([1, 0], [-90, 0])


@pytest.mark.parametrize(
    ("transmitters", "x", "fields", "expected"),
    [
        ([0, 0, 1, 1], [0, 2, 4, 6], {}, 2),
        ([0, 1, 0, 1], [0, 2, 4, 6], {}, 4),
        ([0, 1, 2, 3], [0, 2, 4, 6], {}, 2),
        ([0, 1, 0, 1], [0, 2, 1000, 1002], {}, 30 * 2),
        ([0, 0, 0, 1, 2], [0, 0, 6, 2, 4], {}, 6),
        ([0, 0, 0, 1], [0, 2, 6, 4], {"timed_segment_ids": np.array([1, 1, 2, 2])}, 16 / 3),
    ],
    ids=["adjacent", "distant", "no match", "outliers", "same point", "same segment"],
)
def test_resolution_is_the_mean_distance_to_the_best_match(transmitters, x, fields, expected):
    dataset = build_dataset(-50 * np.eye(4)[transmitters], x, **fields)
    assert estimate_spatial_resolution(ReferencePoints(dataset)) == pytest.approx(expected)
