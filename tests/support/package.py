"""Runs programs that import cudaguard, from the checkout and over the fake driver."""

import json
import os
import sys
import textwrap
from pathlib import Path

import pytest

from support.guarded import ROOT, run
from support.programs import FAKES

PACKAGE_ENVIRONMENT = {
    "LD_LIBRARY_PATH": str(FAKES),
    "PYTHONPATH": os.pathsep.join(str(ROOT / name) for name in ("shim/python", "tests")),
}

_PRELUDE = """\
import json, os, sys, threading, time
from ctypes import byref, c_void_p
from support.cuda import *
def say(value):
    print(json.dumps(value), flush=True)
def nop(name, on=0):
    assert launch(kernel(f"fake_nop_{name}"), on=on) == 0
def late_fault(microseconds=50000, on=0):
    launch(kernel("fake_fault"), "iI", 700, microseconds, on=on)
def overrun():
    cu("cuMemsetD8_v2", alloc(64), 0, 65)
def synchronize():
    if status := cu("cuCtxSynchronize"):
        raise RuntimeError(f"CUDA error: {status}")
"""


def installed_python(version):
    """One of the interpreters of scripts/fetch-pythons.sh."""
    python = ROOT / ".cache/pythons" / version / "bin/python"
    if not python.exists():
        pytest.skip(f"Python {version} is missing: run scripts/fetch-pythons.sh")
    return python


def write_program(folder, source):
    program = Path(folder) / "program.py"
    program.write_text(_PRELUDE + textwrap.dedent(source), encoding="utf-8")
    return program


def run_program(folder, source, *, python=sys.executable, env=None, **options):
    """Returns the run, and the values that the program gave to say()."""
    command = [python, "-S", write_program(folder, source)]
    result = run(command, folder, env=PACKAGE_ENVIRONMENT | (env or {}), **options)
    assert result.returncode == 0, result.explain("the program failed")
    return result, [json.loads(line) for line in result.stdout.splitlines()]
