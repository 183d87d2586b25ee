"""Measures a survey's coverage, and checks it for data quality problems."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import median

import numpy as np

from hstsdk.artifacts.manifest import CoverageSummary
from hstsdk.core.transmitters import is_beacon, is_radio_address
from hstsdk.inspection.counts import DatasetCounts, FloorCoverage, count_dataset, label_coverage
from hstsdk.inspection.mobile_transmitters import find_mobile_transmitters
from hstsdk.survey.bloom_filter import compute_scan_digests
from hstsdk.survey.dataset import Survey
from hstsdk.survey.profile import compute_floor_coverage
from hstsdk.utils.text import format_count

_MIN_POINT_COUNT, _MIN_FRACTION_OF_MEDIAN, _MAX_SPACING = 10, 0.25, 8.0
_MIN_DETECTED_COUNT, _MAX_SPARSE_SCAN_FRACTION = 3, 0.25
_IPHONE_ADVICE = "iPhones cannot scan Wi-Fi. To support them, install iBeacons and survey again."
_ADVICE_BY_KIND = {
    "duplicates": "They add no information. Check that no file is given twice. A phone returns "
    "a cached scan when polled too often, so wait longer, or disable Android's scan throttling.",
    "empty_scans": "Training omits them. If the phone's radio was off, scan those points again. "
    "If no transmitter is in range there, add a beacon.",
    "thin_floors": "Survey a point every 2 to 4 m, wherever people walk.",
    "few_transmitters": "That is too few to estimate a position. Add beacons, and survey again.",
    "distant_transmitters": "Each may be a mobile hotspot, a moved access point, or beacons that "
    "share an id. Delete a hotspot's readings. Give each beacon its own major and minor.",
    "named_transmitters": "Phones report addresses. Use those as the survey's ids, or map them "
    "to these names in your app.",
    "few_beacons": _IPHONE_ADVICE,
}


@dataclass(frozen=True)
class Finding:
    """A failed check. `items` are the affected floors or transmitters, most severe first."""

    kind: str
    count: int
    message: str
    advice: str
    items: tuple[str, ...] = ()


@dataclass(frozen=True)
class SurveyInspection(DatasetCounts):
    """The result of `inspect` for a survey. Its fields are the JSON keys in docs/checking.md."""

    phones: int
    points: int
    spacing: float | None
    coverage: tuple[FloorCoverage, ...]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def inspect_survey(survey: Survey) -> SurveyInspection:
    """Measure and check `survey`."""
    coverage, scan_count = compute_floor_coverage(survey), len(survey) + survey.empty_scans
    spacings = [floor.spacing for floor in coverage if floor.spacing is not None]
    return SurveyInspection(
        **asdict(count_dataset(scan_count, survey.transmitters, survey.floors, survey.simulated)),
        phones=len(set(survey.devices) - {""}),
        points=sum(floor.points for floor in coverage),
        spacing=round(median(spacings), 1) if spacings else None,
        coverage=label_coverage(survey.floors, coverage),
        findings=(*_check_scans(survey, coverage), *_check_transmitters(survey)),
        notes=survey.notes,
    )


def _create_finding(
    kind: str, problem: str, count: int, noun: str, items: Sequence[str] = ()
) -> Finding:
    message = f"{problem}: {format_count(count, noun)}."
    return Finding(kind, count, message, _ADVICE_BY_KIND[kind], tuple(items))


def _check_scans(survey: Survey, coverage: Sequence[CoverageSummary]) -> Iterator[Finding]:
    if count := len(survey) - len(np.unique(compute_scan_digests(survey))):
        yield _create_finding("duplicates", "Duplicate position and readings", count, "scan")
    if count := survey.empty_scans:
        yield _create_finding("empty_scans", "No transmitter detected", count, "scan")
    if floors := _describe_sparse_floors(survey, coverage):
        yield _create_finding("thin_floors", "Sparse coverage", len(floors), "floor", floors)
    count = int((np.diff(survey.rssi.indptr) < _MIN_DETECTED_COUNT).sum())
    if count > _MAX_SPARSE_SCAN_FRACTION * len(survey):
        problem = f"Fewer than {_MIN_DETECTED_COUNT} transmitters detected"
        yield _create_finding("few_transmitters", problem, count, "scan")


def _describe_sparse_floors(survey: Survey, coverage: Sequence[CoverageSummary]) -> list[str]:
    min_points = max(_MIN_POINT_COUNT, _MIN_FRACTION_OF_MEDIAN * median(c.points for c in coverage))
    floors = sorted(zip(survey.floors, coverage, strict=True), key=lambda pair: pair[1].points)
    return [
        f"{floor.name} ({format_count(summary.points, 'point')}"
        + (f", {summary.spacing:g} apart)" if summary.spacing else ")")
        for floor, summary in floors
        if summary.points < min_points or (summary.spacing or 0) > _MAX_SPACING
    ]


def _check_transmitters(survey: Survey) -> Iterator[Finding]:
    if ids := [f"{name} ({span:.0f} apart)" for name, span in find_mobile_transmitters(survey)]:
        problem = "Detected at implausibly distant positions"
        yield _create_finding("distant_transmitters", problem, len(ids), "transmitter", ids)
    if ids := [name for name in survey.transmitters if not is_radio_address(name)]:
        problem = "Neither a MAC address nor an iBeacon"
        yield _create_finding("named_transmitters", problem, len(ids), "transmitter", ids)
    beacon_mask = np.array([is_beacon(name) for name in survey.transmitters])
    count = int((survey.rssi.astype(bool) @ beacon_mask.astype(int) < _MIN_DETECTED_COUNT).sum())
    if not beacon_mask.any():
        yield Finding("no_beacons", 0, "The survey has no beacons.", _IPHONE_ADVICE)
    elif count > len(survey) / 2 and not beacon_mask.all():
        problem = f"Fewer than {_MIN_DETECTED_COUNT} beacons detected"
        yield _create_finding("few_beacons", problem, count, "scan")
