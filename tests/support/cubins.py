"""Real device code for tests: nvcc needs no GPU."""

import subprocess

from gpu import machine


def compile_cubin(source, folder, architecture="sm_90", flags=()):
    """Skips the test where there is no nvcc."""
    machine.require_nvcc()
    cubin = folder / f"{source.stem}.cubin"
    command = [machine.NVCC, "-cubin", f"-arch={architecture}", *flags, source, "-o", cubin]
    subprocess.run(command, check=True)
    return cubin
