"""Measures what the shim costs, and prints the results as Markdown."""

import argparse
import contextlib
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import long_run
import native_costs
import step_times
from configurations import ALTERNATIVES, LIBRARY, chosen

PARTS = [*step_times.WORKLOADS, "call", "start", "memory"]
ALWAYS_ON = ["unguarded", "record"]
ON_BUSY_CORE = ["resnet", "linear", "decode"]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="timed rounds (default: 7)")
    parser.add_argument(
        "--copies", type=int, default=1, help="processes for each configuration (default: 1)"
    )
    parser.add_argument("--only", choices=PARTS, action="append", help="may be repeated")
    parser.add_argument(
        "--floors", action="store_true", help="compare with each mode's driver calls alone"
    )
    parser.add_argument(
        "--against", type=Path, metavar="LIBRARY", help="compare with another libcudaguard.so"
    )
    parser.add_argument(
        "--long-run",
        type=float,
        nargs="?",
        const=300,
        metavar="SECONDS",
        help="instead, follow host memory through this much training (default: 300)",
    )
    arguments = parser.parse_args()
    if arguments.long_run is not None and arguments.long_run < 10:
        parser.error("--long-run must be at least 10 seconds")
    if min(arguments.rounds, arguments.copies) < 1:
        parser.error("--rounds and --copies must be at least 1")
    if arguments.against and not arguments.against.is_file():
        parser.error(f"--against: {arguments.against} is not a file")
    return arguments


def driver_version():
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    return subprocess.check_output(query, text=True).split()[0]


def print_step_times(configurations, names, rounds, copies, background_work):
    with contextlib.ExitStack() as stack:
        workers = [
            stack.enter_context(step_times.Worker(*configuration))
            for configuration in [*configurations.items()] * copies
        ]
        counter = stack.enter_context(step_times.Worker("unguarded", {}))
        always_on = [worker for worker in workers if worker.configuration in ALWAYS_ON]
        by_name = {worker.configuration: worker for worker in workers}
        has_alternatives = ALTERNATIVES.keys() <= by_name.keys()
        floor = by_name.get("record, floor")
        notes = []
        print(f"{workers[0].ask('describe')}, driver {driver_version()}.")
        print(f"Step times: the median of {rounds * copies} rounds, ± half their range.\n")
        print(step_times.table_header(configurations))
        for name in names:
            step_times.prepare(workers, name)
            wait(background_work)
            title, _ = step_times.WORKLOADS[name]
            times = step_times.measure(workers, name, rounds)
            print(step_times.table_row(configurations, title, times), flush=True)
            if floor or name in step_times.LAUNCH_BOUND:
                launches = step_times.count_launches(counter, name)
            if name in step_times.LAUNCH_BOUND:
                cost = step_times.host_cost(name, launches, times)
                notes.append(f"Record mode on the host. {cost}")
            if floor:
                notes.append(f"The floor. {step_times.floor_coverage(name, launches, floor)}")
            if name in ON_BUSY_CORE and has_alternatives:
                times = step_times.measure_on_busy_core(always_on, name, rounds)
                title += ", on one busy core"
                print(step_times.table_row(configurations, title, times), flush=True)
        if "resnet" in names and has_alternatives:
            pair = [by_name["unguarded"], by_name["record with fences"]]
            notes.append(step_times.gpu_memory(pair, "resnet"))
        print("", *(f"- {note}" for note in notes), sep="\n")


def main():
    arguments = parse_arguments()
    parts = arguments.only or PARTS
    if not LIBRARY.exists():
        raise SystemExit(f"{LIBRARY} is missing: run make")
    if set(parts) != {"start"} and not shutil.which("nvidia-smi"):
        raise SystemExit("everything but `--only start` needs an NVIDIA GPU")
    if arguments.long_run:
        print(long_run.report(arguments.long_run))
        return

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        program = native_costs.build(folder) if {"call", "memory"} & set(parts) else None
        # It is slow but not timed, so it overlaps with the workers' start.
        background = [pool.submit(native_costs.host_memory, program)] if "memory" in parts else []
        if names := [name for name in step_times.WORKLOADS if name in parts]:
            configurations = chosen(arguments.floors, arguments.against)
            print_step_times(configurations, names, arguments.rounds, arguments.copies, background)
        for measurement in background:
            print(f"- {measurement.result()}")
        if "call" in parts:
            print(f"- {native_costs.trivial_call(program)}")
        if "start" in parts:
            print(f"- {native_costs.process_start()}")


if __name__ == "__main__":
    main()
