"""A floor of a building, and the parsing of its label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hstsdk.utils.text import normalize_name

_NUMBER = r"[-+]?\d{1,4}(?:\.\d+)?"
_ABOVE_GROUND = re.compile(rf"(?:f|l|floor|level)? ?({_NUMBER})(?:st|nd|rd|th)? ?(?:f|floor)?")
_BASEMENT = re.compile(r"(?:b|basement) ?(\d{1,2})f?|basement")


@dataclass(frozen=True, slots=True)
class Floor:
    """The building or the label is empty if the survey has no such column."""

    building: str
    label: str
    level: float

    @property
    def building_key(self) -> str:
        """The building's name, ignoring case, spacing and the ".0" that spreadsheets append."""
        return re.sub(r"^(\d+)\.0+$", r"\1", normalize_name(self.building))

    @property
    def name(self) -> str:
        """The display name."""
        return format_floor_name(self.building, self.label)

    @property
    def key(self) -> tuple[str, float]:
        """A sort key that is equal for all spellings of one floor."""
        return self.building_key, self.level


def format_floor_name(building: str, label: str) -> str:
    """Join `building` and `label`, either of which may be empty."""
    return " / ".join(filter(None, (building, label))) or "The one floor"


def find_inconsistent_column(floors: Sequence[Floor]) -> str | None:
    """Return the column that only some of `floors` have, which makes them incomparable."""
    if len({bool(floor.building) for floor in floors}) > 1:
        return "building"
    return "floor" if len({bool(floor.label) for floor in floors}) > 1 else None


def parse_floor_level(label: str) -> float | None:
    """Return the level of a `label` such as 3, -1, 0.5, F2, G or B1, or None if it has none."""
    name = " ".join(label.lower().replace("\N{MINUS SIGN}", "-").split())
    if name in ("g", "gf", "ground", "ground floor"):
        return 0.0
    if basement := _BASEMENT.fullmatch(name):
        return -float(basement[1] or 1)
    if above := _ABOVE_GROUND.fullmatch(name):
        return float(above[1])
    return None
