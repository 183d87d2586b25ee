"""Identifies the role of each column from a table's header."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from hstsdk.core.transmitters import is_radio_address, normalize_id
from hstsdk.errors import SurveyError
from hstsdk.utils.text import format_truncated_list, normalize_name

_AXIS_NAMES = "{} pos{} {}pos {}m {}coord coord{} {}coordinate position{} {}position location{}"
_PLANAR_NAMES = [
    *((name.format("x"), name.format("y")) for name in _AXIS_NAMES.split()),
    *(("ecoord", "ncoord"), ("easting", "northing"), ("east", "north")),
]
_GEOGRAPHIC_NAMES = [
    (x, y) for x in ("longitude", "lon", "lng", "long") for y in ("latitude", "lat")
]
NAMES_BY_ROLE = {
    role: names.split()
    for role, names in {
        "floor": "floor floorid floorname floornumber floorno floorlabel floorlevel storey story "
        "etage stockwerk geschoss piso planta andar verdieping",
        "level": "level",
        "building": "building buildingid buildingname buildingnumber buildingno bldg "
        "batiment gebaude edificio gebouw",
        "device": "device phone devicemodel phonemodel devicename phonename deviceid phoneid",
        "scan": "scan scanid scanno scannumber scanindex fingerprintid sampleid",
        "time": "timestamp timestampms time timems datetime seconds",
        "walk": "walk walkid track trackid trace trajectory",
        "id": "bssid mac macaddress transmitter transmitterid beacon beaconid ap apid id",
        "rssi": "rssi rss rssidbm signal signalstrength signallevel dbm",
        "age_ms": "agems",
        "ssid": "ssid",
    }.items()
}
_ROLES = ("x", "y", "lon", "lat", *NAMES_BY_ROLE)
_REPEATABLE_ROLES = ("device", "time", "walk", "ssid")
_LONG_TABLE_NAMES = {"bssid", "mac", *NAMES_BY_ROLE["rssi"]}
_LABEL_NAMES = {
    *(name for role in ("floor", "level", "building") for name in NAMES_BY_ROLE[role]),
    *(name for pair in _PLANAR_NAMES + _GEOGRAPHIC_NAMES for name in pair),
}
_METADATA_NAME = re.compile(
    r"(user|surveyor|phone|device|space|room|scene|sample|scan|walk|point|location|row|label)?"
    r"(id|name|no|number|model|index|count|times?)?"
    r"|(date|time|user|phone|device)[a-z]*|[a-z]*(time|timestamp|offset)(ms|s|utc)?|agems"
    r"|unnamed\d*|relativeposition|notes?|comments?"
    r"|z|posz|alt(itude)?|elevation|height|gps\w*|\w*(longitude|latitude)\w*"
    r"|(heading|bearing|azimuth|orientation|angle|yaw|pitch|roll)(deg|degrees)?"
    r"|(acc|gyr|mag)[a-z]*[xyz]|temp(erature)?|pressure|txpower|noise"
)
_NUMBERED_TRANSMITTER = re.compile(r"(w?ap|mac|beacon|ble|rssi?)\d+")
_UNSUPPORTED_UNIT = re.compile(r"[(\[]\s*(cm|mm|km|px|pixels?|ft|feet|in)\s*[)\]]", re.IGNORECASE)


@dataclass(frozen=True)
class ReadOptions:
    """`columns` has the caller's column names by role. Positions are ignored unless required."""

    columns: Mapping[str, str]
    requires_positions: bool = True

    def __post_init__(self) -> None:
        for role in self.columns:
            if role not in _ROLES:
                raise SurveyError(f"columns: unknown role {role}; choose from {', '.join(_ROLES)}")
        if len(set(map(normalize_name, self.columns.values()))) < len(self.columns):
            raise SurveyError("columns: one column is named for two roles")


class ReadingColumns(NamedTuple):
    """The column indices that are specific to a table with one row per reading."""

    id: int
    rssi: int
    scan: int | None = None
    age_ms: int | None = None
    ssid: int | None = None


@dataclass(frozen=True)
class ColumnSchema:
    """The column index of each role."""

    names: list[str]
    axes: tuple[int, ...]
    """x and y, or empty if positions are ignored."""
    is_geographic: bool
    """Whether the axes are named longitude and latitude, which some surveys use for metres."""
    floor: int | None
    building: int | None
    level: int | None = None
    """The levels of floors whose labels have no number. Without a floor column, also `floor`."""
    device: int | None = None
    time: int | None = None
    walk: int | None = None
    candidates: dict[int, str] = field(default_factory=dict)
    """The normalized id of each column that may be a transmitter."""
    reading: ReadingColumns | None = None
    named_roles: frozenset[str] = frozenset()
    """The roles that `ReadOptions.columns` assigned."""

    def describe_unused_columns(self, reading_columns: Iterable[int | None]) -> list[str]:
        """Return a note on the columns that have no role and are not in `reading_columns`."""
        used = {*self.axes, self.floor, self.level, self.building, *reading_columns}
        used |= {self.device, self.time, self.walk}
        unused = [name for column, name in enumerate(self.names) if name and column not in used]
        note = f"columns not used: {format_truncated_list(unused, 12)}"
        return [note] if unused and self.axes else []


