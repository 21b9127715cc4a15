"""What this machine can run, found without starting CUDA or importing a framework."""

import importlib.util
import os
import shutil

import pytest


def toolkit_program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")


NVCC = toolkit_program("nvcc")


def has_gpu():
    """NVIDIA's tools leave the device file behind even where no driver answers to it."""
    try:
        os.close(os.open("/dev/nvidiactl", os.O_RDONLY))
    except OSError:
        return False
    return True


def require_gpu():
    if not has_gpu():
        pytest.skip("needs an NVIDIA GPU")


def require_nvcc():
    if not NVCC:
        pytest.skip("needs nvcc")


def require_packages(*names):
    for name in names:
        if importlib.util.find_spec(name) is None:
            pytest.skip(f"needs the Python package {name}")
