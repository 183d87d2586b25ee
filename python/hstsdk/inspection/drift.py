"""Detects environment drift from unlabelled scans, which the model itself localizes."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from hstsdk.artifacts.manifest import Manifest
from hstsdk.core.transmitters import is_beacon
from hstsdk.evaluation.predictions import estimate_scans
from hstsdk.inference.localizer import Localizer
from hstsdk.inspection.counts import DatasetCounts, count_dataset
from hstsdk.survey.dataset import Survey
from hstsdk.utils.text import format_count

_MIN_SCAN_COUNT, _MIN_DETECTION_RATE = 5, 0.1
_MISSING_FRACTION_THRESHOLD, _REJECTED_FRACTION_THRESHOLD = 0.2, 0.1


@dataclass(frozen=True)
class Drift(DatasetCounts):
    """The result of `inspect` against a model. Its fields are the JSON keys in docs/checking.md."""

    survey_again: bool | None
    """None if the scans or the model give too little evidence."""
    verdict: str
    checked: int
    """The number of transmitters with enough scans in their detection regions."""
    vanished: tuple[str, ...]
    """The checked transmitters that are no longer detected there."""
    unheard: tuple[str, ...]
    new: tuple[str, ...]
    refused: int
    notes: tuple[str, ...]


def inspect_drift(localizer: Localizer, scans: Survey) -> Drift:
    """Compare `scans` with the survey profile of `localizer`. Their positions are not used."""
    manifest, estimates = localizer.manifest, estimate_scans(localizer, scans)
    rejected_count = int(estimates.is_rejected.sum())
    rates = dict(_compute_detection_rates(manifest, scans, estimates))
    missing = tuple(name for name, rate in rates.items() if rate < _MIN_DETECTION_RATE)
    known, detected = set(manifest.transmitters), set(scans.transmitters)
    by_frequency = np.argsort(-scans.rssi.count_nonzero(axis=0), kind="stable")
    survey_again, verdict = _assess_drift(
        manifest, len(missing), len(rates), rejected_count, len(scans)
    )
    # An iPhone cannot scan Wi-Fi, which is no evidence of drift.
    notes = (
        f"{scans.name}: no {'beacons' if is_ble else 'Wi-Fi'} in these scans, "
        "so that part of the model is not checked"
        for is_ble in set(map(is_beacon, known)) - set(map(is_beacon, detected))
    )
    floors = [floor for floor in scans.floors if floor.building or floor.label]
    scan_count = len(scans) + scans.empty_scans
    return Drift(
        **asdict(count_dataset(scan_count, scans.transmitters, floors, scans.simulated)),
        survey_again=survey_again,
        verdict=verdict,
        checked=len(rates),
        vanished=missing,
        unheard=tuple(name for name in manifest.transmitters if name not in detected),
        new=tuple(name for i in by_frequency if (name := scans.transmitters[i]) not in known),
        refused=rejected_count,
        notes=(*scans.notes, *notes),
    )


def _compute_detection_rates(
    manifest: Manifest, scans: Survey, estimates: pd.DataFrame
) -> Iterator[tuple[str, float]]:
    """For each detection region with enough `estimates`, yield its transmitter's detection rate."""
    x, y = manifest.frame.convert_to_offsets(estimates[["x", "y"]].to_numpy()).T
    floor, rssi = estimates.floor.to_numpy(), scans.rssi.T.tocsr()
    rows = {name: row for row, name in enumerate(scans.transmitters)}
    scanned_kinds = set(map(is_beacon, scans.transmitters))
    for region in manifest.profile.detection_regions if manifest.profile else ():
        name = manifest.transmitters[region.transmitter]
        mask = (floor == region.floor) & (np.hypot(x - region.x, y - region.y) <= region.radius)
        if mask.sum() >= _MIN_SCAN_COUNT and is_beacon(name) in scanned_kinds:
            yield name, np.mean(rssi[rows[name]].toarray()[mask] < 0) if name in rows else 0.0


def _assess_drift(
    manifest: Manifest, missing_count: int, checked_count: int, rejected_count: int, scan_count: int
) -> tuple[bool | None, str]:
    """Return whether a new survey is needed, or None if that is undetermined, and the reason."""
    checked = format_count(checked_count, "checked transmitter")
    evidence = f"{missing_count:,} of {checked} missing or moved"
    if checked_count and missing_count >= _MISSING_FRACTION_THRESHOLD * checked_count:
        return True, f"Survey again: {evidence}."
    if rejected_count >= max(_REJECTED_FRACTION_THRESHOLD * scan_count, _MIN_SCAN_COUNT):
        evidence = f"the model rejects {rejected_count / scan_count:.0%} of them as outside"
        return True, f"Survey again, if these scans are from the surveyed area: {evidence}."
    if manifest.profile is None:
        return None, "Undetermined: the model has no survey profile. Retrain it from its survey."
    if not checked_count:
        return None, "Undetermined: too few scans. Record several dozen per floor, spread over it."
    return False, f"No new survey is needed: {evidence}."
