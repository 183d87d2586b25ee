"""Reads live scans from JSON Lines: one object per line, from transmitter id to dBm."""

import math
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import IO

from hstsdk.errors import ScanError
from hstsdk.utils.line_reader import parse_json_object, read_bounded_lines

type Readings = list[tuple[str, float | None]]


def read_scan_lines(
    stream: IO[bytes], source: str, requires_time: bool
) -> Iterator[tuple[Readings, float]]:
    """Yield each line's readings and seconds. A missing time is NaN, unless `requires_time`."""
    for line_number, line in enumerate(read_bounded_lines(stream, source, ScanError), 1):
        location = f"{source}, line {line_number}"
        if not (text := line.removeprefix(BOM_UTF8).decode(errors="surrogateescape")).strip():
            continue
        readings: Readings = []
        seconds = math.nan
        for key, value in parse_json_object(text, location, ScanError, float):
            if key == "seconds":
                seconds = value if isinstance(value, float) else math.nan
                continue
            for name, rssi in value if key == "scan" and type(value) is tuple else [(key, value)]:
                if not isinstance(rssi, float | None):
                    raise ScanError(f"{location}: the RSSI of {name[:60]!r} is not a number")
                readings.append((name, rssi))
        if requires_time and not math.isfinite(seconds):
            raise ScanError(f'{location}: no time; expected {{"seconds": 12.5, "scan": {{...}}}}')
        yield readings, seconds
