"""Runs PyTorch workloads on request: one line in, one line out.

describe       the GPU and the PyTorch version
prepare NAME   builds a workload in place of the last one, and warms it up
time STEPS     milliseconds per step
launches       kernels, copies and sets in a step; it slows the worker down for good
marked         kernels and graphs that floor.c follows in a step
free           bytes free on the GPU
"""

import ctypes
import gc
import os
import sys
import time
from pathlib import Path

import torch
import workloads


def time_steps(step, count):
    step()  # the GPU has just been another process's
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1000 / count


def count_launches(step):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        step()
        torch.cuda.synchronize()
    return sum(event.device_type == torch.autograd.DeviceType.CUDA for event in profile.events())


def count_marked(step):
    count = ctypes.c_ulong.in_dll(ctypes.CDLL(None), "bench_floor_launches")
    before = count.value
    step()
    return count.value - before


def prepare(name):
    # All workers share the GPU's memory.
    gc.collect()
    torch.cuda.empty_cache()
    with torch.device("cuda"):
        step = getattr(workloads, name)()
    time_steps(step, 2)
    return step


def main():
    # The loader only warns of a library that it cannot load, and the times would be unguarded ones.
    preload = os.environ.get("LD_PRELOAD")
    if preload and os.path.realpath(preload) not in Path("/proc/self/maps").read_text():
        raise SystemExit(f"{preload} could not be preloaded")
    if os.environ.get("BENCH_MEMORY_HISTORY"):
        torch.cuda.memory._record_memory_history(max_entries=100_000)
    step = None
    for request in sys.stdin:
        match request.split():
            case ["describe"]:
                reply = f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
            case ["prepare", name]:
                step = None  # lets go of the last workload's memory
                step = prepare(name)
                reply = "ready"
            case ["time", count]:
                reply = time_steps(step, int(count))
            case ["launches"]:
                reply = count_launches(step)
            case ["marked"]:
                reply = count_marked(step)
            case ["free"]:
                reply = torch.cuda.mem_get_info()[0]
            case _:
                raise SystemExit(f"unknown request: {request}")
        print(reply, flush=True)


if __name__ == "__main__":
    main()
