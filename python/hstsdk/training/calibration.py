"""Fits the radius scale, OOD threshold and floor temperature on the validation split."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from hstsdk.architectures.network import LocalizationNetwork, apply_temperature_scaling
from hstsdk.architectures.spec import Architecture, Augmentation, Prior
from hstsdk.artifacts.manifest import ValidationSummary
from hstsdk.core.floors import Floor
from hstsdk.core.rssi import MISSING_RSSI_DBM
from hstsdk.evaluation.metrics import RADIUS_COVERAGE, PositionErrors
from hstsdk.survey.reference_points import ReferencePoints
from hstsdk.survey.trajectory_segments import assign_segment_ids
from hstsdk.training.data.rng import DeviceRng
from hstsdk.training.data.sampler import BatchSampler
from hstsdk.training.validation_split import ValidationSplit

_ACCEPTANCE_RATE = 0.99
_DEVICE_AUGMENTATION, _MIN_AUGMENTED_COUNT = Augmentation(max_mixup_weight=0), 2000
_MAX_BATCH_SIZE, _MAX_CELLS_PER_BATCH = 1024, 2**21
_MAX_THRESHOLD = 0.99  # Below the OOD score of a scan with mostly unknown transmitters.
_MIN_RADIUS_SCALE = 0.1
_PRIOR_SAMPLE_COUNT = 25  # The prior's weight, in validation points or segments.
_SPACING_CORRECTION, _MIN_RESIDUAL = 0.8, 0.2  # Fractions of squared distances.
_INVERSE_TEMPERATURES = torch.linspace(1.0, 0.2, 17)  # Distribution shift never adds confidence.


@dataclass(frozen=True)
class Calibration:
    """The calibrated parameters, and the validation model's errors."""

    radius_scale: float
    outside_threshold: float
    inverse_temperature: float = 1.0
    held_out: ValidationSummary | None = None
    held_out_beacons: ValidationSummary | None = None


class _Predictions(NamedTuple):
    true_floor: Tensor
    floor: Tensor
    offset: Tensor
    spread: Tensor
    floor_confidence: Tensor
    ood_score: Tensor


def get_default_calibration(architecture: Architecture) -> Calibration:
    """Return the prior of `architecture`, for a survey without a validation split."""
    prior = architecture.prior or Prior(radius_scale=2.0, outside_threshold=_MAX_THRESHOLD)
    return Calibration(prior.radius_scale, prior.outside_threshold)


def calibrate(network: LocalizationNetwork, split: ValidationSplit, rng: DeviceRng) -> Calibration:
    """Calibrate on the validation scans of `split`, given a `network` trained on the others."""
    dataset, points = split.validation, ReferencePoints(split.validation)
    sampler = BatchSampler(points, rng)
    clean_batches = _predict(network, sampler)
    clean, clean_errors = _concatenate(clean_batches, dataset.floors)
    # Half of the mixed scans are augmented, because users' devices differ from the survey's.
    pass_count, augmented = math.ceil(_MIN_AUGMENTED_COUNT / len(dataset.xy)), []
    for _ in range(pass_count):
        augmented += _predict(network, sampler, _DEVICE_AUGMENTATION)
    mixed, mixed_errors = _concatenate(augmented + clean_batches * pass_count, dataset.floors)
    beacon_summary = None
    if dataset.has_wifi_and_beacons and (beacons := dataset.select_beacon_readings()).rssi.nnz:
        beacon_batches = _predict(network, BatchSampler(ReferencePoints(beacons), rng))
        beacon_summary = _summarize_errors(_concatenate(beacon_batches, dataset.floors)[1])

    clean_scale = _fit_radius_scale(clean, clean_errors)
    if prior := network.architecture.prior:
        scale, sample_count = _fit_radius_scale(mixed, mixed_errors), len(points)
        if prior.for_trajectories and dataset.is_trajectory_survey:
            # Test positions also lie between trajectories, and a segment is only one sample.
            prior, scale = prior.for_trajectories, max(scale, clean_scale)
            sample_count = len(np.unique(assign_segment_ids(dataset)))
        else:
            scale *= _compute_spacing_correction(mixed_errors, split)
        weight = sample_count / (sample_count + _PRIOR_SAMPLE_COUNT)
        scale = max(scale, _MIN_RADIUS_SCALE) ** weight * prior.radius_scale ** (1 - weight)
        threshold = max(_fit_threshold(clean), prior.outside_threshold)
    else:
        scale, threshold = max(clean_scale, _MIN_RADIUS_SCALE), _fit_threshold(mixed)
    return Calibration(
        scale,
        min(threshold, _MAX_THRESHOLD),
        _fit_inverse_temperature(mixed, mixed_errors),
        _summarize_errors(clean_errors),
        beacon_summary,
    )


