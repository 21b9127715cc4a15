"""Follows host memory through a long training run. Nothing is timed, so the GPU may be shared."""

import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from configurations import CORE, environment

SAMPLES = 100
ROWS = 10


class Sample(NamedTuple):
    seconds: float
    steps: float
    launches: float
    resident_mib: float


def train(configuration, seconds):
    command = [sys.executable, Path(__file__).with_name("long_training.py"), seconds, SAMPLES]
    result = subprocess.run(
        map(str, command), env=environment(CORE[configuration]), stdout=subprocess.PIPE, text=True
    )
    if result.returncode != 0:
        raise SystemExit(f"{result.stdout}the {configuration} run exited {result.returncode}")
    return [Sample(*map(float, line.split())) for line in result.stdout.splitlines()]


def slope(samples):
    """MiB a minute over the second half, by when caches have filled."""
    late = samples[len(samples) // 2 :]
    minutes = [sample.seconds / 60 for sample in late]
    return statistics.linear_regression(minutes, [sample.resident_mib for sample in late]).slope


def report(seconds):
    with ThreadPoolExecutor(2) as pool:
        plain, guarded = pool.map(lambda name: train(name, seconds), ["unguarded", "record"])
    if not guarded[-1].launches:
        raise SystemExit("the shim saw no launch")

    lines = ["| Seconds | Launches recorded | Resident, record | Resident, unguarded |"]
    lines.append("|---|---|---|---|")
    for ours, theirs in list(zip(guarded, plain, strict=True))[:: SAMPLES // ROWS]:
        lines.append(
            f"| {ours.seconds:.0f} | {ours.launches:,.0f} "
            f"| {ours.resident_mib:.1f} MiB | {theirs.resident_mib:.1f} MiB |"
        )
    lines.append(
        f"\nSlope over the second half: {slope(guarded):+.3f} MiB a minute in record mode "
        f"({guarded[-1].steps:,.0f} steps in all), and {slope(plain):+.3f} unguarded "
        f"({plain[-1].steps:,.0f} steps)."
    )
    return "\n".join(lines)
