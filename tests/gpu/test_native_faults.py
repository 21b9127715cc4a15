"""Faults in programs built by nvcc."""

import os
import signal

import pytest

from gpu import checks
from gpu.programs import FAULTS, MODES, PATIENT
from support.guarded import marked_line

BAD_KERNEL = FAULTS / "bad_kernel.cu"
KILLED = FAULTS / "killed_after_fault.cu"
WHOLE_TILES = FAULTS / "whole_tiles.cu"
STRUCT_FIELDS = FAULTS / "struct_fields.cu"

ERRORS = {
    "bad_write": [checks.ILLEGAL_ADDRESS],
    "bad_read": [checks.ILLEGAL_ADDRESS],
    "misaligned_write": [checks.MISALIGNED_ADDRESS],
    "failed_assert": [checks.DEVICE_ASSERT],
    "trap": [checks.LAUNCH_FAILED, checks.ILLEGAL_INSTRUCTION],  # it depends on the GPU
}
CASES = [
    *(("default", kernel) for kernel in ERRORS),
    ("shared_runtime", "bad_write"),
    ("per_thread_stream", "bad_write"),
]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("build", "kernel"), CASES)
def test_bad_kernel_is_named(programs, build, kernel, mode):
    command = [*programs.native(BAD_KERNEL, build), kernel]
    stop = marked_line(BAD_KERNEL, "LAUNCH-CHECK" if mode == "block" else "FINAL-CHECK")

    # Without a wait the answer could depend on timing, so once is not enough.
    for _ in range(1 if mode == "block" else 10):
        run = programs.run(command, mode=mode, **(PATIENT if mode == "block" else {}))

        checks.assert_fault(run, *ERRORS[kernel])
        if run.trace["culprit"].get("doubt") == "reported-late":
            assert checks.assert_listed(run, kernel) == run.trace["culprit"]["calls"]
            continue
        checks.assert_exact(run, kernel, BAD_KERNEL, f"GUILTY-{kernel}")
        assert kernel in checks.fault_verdict(run)
        assert run.culprit["kernel"]["grid"] == [2, 1, 1]
        assert run.culprit["kernel"]["block"] == [32, 1, 1]
        assert f"stopped at line {stop}:" in run.stdout


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("build", "kernel"), CASES)
def test_repaired_kernel_is_silent(programs, build, kernel, mode):
    command = [*programs.native(BAD_KERNEL, build), kernel, "--repaired"]
    checks.assert_healthy(programs.run(command, mode=mode))


@pytest.mark.parametrize("mode", MODES)
def test_trace_is_written_without_a_further_call(programs, mode):
    run = programs.run(programs.native(KILLED), mode=mode)

    assert run.returncode == -signal.SIGKILL
    checks.assert_fault(run, checks.ILLEGAL_ADDRESS)
    checks.assert_exact(run, "unnoticed_write", KILLED)


@pytest.mark.parametrize("ending", ["--exit", "--exec"])
def test_last_work_is_checked_without_exit_handlers(programs, ending):
    command = [*programs.native(KILLED), ending]
    run = programs.run(command, mode="record", **PATIENT)

    assert run.returncode == 0
    checks.assert_exact(run, "unnoticed_write", KILLED)
    checks.assert_healthy(programs.run([*command, "--repaired"], mode="record", **PATIENT))


def test_deep_bound_library_makes_nothing_exact(programs):
    source = FAULTS / "unseen_library.cu"
    (library,) = programs.native(source, "library")
    command = [*programs.python(source.with_suffix(".py")), library]

    seen = programs.run([*command, os.RTLD_LOCAL], mode="record")
    assert "hidden_write" in checks.kernel_name(seen.culprit)
    culprit = programs.run([*command, os.RTLD_DEEPBIND], mode="record").trace["culprit"]
    assert culprit["certainty"] != "exact" and culprit["bypass"] == library.name


@pytest.mark.parametrize("mode", MODES)
def test_repaired_idle_program_is_silent(programs, mode):
    checks.assert_healthy(programs.run([*programs.native(KILLED), "--repaired"], mode=mode))


@pytest.mark.parametrize("mode", MODES)
def test_argument_near_the_end_of_its_mapping_is_hinted_at(programs, mode):
    run = programs.run(programs.native(WHOLE_TILES), mode=mode)

    checks.assert_fault(run, checks.ILLEGAL_ADDRESS)
    checks.assert_exact(run, "copy_tiles", WHOLE_TILES)
    checks.assert_hint(run, "near-end", "input is only 4000 bytes from where its mapping ends")
    checks.assert_hint(run, "near-end", "(output: 1.0 MiB from its own end)")
    checks.assert_says(run, "0 to 4 KiB past the end of input")


@pytest.mark.parametrize("mode", MODES)
def test_repaired_tiles_are_silent(programs, mode):
    checks.assert_healthy(programs.run([*programs.native(WHOLE_TILES), "--repaired"], mode=mode))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("mistake", "words"), [("null", "is NULL"), ("freed", "points to a block that was freed")]
)
def test_a_structs_field_is_named(programs, mistake, words, mode):
    run = programs.run([*programs.native(STRUCT_FIELDS), mistake], mode=mode)

    checks.assert_fault(run, checks.ILLEGAL_ADDRESS)
    checks.assert_exact(run, "add_up", STRUCT_FIELDS)
    checks.assert_says(run, f"table.totals.values, which {words}", "table.rows = 2")


def test_a_sound_struct_is_silent(programs):
    checks.assert_healthy(programs.run(programs.native(STRUCT_FIELDS)))


def test_breadcrumbs_work_after_many_resets(programs):
    run = programs.run([*programs.native(BAD_KERNEL), "bad_write", "--after-resets"], mode="record")
    checks.assert_exact(run, "bad_write", BAD_KERNEL, "GUILTY-bad_write")