def _summarize_errors(errors: PositionErrors) -> ValidationSummary:
    return msgspec.convert(errors.compute_summary(), ValidationSummary, from_attributes=True)


def _fit_radius_scale(predictions: _Predictions, errors: PositionErrors) -> float:
    ratios = errors.distance / predictions.spread.flatten().numpy()
    return float(np.quantile(ratios, RADIUS_COVERAGE))


def _fit_threshold(predictions: _Predictions) -> float:
    return float(np.quantile(predictions.ood_score.numpy(), _ACCEPTANCE_RATE))


def _fit_inverse_temperature(predictions: _Predictions, errors: PositionErrors) -> float:
    """Return the inverse temperature that minimizes the log loss of the floor confidence."""
    confidence = predictions.floor_confidence.flatten()
    confidence = apply_temperature_scaling(confidence, _INVERSE_TEMPERATURES[:, None])
    likelihood = torch.where(torch.tensor(errors.is_floor_hit), confidence, 1 - confidence)
    return float(_INVERSE_TEMPERATURES[likelihood.clamp(min=1e-4).log().sum(1).argmax()])


def _compute_spacing_correction(errors: PositionErrors, split: ValidationSplit) -> float:
    """Return the factor that removes from `errors` the distance to the nearest training point.

    A validation point is a whole spacing from the training points, but a test position is closer.
    """
    training, validation = split
    distances = [
        KDTree(training.xy[training.floor == i]).query(validation.xy[validation.floor == i])[0]
        for i in np.unique(validation.floor)
    ]
    error = max(float(np.quantile(errors.distance, RADIUS_COVERAGE)), 1e-6)
    fraction = (float(np.median(np.concatenate(distances))) / error) ** 2
    return math.sqrt(max(1 - _SPACING_CORRECTION * fraction, _MIN_RESIDUAL))


def _predict(
    network: LocalizationNetwork, sampler: BatchSampler, augmentation: Augmentation | None = None
) -> list[_Predictions]:
    """Return the predictions for each batch, without the scans that `augmentation` left empty."""
    batch_size = min(_MAX_BATCH_SIZE, _MAX_CELLS_PER_BATCH // network.site.transmitters)
    batches = []
    for rssi, floor, xy in sampler.iterate_sequentially(batch_size, augmentation):
        fix, mask = network.predict_fix(rssi), (rssi > MISSING_RSSI_DBM).any(1)
        columns = floor, fix.floor, fix.xy - xy, fix.spread, fix.floor_confidence, fix.doubt
        batches.append(_Predictions(*(column[mask] for column in columns)))
    return batches


def _concatenate(
    batches: list[_Predictions], floors: tuple[Floor, ...]
) -> tuple[_Predictions, PositionErrors]:
    predictions = _Predictions(*(torch.cat(column).cpu() for column in zip(*batches, strict=True)))
    return predictions, PositionErrors.from_offsets(
        predictions.offset.double().numpy(),
        [floors[index] for index in predictions.true_floor.tolist()],
        [floors[int(index)] for index in predictions.floor.flatten().tolist()],
    )
