"""Summarizes a model's coverage, validation error and iPhone support."""

from dataclasses import asdict, dataclass

from hstsdk.artifacts.manifest import Manifest, ValidationSummary
from hstsdk.core.coordinate_frame import get_unit_name
from hstsdk.inspection.counts import DatasetCounts, FloorCoverage, count_dataset, label_coverage
from hstsdk.utils.text import format_count


@dataclass(frozen=True)
class ModelInspection(DatasetCounts):
    """The result of `inspect` for a model. `latitude` and `longitude` are the survey's centre."""

    architecture: str
    coverage: tuple[FloorCoverage, ...]
    latitude: float | None
    longitude: float | None
    metres_per_unit: float
    held_out: ValidationSummary | None
    held_out_beacons: ValidationSummary | None

    @property
    def iphone_advice(self) -> list[str]:
        """Sentences on the model's limits on an iPhone. Empty if it has only beacons."""
        if not self.beacons:
            return [
                "An iPhone will have no live input for this model: iPhones cannot scan Wi-Fi, and "
                "the survey has no iBeacons with ids like ibeacon:<uuid>:<major>:<minor>."
            ]
        if self.beacons == self.transmitters:
            return []
        advice = [
            "iPhones cannot scan Wi-Fi, so they detect only "
            f"{format_count(self.beacons, 'iBeacon')} of this model's {self.transmitters:,} "
            "transmitters."
        ]
        if not (self.held_out and self.held_out_beacons):
            return [*advice, "Its beacon-only accuracy is unknown: evaluate it on iPhone scans."]
        advice.append(f"From beacons alone, on {self.format_validation(self.held_out_beacons)}")
        if count := self.held_out.scans - self.held_out_beacons.scans:
            advice.append(f"Another {format_count(count, 'held-out scan')} detected no beacon.")
        return advice

    def format_validation(self, summary: ValidationSummary) -> str:
        """Format `summary`, which is `held_out` or `held_out_beacons`, in the model's unit."""
        return (
            f"{format_count(summary.scans, 'scan')} from held-out reference points: "
            f"mean error {summary.mean_error:.2f} {get_unit_name(self.metres_per_unit)}, "
            f"median {summary.median_error:.2f}, 95th percentile {summary.p95_error:.2f}, "
            f"floor hit rate {summary.floor_hit:.1%}."
        )


def inspect_model(manifest: Manifest) -> ModelInspection:
    """Summarize the model that `manifest` describes."""
    frame, coverage = manifest.frame, manifest.profile.floors if manifest.profile else ()
    latitude, longitude = frame.convert_to_degrees(*frame.origin)
    scans = sum(floor.scans for floor in coverage) or None
    return ModelInspection(
        **asdict(count_dataset(scans, manifest.transmitters, manifest.floors, manifest.simulated)),
        architecture=manifest.architecture,
        coverage=label_coverage(manifest.floors, coverage),
        latitude=latitude,
        longitude=longitude,
        metres_per_unit=frame.metres_per_unit,
        held_out=manifest.held_out,
        held_out_beacons=manifest.held_out_beacons,
    )
