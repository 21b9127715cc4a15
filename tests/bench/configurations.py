"""The configurations under comparison, and the cores that they run on."""

import os
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[2] / "build" / "libcudaguard.so"
FLOOR = LIBRARY.parent / "bench" / "floor.so"
MODES = ["block", "record"]

CORE = {
    "unguarded": {},
    "CUDA_LAUNCH_BLOCKING=1": {"CUDA_LAUNCH_BLOCKING": "1"},
    **{mode: {"LD_PRELOAD": str(LIBRARY), "CUDAGUARD_MODE": mode} for mode in MODES},
}
ALTERNATIVES = {
    "core dumps": {"CUDA_ENABLE_COREDUMP_ON_EXCEPTION": "1"},
    "memory history": {"BENCH_MEMORY_HISTORY": "1"},
    "strict": {"LD_PRELOAD": str(LIBRARY), "CUDAGUARD_STRICT": "1"},
    "record with fences": CORE["record"] | {"CUDAGUARD_FENCE": "1"},
}
FLOORS = {f"{mode}, floor": {"LD_PRELOAD": str(FLOOR), "BENCH_FLOOR": mode} for mode in MODES}


def chosen(floors, other_build):
    """Either takes the place of the alternatives: a GPU holds only so many of the large models."""
    extra = dict(FLOORS) if floors else {}
    if other_build:
        library = {"LD_PRELOAD": str(other_build.resolve())}
        extra |= {f"{mode}, other build": CORE[mode] | library for mode in MODES}
    return CORE | (extra or ALTERNATIVES)


def environment(variables):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("CUDAGUARD_") and name not in ("LD_PRELOAD", "CUDA_LAUNCH_BLOCKING")
    }
    return inherited | variables


def timing_cores():
    """Only one worker is timed at a time. All get the same cores, since cores differ in speed."""
    return sorted(os.sched_getaffinity(0))[-4:]
