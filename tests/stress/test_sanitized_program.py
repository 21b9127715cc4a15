"""The shim as it is shipped, in a program that was built with AddressSanitizer."""

import subprocess
from pathlib import Path

import pytest
from modes.blame import assert_exact

from support.guarded import LIBRARY
from support.native import compile_c, run_native
from support.programs import FAKES


def test_looking_at_a_dead_variable_is_not_reported_as_the_programs_error(tmp_path):
    asan = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    if not Path(asan).is_absolute():
        pytest.skip("needs libasan")
    source = Path(__file__).with_name("dead_variable.c")
    flags = ("-fsanitize=address", FAKES / "libcuda.so.1")
    program = compile_c(tmp_path / "program", source, *flags, compiler="gcc")
    environment = {"LD_PRELOAD": f"{asan} {LIBRARY}", "ASAN_OPTIONS": "detect_leaks=0"}
    run = run_native(tmp_path, program, env=environment, mode="record")
    assert run.returncode == 0, run.explain("the program failed")
    assert_exact(run, "fake_store")
