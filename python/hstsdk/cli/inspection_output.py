"""The results of `inspect`, which go to stdout."""

from collections.abc import Sequence

from hstsdk.cli.output import print_floor_table
from hstsdk.core.floors import format_floor_name
from hstsdk.inspection.counts import DatasetCounts, FloorCoverage
from hstsdk.inspection.drift import Drift
from hstsdk.inspection.model_summary import ModelInspection
from hstsdk.inspection.survey_checks import SurveyInspection
from hstsdk.utils.text import format_count, format_truncated_list

_MAX_LISTED_ITEMS = 8


def print_inspection_result(result: SurveyInspection | ModelInspection | Drift) -> None:
    """Print `result` as text."""
    if isinstance(result, SurveyInspection):
        _print_survey(result)
    elif isinstance(result, ModelInspection):
        _print_model(result)
    else:
        _print_drift(result)


def _print_survey(result: SurveyInspection) -> None:
    _print_counts(result)
    spacing = f", about {result.spacing:g} apart" if result.spacing else ""
    devices = f", with {format_count(result.phones, 'device model')}" if result.phones else ""
    print(f"Collected at {format_count(result.points, 'point')}{spacing}{devices}.")
    _print_coverage(result.coverage)
    for finding in result.findings:
        print(f"\n* {finding.message}")
        if finding.items:
            print(f"  {format_truncated_list(finding.items, _MAX_LISTED_ITEMS)}")
        print(f"  {finding.advice}")
    if not result.findings:
        print("\nNo problems found.")


def _print_model(result: ModelInspection) -> None:
    print(f"A model of architecture {result.architecture}, trained on:")
    _print_counts(result)
    if result.latitude is not None:
        print(f"Centred at latitude {result.latitude:.5f}, longitude {result.longitude:.5f}.")
    _print_coverage(result.coverage)
    if result.held_out is None:
        print("\nIts accuracy is unknown: the survey had too few reference points to validate.")
    else:
        print(f"\nExpected accuracy, on {result.format_validation(result.held_out)}")
    if result.held_out_beacons:
        print(f"From beacons alone, on {result.format_validation(result.held_out_beacons)}")
    elif not result.beacons:
        print("It has no beacons, so it does not support iPhones.")


def _print_drift(result: Drift) -> None:
    _print_counts(result)
    for title, ids in (("Missing from the detection region", result.vanished), ("New", result.new)):
        suffix = f": {format_truncated_list(ids, _MAX_LISTED_ITEMS)}" if ids else "."
        print(f"{title}, {format_count(len(ids), 'transmitter')}{suffix}")
    if count := len(set(result.unheard) - set(result.vanished)):
        print(f"Not detected, but weak or out of range: {format_count(count, 'transmitter')}.")
    print(f"Rejected as outside: {format_count(result.refused, 'scan')}.")
    print(result.verdict)


def _print_counts(result: DatasetCounts) -> None:
    noun = "simulated scan" if result.simulated else "scan"
    counts = [format_count(result.scans, noun)] if result.scans else []
    beacons = format_count(result.beacons, "iBeacon")
    counts.append(f"{format_count(result.transmitters, 'transmitter')} ({beacons})")
    if result.floors:
        counts += format_count(result.buildings, "building"), format_count(result.floors, "floor")
    print(f"{', '.join(counts)}.")


def _print_coverage(floors: Sequence[FloorCoverage]) -> None:
    headers = (
        ("Scans", "Points", "Scans\nper point", "Spacing", "Extent") if floors[0].scans else ()
    )
    print()
    rows = ((format_floor_name(f.building, f.floor), _format_coverage(f)) for f in floors)
    print_floor_table(headers, rows)
    if headers:
        print("Lengths are in survey units.")


def _format_coverage(floor: FloorCoverage) -> list[str]:
    if not floor.scans or not floor.points:
        return []
    return [
        f"{floor.scans:,}",
        f"{floor.points:,}",
        f"{floor.scans / floor.points:.1f}",
        f"{floor.spacing:.1f}" if floor.spacing else "",
        f"{floor.width:.0f} x {floor.depth:.0f}",
    ]
