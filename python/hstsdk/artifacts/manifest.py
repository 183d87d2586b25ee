"""The stored schema of everything about a model except its weights. Field names are stored keys."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec

from hstsdk.core.coordinate_frame import CoordinateFrame, Georeference
from hstsdk.core.floors import Floor
from hstsdk.errors import ModelError

FORMAT = "hstsdk"
FORMAT_VERSION = 1
BLANK_SHA256 = "0" * 64


@dataclass(frozen=True)
class ValidationSummary:
    """A validation model's hit rates, and its EvAAL errors in survey units."""

    scans: int
    building_hit: float
    floor_hit: float
    mean_error: float
    median_error: float
    p95_error: float


class CoverageSummary(NamedTuple):
    """One floor's survey coverage, in survey units. Stored as an array, in this order."""

    scans: int
    points: int
    spacing: float | None
    """The median nearest-neighbor distance. None for a single point."""
    width: float
    depth: float


class DetectionRegion(NamedTuple):
    """A disc, at an offset from the origin, where most scans detected a transmitter. An array."""

    transmitter: int
    floor: int
    x: int
    y: int
    radius: int


@dataclass(frozen=True)
class BloomFilter:
    """The digests of the training scans. `hashes` is the number of bits set per scan."""

    hashes: int
    bits: bytes


class SurveyProfile(msgspec.Struct, frozen=True, rename={"detection_regions": "haunts"}):
    """Statistics of the training survey, for `inspect` and `evaluate`. It has no RSSI values."""

    floors: tuple[CoverageSummary, ...]
    detection_regions: tuple[DetectionRegion, ...]
    scans: BloomFilter


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """A model's metadata, which every export embeds. docs/model-format.md defines each key."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    sha256: str = BLANK_SHA256
    architecture: str
    revision: int = 1
    config: dict[str, object] | None = field(default=None, hash=False)
    transmitters: tuple[str, ...]
    floors: tuple[Floor, ...]
    origin: tuple[float, float]
    georeference: Georeference | None
    outside_threshold: float
    held_out: ValidationSummary | None
    held_out_beacons: ValidationSummary | None = None
    seed: int
    simulated: bool
    profile: SurveyProfile | None = None
    tracker_state: int = 0

    @property
    def frame(self) -> CoordinateFrame:
        """The coordinate frame of the model's positions."""
        return CoordinateFrame(self.origin, self.georeference)

    def to_json(self) -> bytes:
        """Serialize to compact JSON, with the keys in field order."""
        return msgspec.json.encode(self)


@dataclass(frozen=True)
class _Header:
    """The two fields that every format version has."""

    format: str
    format_version: int


def check_format_version(version: int, source: Path) -> None:
    """Raise `ModelError` for `source` if `version` is newer than this release supports."""
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{source}: model format version {version} is newer than this hstsdk reads "
            f"({FORMAT_VERSION}); upgrade hstsdk"
        )


def parse_manifest(text: bytes | str, source: Path) -> Manifest:
    """Parse the JSON `text`, or raise `ModelError` for `source`."""
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format != FORMAT:
            raise ModelError(f"{source}: not an hstsdk manifest")
        check_format_version(header.format_version, source)
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as cause:
        raise ModelError(f"{source}: corrupt, or not an hstsdk manifest ({cause})") from cause


def check_sha256(expected: str, actual: str, source: Path) -> None:
    """Raise `ModelError` for `source` if the hex digests `expected` and `actual` differ."""
    if expected != actual:
        raise ModelError(
            f"{source}: truncated, corrupt or edited "
            f"(SHA-256 mismatch: expected {expected[:16]!r}, found {actual[:16]!r})"
        )
