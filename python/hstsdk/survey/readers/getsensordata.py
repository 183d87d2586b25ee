"""Reads GetSensorData logs: one sensor event per line, with waypoints in the POSI lines.

Readings are grouped into scans as the Android scanner would have delivered them.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from hstsdk.core.floors import Floor
from hstsdk.core.rssi import is_valid_rssi
from hstsdk.core.transmitters import is_beacon, is_radio_address, normalize_id
from hstsdk.errors import SurveyError
from hstsdk.limits import check_survey_size
from hstsdk.survey.builder import ScanLabel, SurveyBuilder
from hstsdk.survey.dataset import ScanMetadata, Survey
from hstsdk.survey.tabular.cell_parsing import parse_rssi
from hstsdk.survey.tabular.column_schema import ColumnSchema, ReadOptions
from hstsdk.survey.tabular.raw_table import create_row_error, ignore_truncated_row
from hstsdk.survey.tabular.row_parsing import MAX_COORDINATE, RowParser
from hstsdk.survey.trajectories import Waypoint, interpolate_waypoints
from hstsdk.utils.text import format_count

_WAYPOINT_SCHEMA = ColumnSchema(["floor", "building", "lon", "lat"], (2, 3), True, 0, 1)
_EVENT_LINE = re.compile(r"(WIFI|BLE4|POSI|ACCE|GYRO|MAGN|AHRS|PRES|LIGH|GNSS|SOUN);\d+(\.\d+)?;")
_DEVICE_LINE = re.compile(r"%\s*(?:Manufacturer|Model):\s*(.*\S)")
_SCAN_WINDOW_S = 0.25  # The timestamps of the lines of one Wi-Fi scan lie within this.
_BEACON_WINDOW_S = 2.0
_DEGREE_DECIMALS = 10


class _Reading(NamedTuple):
    seconds: float
    line: int
    id: str
    rssi_dbm: float
    sensor_seconds: float = math.inf
    """The time of a Wi-Fi detection, on the sensor's clock."""
    ssid: str = ""


@dataclass
class _Log:
    device_names: list[str] = field(default_factory=list)
    waypoints: list[Waypoint] = field(default_factory=list)
    wifi: list[_Reading] = field(default_factory=list)
    beacons: list[_Reading] = field(default_factory=list)
    other_frame_count: int = 0


def matches_format(head: list[str]) -> bool:
    """Return whether the non-blank first lines `head` are in this format."""
    has_title = head[0].startswith("%") and "GetSensorData" in head[0]
    first_event = next((text for text in head if text[0] != "%"), "")
    return has_title or bool(_EVENT_LINE.match(first_event))


def read_log(name: str, lines: Iterable[str], options: ReadOptions) -> Survey:
    """Read the `lines` of the file `name`."""
    builder, log = SurveyBuilder(name), _Log()
    with ignore_truncated_row(builder.notes):
        _parse_lines(name, lines, log)
    if count := log.other_frame_count:
        builder.notes.append(f"dropped {format_count(count, 'BLE frame')} without an iBeacon id")
    if not (scans := list(_group_scans(log))):
        raise SurveyError(f"{name}: the log has no Wi-Fi scans and no iBeacons")

    parser, waypoints = RowParser(builder, _WAYPOINT_SCHEMA), sorted(log.waypoints)
    for seconds, readings in scans:
        metadata = ScanMetadata(" ".join(log.device_names), "", seconds)
        label = ScanLabel(None, Floor("", "", 0.0), metadata, readings[0].line)
        if options.requires_positions:
            if (point := interpolate_waypoints(waypoints, seconds)) is None:
                continue
            position = round(point.x, _DEGREE_DECIMALS), round(point.y, _DEGREE_DECIMALS)
            floor = parser.parse_floor(point.line, [point.floor, point.building])
            label = ScanLabel(position, floor, metadata, label.line, point.line)
        _add_scan(builder, label, readings)
    if not builder.labels:
        raise SurveyError(
            f"{name}: no scan lies between two POSI waypoints, so none has a position"
        )
    if count := len(scans) - len(builder.labels):
        dropped = format_count(count, "scan")
        builder.notes.append(f"dropped {dropped} not between two waypoints on one floor")
    return parser.build_survey()


