"""Groups scans into trajectories, and interpolates positions between waypoints."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hstsdk.survey.dataset import Survey


class Waypoint(NamedTuple):
    """A known position on a trajectory, and the line of the file that gives it."""

    seconds: float
    line: int
    x: float
    y: float
    floor: str
    building: str


def group_trajectories(survey: Survey) -> list[NDArray[np.int64]]:
    """Return the indices of the timed scans of each file, walk and device, sorted by time."""
    groups: dict[tuple[int, str, str], list[tuple[float, int]]] = defaultdict(list)
    source_indices = survey.source_locations[:, 0].tolist()
    for scan, (device, walk, seconds) in enumerate(survey.scan_metadata):
        if not math.isnan(seconds):
            groups[source_indices[scan], walk, device].append((seconds, scan))
    return [np.array([scan for _, scan in sorted(scans)]) for scans in groups.values()]


def interpolate_waypoints(waypoints: Sequence[Waypoint], seconds: float) -> Waypoint | None:
    """Interpolate sorted `waypoints` linearly. Return None outside them, or between floors."""
    index = max(bisect_left(waypoints, (seconds,)), 1)
    if index >= len(waypoints) or seconds < waypoints[0].seconds:
        return None
    start, end = waypoints[index - 1], waypoints[index]
    if (start.floor, start.building) != (end.floor, end.building):
        return None
    fraction = (seconds - start.seconds) / ((end.seconds - start.seconds) or 1)
    x, y = start.x + fraction * (end.x - start.x), start.y + fraction * (end.y - start.y)
    return start._replace(seconds=seconds, x=x, y=y)
