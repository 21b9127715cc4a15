"""The shim as it is shipped, in a program that was built with AddressSanitizer."""

import subprocess
from pathlib import Path

import pytest
from modes.blame import assert_exact

from support.guarded import BUILD, LIBRARY
from support.native import compile_c, run_native
from support.programs import FAKES


def sanitized(folder, *more):
    asan = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    if not Path(asan).is_absolute():
        pytest.skip("needs libasan")
    source = Path(__file__).with_name("dead_variable.c")
    flags = ("-fsanitize=address", FAKES / "libcuda.so.1")
    return compile_c(folder / "program", source, *more, *flags, compiler="gcc"), asan


@pytest.mark.parametrize("comes_first", [True, False])
def test_looking_at_a_dead_variable_is_not_reported_as_the_programs_error(tmp_path, comes_first):
    program, asan = sanitized(tmp_path)
    preload = LIBRARY if comes_first else f"{asan} {LIBRARY}"
    environment = {"LD_PRELOAD": preload, "ASAN_OPTIONS": "detect_leaks=0"}
    run = run_native(tmp_path, program, env=environment, mode="record")
    assert run.returncode == 0, run.explain("the program failed")
    assert_exact(run, "fake_store")


def test_one_with_default_options_of_its_own_starts_under_run(tmp_path):
    source = tmp_path / "options.c"
    source.write_text('const char *__asan_default_options(void) { return "detect_leaks=0"; }')
    program, _ = sanitized(tmp_path, source)
    run = run_native(tmp_path, BUILD / "cudaguard", "run", "--mode=record", program, guarded=False)
    assert run.stderr.endswith("the command exited with status 0\n")
    assert_exact(run, "fake_store")