def _add_scan(builder: SurveyBuilder, label: ScanLabel, readings: list[_Reading]) -> None:
    scan = builder.add_scan(label)
    times = (reading.sensor_seconds for reading in readings)
    newest = max(filter(math.isfinite, times), default=0)
    for _, line, raw_id, rssi_dbm, sensor_seconds, ssid in readings:
        if is_valid_rssi(rssi_dbm):
            age_ms = 1000 * (newest - sensor_seconds)
            builder.add_reading(line, scan, raw_id, rssi_dbm, age_ms, ssid)
        else:
            builder.missing_values.add(f"{rssi_dbm:g}")


def _parse_lines(name: str, lines: Iterable[str], log: _Log) -> None:
    for line, raw_text in enumerate(lines, 1):
        if not raw_text.lstrip().startswith(("WIFI", "BLE4", "POSI", "%")):
            continue
        text, location = raw_text.encode(errors="replace").decode().strip(), f"{name}, line {line}"
        if (device := _DEVICE_LINE.match(text)) and device[1] not in log.device_names:
            log.device_names.append(device[1])
        try:
            _add_event(log, line, [part.strip() for part in text.rstrip(";").split(";")])
        except (ValueError, IndexError) as cause:
            message = f"{location}: a {text[:4]} line has a missing or invalid field"
            raise create_row_error(message, raw_text) from cause
        check_survey_size(location, 0, 0, len(log.wifi) + len(log.beacons))


def _add_event(log: _Log, line: int, fields: list[str]) -> None:
    match fields:
        case ["POSI", seconds, _, latitude, longitude, floor, building, *_]:
            x, y = _parse_float(longitude, MAX_COORDINATE), _parse_float(latitude, MAX_COORDINATE)
            log.waypoints.append(Waypoint(_parse_float(seconds), line, x, y, floor, building))
        case ["WIFI", seconds, sensor_seconds, *rest, rssi]:
            # Older versions write no frequency, and an SSID may contain semicolons.
            index = -1 if ":" in rest[-1] else -2
            if not is_radio_address(normalize_id(bssid := rest[index]) or bssid):
                raise ValueError(bssid)
            values = _parse_dbm(rssi), _parse_float(sensor_seconds), ";".join(rest[:index])
            log.wifi.append(_Reading(_parse_float(seconds), line, bssid, *values))
        case ["BLE4", seconds, "iBeacon", _, rssi, _, major, minor, uuid]:
            if not is_beacon(beacon := normalize_id(f"ibeacon:{uuid}:{major}:{minor}") or ""):
                raise ValueError(beacon)
            if is_valid_rssi(rssi_dbm := _parse_float(rssi)):
                log.beacons.append(_Reading(_parse_float(seconds), line, beacon, min(rssi_dbm, -1)))
        case ["BLE4", _, _, _, _, *_]:
            log.other_frame_count += 1
        case ["POSI" | "WIFI" | "BLE4", *_]:
            raise ValueError(fields)


def _parse_float(text: str, limit: float = 1e12) -> float:
    if not abs(value := float(text)) < limit:
        raise ValueError(text)
    return value


def _parse_dbm(text: str) -> float:
    """Parse `text` in dBm. A missing-value sentinel keeps its value, which a note reports."""
    if (value := _parse_float(text)) > 0 or (rssi_dbm := parse_rssi(text)) is None:
        raise ValueError(text)
    return value and min(value, rssi_dbm)


def _group_scans(log: _Log) -> Iterator[tuple[float, list[_Reading]]]:
    """Yield the time and readings of each scan. A beacon's RSSI is its mean over a window."""
    wifi_scans: dict[float, list[_Reading]] = defaultdict(list)
    start = -math.inf
    for reading in sorted(log.wifi):
        if reading.seconds - start > _SCAN_WINDOW_S:
            start = reading.seconds
        wifi_scans[start].append(reading)
    frames = sorted(log.beacons)
    times = [frame.seconds for frame in frames]
    # Without Wi-Fi, the scanner delivers one scan per second.
    for seconds in wifi_scans or sorted({float(math.ceil(time)) for time in times}):
        beacons: dict[str, list[_Reading]] = defaultdict(list)
        window = slice(bisect_left(times, seconds - _BEACON_WINDOW_S), bisect_right(times, seconds))
        for frame in frames[window]:
            beacons[frame.id].append(frame)
        means = [
            group[0]._replace(rssi_dbm=fmean(frame.rssi_dbm for frame in group))
            for group in beacons.values()
        ]
        yield seconds, wifi_scans.get(seconds, []) + means
