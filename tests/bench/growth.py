"""What the shim adds in time and memory as a program grows tenfold, over the fake driver."""

import argparse
import statistics
import tempfile
from pathlib import Path

from support.guarded import LIBRARY
from support.native import compile_c, run_native
from support.programs import FAKES
from support.traces import succeeded

HERE = Path(__file__).resolve().parent
SIZES = {
    "launches": 10_000_000,
    "same-addresses": 1_000_000,
    "new-addresses": 1_000_000,
    "allocations": 1_000_000,
    "graph-nodes": 100_000,
    "streams": 1_000_000,
    "descriptors": 10_000_000,
    "contexts": 100_000,
}


def measure(folder, case, count, mode, repeats):
    """The medians of nanoseconds for each, and of peak KiB. With no mode, unguarded."""
    preload = f"{LIBRARY if mode else ''} {folder / 'instant_memory.so'}"
    options = {"env": {"LD_PRELOAD": preload}, "mode": mode, "graph_marks": "nodes"}
    runs = [
        succeeded(run_native(folder, folder / "growth", case, count, timeout=3600, **options))
        for _ in range(repeats)
    ]
    for run in runs:
        run.assert_silent()
    return [statistics.median(int(run.stdout.split()[i]) for run in runs) for i in range(2)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=SIZES, help=", ".join(SIZES))
    parser.add_argument("--mode", choices=["record", "block"], default="record")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(SIZES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")

    print("| Case | Count | Unguarded, µs each | Added, µs each | Added peak memory, MiB |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        libraries = (FAKES / "libcuda.so.1", FAKES / "libcudnn.so.9")
        compile_c(folder / "growth", "-O2", HERE / "growth.c", *libraries)
        compile_c(folder / "instant_memory.so", "-O2", "-shared", HERE / "instant_memory.c")
        for case in options.cases:
            for count in SIZES[case] // 10, SIZES[case]:
                plain, guarded = (
                    measure(folder, case, count, mode, options.repeats)
                    for mode in ("", options.mode)
                )
                time, memory = (
                    after - before for before, after in zip(plain, guarded, strict=True)
                )
                cells = f"{plain[0] / 1000:.2f} | {time / 1000:.2f} | {memory / 1024:.1f}"
                print(f"| {case} | {count:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
