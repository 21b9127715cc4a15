"""Costs that need no framework. Each measurement returns its line of the report."""

import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from configurations import CORE, environment

# Enough readings to tell a leak from pools that fill once.
MILLIONS = [1, 2, 4, 7, 10]


def build(folder):
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
    if not nvcc:
        raise SystemExit("the call and memory measurements need nvcc")
    program = Path(folder) / "native_costs"
    # With a static runtime, cudaGetDevice would not pass through the shim's wrapper.
    runtime = ["-cudart", "shared", "-Xlinker", f"-rpath={Path(nvcc).resolve().parents[1]}/lib64"]
    source = Path(__file__).with_suffix(".cu")
    subprocess.run([nvcc, "-O2", "-arch=native", *runtime, source, "-o", program], check=True)
    return program


def trivial_call(program):
    (plain,), (guarded,) = (_numbers(program, name, "call") for name in ("unguarded", "record"))
    return f"`cudaGetDevice`: {guarded - plain:+.1f} ns, on {plain:.1f} ns"


def process_start():
    environments = {name: environment(CORE[name]) for name in ("unguarded", "block")}
    times = {name: [] for name in environments}
    for _ in range(200):
        for name, variables in environments.items():
            start = time.perf_counter()
            os.waitpid(os.posix_spawn("/bin/true", ["true"], variables), 0)
            times[name].append((time.perf_counter() - start) * 1000)
    plain, guarded = map(statistics.median, times.values())
    return f"Starting `/bin/true`: {guarded - plain:+.2f} ms, on {plain:.2f} ms"


def host_memory(program):
    # One unguarded reading serves all totals, which spares nine million launches.
    (plain,) = _numbers(program, "unguarded", "launch", "1000000")
    guarded = _numbers(program, "record", "launch", *(f"{count}000000" for count in MILLIONS))
    figures = ", ".join(
        f"{(resident - plain) / 2**20:+.2f} MiB after {count}"
        for count, resident in zip(MILLIONS, guarded, strict=True)
    )
    return f"Host memory in record mode: {figures} million launches"


def _numbers(program, configuration, *arguments):
    output = subprocess.check_output([program, *arguments], env=environment(CORE[configuration]))
    return [float(word) for word in output.split()]
