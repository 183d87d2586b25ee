"""Times commands and calls. Candidates are interleaved, so that machine noise affects all alike."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

HSTSDK = Path(sys.executable).with_name("hstsdk")

# An intermediate process, because a child's peak memory starts at its parent's.
_MEASURE_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_ROUND_COUNT = 15

type Scan = Mapping[str, float]
type Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    peak_mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_mebibytes:,.0f} MiB"


def measure_command(*command: str | Path) -> Cost:
    print(*command, file=sys.stderr)
    arguments = [sys.executable, "-c", _MEASURE_SCRIPT, *command]
    run = subprocess.run(arguments, capture_output=True, text=True)
    if run.returncode:
        sys.exit(run.stderr)
    seconds, peak = map(float, run.stdout.split())
    return Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def measure_pair(fast: Command, slow: Command) -> tuple[Cost, Cost]:
    """Return the mean cost of `fast` before and after `slow`, and the cost of `slow`."""
    before, slow_cost, after = (measure_command(*command) for command in (fast, slow, fast))
    return Cost(*map(statistics.fmean, zip(before, after, strict=True))), slow_cost


def time_commands(commands: Mapping[str, Command]) -> dict[str, float]:
    """Return each command's median time in seconds."""
    rounds = [
        [measure_command(*command).seconds for command in commands.values()]
        for _ in range(_ROUND_COUNT)
    ]
    return dict(zip(commands, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def time_calls(
    calls: Mapping[str, tuple[Callable[[Scan], object], Sequence[Scan]]],
) -> dict[str, float]:
    """Return each call's median time over its scans, in milliseconds."""
    durations: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(_ROUND_COUNT):
        for name, (call, scans) in calls.items():
            for scan in scans:
                start = time.perf_counter()
                call(scan)
                durations[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(seconds) for name, seconds in durations.items()}