def is_header(cells: Sequence[str], options: ReadOptions) -> bool:
    """Return whether `cells` name the columns that `options` requires."""
    header = _HeaderMatcher(cells, options, location=None)
    if header.find_axes()[0]:
        return True
    return not options.requires_positions and (
        header.find_column("rssi") is not None
        or header.find_column("id") is not None
        or any(map(is_named_like_transmitter, cells))
    )


def is_named_like_transmitter(name: str) -> bool:
    """Return whether `name` is a MAC address, an iBeacon id, or numbered like WAP001."""
    is_address = is_radio_address(normalize_id(name) or "")
    return is_address or bool(_NUMBERED_TRANSMITTER.fullmatch(normalize_column_name(name)))


def identify_columns(cells: Sequence[str], options: ReadOptions, location: str) -> ColumnSchema:
    """Return the schema of the header `cells`, or raise `SurveyError` for `location`."""
    header = _HeaderMatcher(cells, options, location)
    axes, is_geographic = header.find_axes()
    if options.requires_positions:
        header.check_axes(axes)
    floor, level = header.find_column("floor"), header.find_column("level")
    candidates = {
        column: transmitter
        for column, key in enumerate(header.keys)
        if key and key not in _LABEL_NAMES and not _METADATA_NAME.fullmatch(key)
        if (transmitter := normalize_id(header.names[column]))
    }
    reading = None
    is_long = _LONG_TABLE_NAMES & set(header.keys) or {"id", "rssi"} & header.named.keys()
    if is_long or (level is not None and candidates.keys() <= {header.find_column("id")}):
        transmitter_id, rssi = header.find_column("id"), header.find_column("rssi")
        if rssi is None:  # Android calls the RSSI "level".
            rssi, level = level, None
        if transmitter_id is None or rssi is None:
            raise SurveyError(
                f"{location}: no {'id' if transmitter_id is None else 'rssi'} column; a table with "
                "one row per reading needs both, so name them, as in --columns id=Radio,rssi=Power"
            )
        optional = map(header.find_column, ReadingColumns._fields[2:])
        reading, candidates = ReadingColumns(transmitter_id, rssi, *optional), {}
    return ColumnSchema(
        header.names,
        axes if options.requires_positions else (),
        is_geographic,
        level if floor is None else floor,
        header.find_column("building"),
        level,
        header.find_column("device"),
        header.find_column("time"),
        header.find_column("walk"),
        candidates,
        reading,
        frozenset(header.named),
    )


class _HeaderMatcher:
    """With a `location`, a duplicate column name is an error."""

    def __init__(self, cells: Sequence[str], options: ReadOptions, location: str | None) -> None:
        self.names, self._location = [cell.strip() for cell in cells], location
        exact_names = [normalize_name(name) for name in self.names]
        self.named = {
            role: exact_names.index(normalize_name(name))
            for role, name in options.columns.items()
            if normalize_name(name) in exact_names
        }
        self.keys = [normalize_column_name(name) or name for name in self.names]
        for column in self.named.values():
            self.keys[column] = ""  # A column that the caller has named matches no other role.

    def find_column(self, role: str, aliases: Sequence[str] = ()) -> int | None:
        if role in self.named:
            return self.named[role]
        key = next((key for key in aliases or NAMES_BY_ROLE[role] if key in self.keys), None)
        if key is None:
            return None
        if self._location and role not in _REPEATABLE_ROLES and self.keys.count(key) > 1:
            raise SurveyError(f"{self._location}: two columns are named {key}")
        return self.keys.index(key)

    def find_axes(self) -> tuple[tuple[int, ...], bool]:
        """Return the x and y columns, if any, and whether their names are geographic."""
        kinds = [("x", "y", _PLANAR_NAMES), ("lon", "lat", _GEOGRAPHIC_NAMES)]
        if {"lon", "lat"} & self.named.keys():
            kinds.reverse()
        for x_role, y_role, pairs in kinds:
            for x_name, y_name in pairs:
                x, y = self.find_column(x_role, [x_name]), self.find_column(y_role, [y_name])
                if x is not None and y is not None:
                    return (x, y), pairs is _GEOGRAPHIC_NAMES
        return (), False

    def check_axes(self, axes: tuple[int, ...]) -> None:
        if not axes:
            raise SurveyError(
                f"{self._location}: no x and y columns in {', '.join(self.names)[:60]!r}, nor lon "
                "and lat; if they have other names, give them, as in --columns x=Across,y=Up"
            )
        for column in set(axes) - set(self.named.values()):
            if unit := _UNSUPPORTED_UNIT.search(self.names[column]):
                raise SurveyError(
                    f"{self._location}: column {self.names[column]} is in {unit[1]}; give metres"
                )


@lru_cache(maxsize=16384)
def normalize_column_name(name: str) -> str:
    """Return `name` in lower case, without accents, units in brackets, spaces or punctuation."""
    letters = unicodedata.normalize("NFKD", name).lower()
    letters = re.sub(r"^\s*(age|time|timestamp)\W+ms\W*$", r"\1ms", letters)  # Keep this unit.
    return re.sub(r"(?<=\w)\s*[(\[].*[)\]]|[\W_]", "", letters)
