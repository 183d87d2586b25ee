"""A simulated venue: copies of one site, each with transmitters of its own."""

from pathlib import Path

import numpy as np

from hstsdk import Survey

_MARGIN_M = 100.0


def write_replicated_venue(survey: Survey, reference: Survey, copy_count: int, path: Path) -> Path:
    """Write a long table of `copy_count` copies along x, spaced by the width of `reference`."""
    step = float(np.ptp(reference.xy[:, 0]).round()) + _MARGIN_M
    with path.open("w") as file:
        print("scan,building,floor,x,y,id,rssi", file=file)
        for copy in range(copy_count):
            scans = zip(survey.xy.tolist(), survey.floor_index, survey.scans(), strict=True)
            for scan_index, ((x, y), floor_index, scan) in enumerate(scans):
                floor = survey.floors[floor_index]
                prefix = f"{copy}-{scan_index},{copy}-{floor.building},{floor.label}"
                prefix += f",{x + copy * step},{y}"
                file.writelines(f"{prefix},{name}-{copy},{rssi:g}\n" for name, rssi in scan.items())
    return path
