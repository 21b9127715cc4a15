"""Usage: SECONDS SAMPLES. Trains, and prints seconds, steps, launches and resident MiB."""

import ctypes
import resource
import sys
import time
from pathlib import Path

import torch
import workloads

BATCH_SIZES = [8, 16, 24, 32]


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def kernel_launches():
    counter = getattr(ctypes.CDLL(None), "cudaguard_kernel_launches", None)
    if not counter:
        return 0
    counter.restype = ctypes.c_uint64
    return counter()


def train_round(steps):
    for step in steps:
        step()
    # So that the driver's allocations come and go too.
    torch.cuda.empty_cache()
    return len(steps)


def main():
    seconds, samples = float(sys.argv[1]), int(sys.argv[2])
    with torch.device("cuda"):
        steps = [workloads.mixed(size) for size in BATCH_SIZES]
    done = train_round(steps)
    start = time.monotonic()
    for sample in range(samples + 1):
        while time.monotonic() < start + seconds * sample / samples:
            done += train_round(steps * 5)
        print(time.monotonic() - start, done, kernel_launches(), resident_mib(), flush=True)


if __name__ == "__main__":
    main()
