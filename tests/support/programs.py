"""Runs small programs over the fake driver, and over NVIDIA's real libraries where they work."""

import os
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

from support.guarded import AARCH64_ROOT, BUILD, LIBRARY, ROOT, run

FAKES = BUILD / "fake"
HELPER = "cudaguard-libs/cudaguard-explain"
PYTHON = f"{AARCH64_ROOT}/usr/bin/python3" if AARCH64_ROOT else sys.executable
WHEELS = ROOT / ".cache" / "cuda13" / "nvidia"

_PRELUDE = "import ctypes, os, sys; from ctypes import *; from support.cuda import *\n"


def real_library(name):
    """The path of one of NVIDIA's libraries, from the pinned wheels."""
    path = next(WHEELS.glob(f"*/lib/{name}"), None)
    if not path:
        pytest.skip(f"needs {name}, which `make test` fetches")
    return path


def torch_python():
    """A Python with PyTorch: TORCH_PYTHON, or else the one that `make test` fetches."""
    if not os.environ.get("TORCH_PYTHON") and not (ROOT / ".cache/torch.installed").exists():
        pytest.skip("needs PyTorch: `make test` fetches it with micromamba, or set TORCH_PYTHON")
    return os.environ.get("TORCH_PYTHON") or ROOT / ".cache/torch/bin/python"


def run_python(folder, source, *args, real=(), env=None, **options):
    """Runs `source` as folder/program.py, with all of support.cuda and ctypes imported.

    CDLL finds the fakes by name, except for the libraries in `real`. The driver is always the fake.
    """
    program = Path(folder) / "program.py"
    program.write_text(_PRELUDE + textwrap.dedent(source), encoding="utf-8")
    folders = [*(real_library(name).parent for name in real), FAKES]
    environment = {
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, folders)),
        "PYTHONPATH": ROOT / "tests",
        **(env or {}),
    }
    return run([PYTHON, "-S", program, *args], folder, env=environment, **options)


def with_helper(folder, script):
    """The environment for a copy of the library whose helper is this script, or is missing."""
    home = folder / "home"
    shutil.copytree(BUILD / "cudaguard-libs", home / "cudaguard-libs")
    (home / HELPER).unlink()
    if script is not None:
        (home / HELPER).write_text(f"#!/bin/sh\n{script}\n")
        (home / HELPER).chmod(0o755 if script else 0o644)
    return {"LD_PRELOAD": shutil.copy(LIBRARY, home)}
