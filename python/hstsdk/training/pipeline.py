"""Trains a model on a whole survey, and calibrates it with a second, validation model."""

import logging
from functools import cache, partial
from os import PathLike
from pathlib import Path

import numpy as np

from hstsdk.architectures.checkpoint import serialize_weights
from hstsdk.architectures.registry import ARCHITECTURES
from hstsdk.artifacts.manifest import Manifest
from hstsdk.artifacts.model_directory import check_output_directory, write_model_directory
from hstsdk.core.projection import fit_frame
from hstsdk.core.transmitters import is_beacon
from hstsdk.errors import HstError
from hstsdk.survey.fingerprints import FingerprintDataset
from hstsdk.survey.loading import ColumnNames, Sources, read_survey
from hstsdk.survey.profile import build_survey_profile
from hstsdk.survey.reference_points import DEFAULT_GRID_SIZE, ReferencePoints
from hstsdk.survey.trajectory_segments import assign_timed_segment_ids
from hstsdk.tracking.imm_filter import STATE_SIZE
from hstsdk.training.calibration import calibrate, get_default_calibration
from hstsdk.training.data.rng import DeviceRng
from hstsdk.training.executor import ProgressCallback, select_device
from hstsdk.training.fitting import fit_networks
from hstsdk.training.validation_split import split_train_validation
from hstsdk.training.zone_partition import check_model_size

_logger = logging.getLogger(__name__)
_MAX_SEED = 2**32 - 1
_SPARSE_SCAN_QUANTILE = 0.01


def train(
    surveys: Sources = "demo",
    output: str | PathLike[str] = "model",
    *,
    arch: str = "hst-lite",
    seed: int = 0,
    device: str = "auto",
    crs: str | None = None,
    columns: ColumnNames = None,
    on_progress: ProgressCallback = lambda fraction: None,
) -> Manifest:
    """Train and calibrate a model, write its directory and return its manifest.

    Args:
        surveys: Anything that `read_survey` accepts.
        output: The model directory to write.
        arch: A key of `hstsdk.architectures.ARCHITECTURES`.
        seed: From 0 to 2**32 - 1. It determines the validation split and the weights.
        device: "auto", "cpu", "cuda" or "mps".
        crs: The planar system of x and y, which gives positions a latitude and longitude.
        columns: Column names by role, for those that are not detected automatically.
        on_progress: Called with the completed fraction of the training steps, from 0 to 1.

    Raises:
        HstError: An argument or the survey is invalid, or training diverged.
    """
    if arch not in ARCHITECTURES:
        raise HstError(f"architecture {arch}: unknown; choose from {', '.join(ARCHITECTURES)}")
    if not 0 <= seed <= _MAX_SEED:
        raise HstError(f"seed {seed}: must be from 0 to {_MAX_SEED}")
    architecture, torch_device = ARCHITECTURES[arch], select_device(device)
    check_output_directory(Path(output))
    survey = read_survey(surveys, columns=columns, crs=crs)

    frame = fit_frame(survey.xy, survey.crs)
    beacons = tuple(column for column, name in enumerate(survey.transmitters) if is_beacon(name))
    labels = frame.convert_to_offsets(survey.xy), survey.floor_index, survey.floors
    dataset = FingerprintDataset(survey.rssi, *labels, beacons, assign_timed_segment_ids(survey))
    get_points = cache(partial(ReferencePoints, dataset))
    point_sets = [get_points(architecture.grid_size)]
    check_model_size(architecture, point_sets[0], survey.name)

    _logger.info("Training %s on %s with seed %d", arch, torch_device, seed)
    if split := split_train_validation(get_points(DEFAULT_GRID_SIZE), seed):
        point_sets.append(ReferencePoints(split.training, architecture.grid_size))
    networks = fit_networks(architecture, point_sets, seed, torch_device, on_progress)
    if split:
        calibration = calibrate(networks[1], split, DeviceRng(seed, torch_device))
    else:
        calibration = get_default_calibration(architecture)
    network = networks[0].cpu()
    config = architecture.resolve_config(network.site) if architecture.resolve_config else None
    _logger.debug("Resolved config: %s", config)
    _logger.debug("%s", calibration)

    network.radius_scale.fill_(calibration.radius_scale * frame.metres_per_unit)
    network.floor_sharpness.fill_(calibration.inverse_temperature)
    network.few_transmitters.fill_(np.quantile(np.diff(survey.rssi.indptr), _SPARSE_SCAN_QUANTILE))
    manifest = Manifest(
        architecture=arch,
        revision=architecture.revision,
        config=config,
        transmitters=survey.transmitters,
        floors=survey.floors,
        origin=frame.origin,
        georeference=frame.georeference,
        outside_threshold=calibration.outside_threshold,
        held_out=calibration.held_out,
        held_out_beacons=calibration.held_out_beacons,
        seed=seed,
        simulated=survey.simulated,
        profile=build_survey_profile(survey, get_points(DEFAULT_GRID_SIZE)),
        tracker_state=STATE_SIZE,  # So that the directory and its exports have the same manifest.
    )
    return write_model_directory(Path(output), manifest, partial(serialize_weights, network))
