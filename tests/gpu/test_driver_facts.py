"""What the real kernel driver tells after a fault."""

import re

import pytest

from gpu import checks
from gpu.programs import FAULTS, MODES
from support.guarded import BUILD, marked_line

LIMITS = FAULTS / "hardware_limits.cu"
JIT = FAULTS / "jit_exceptions.py"
KERNELS = {
    "shared": "fill_tile",
    "misaligned": "store_wide",
    "stack": "recurse",
    "heap": "use_heap",
}
WORDS = {
    "shared": ["shared memory was overrun by a write", "gave 400 bytes"],
    "misaligned": ["a write of 16 bytes was misaligned", "4 past a multiple of 16"],
    "stack": ["stack overflowed", "2048 bytes a thread", "in descend"],
    "heap": ["device heap of 16.0 MiB"],
}


def native(programs, case, build="lines", **settings):
    return programs.run([*programs.native(LIMITS, build), *case.split()], **settings)


def test_the_doctor_reads_known_bytes(programs):
    result = programs.run([BUILD / "cudaguard", "doctor", "--use-gpu"], guarded=False)
    assert re.search("^ok +internals +the kernel driver", result.stdout, re.M), result.stdout


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["read", "write"])
def test_the_page_is_the_one_touched(programs, kind, mode):
    run = native(programs, kind, mode=mode)
    checks.assert_listed(run, "touch")
    page = int(run.stdout.split()[0], 16) // 4096 * 4096
    access = run.trace["error"]["access"]
    assert (access["page"], access["kind"]) == (hex(page), kind)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("case", WORDS)
def test_the_limit_that_was_passed_is_named(programs, case, mode):
    run = native(programs, case, mode=mode)
    checks.assert_listed(run, KERNELS[case])
    checks.assert_says(run, *WORDS[case])


@pytest.mark.parametrize("build", ["lines", "lines_packed", "lines_from_ptx"])
@pytest.mark.parametrize("case", ["shared", "misaligned"])
def test_the_device_line_is_given(programs, case, build):
    checks.assert_verdict_line(native(programs, case, build), LIMITS, f"DEVICE-{case}")


def was_held_back(run):
    """The driver at times prints an assertion only as the context ends: see docs/driver.md."""
    before_verdict = run.stderr.partition("cudaguard:")[0]
    return "assertion" not in run.trace["error"] and "] Assertion `" not in before_verdict


@pytest.mark.parametrize(("mode", "internals"), [("block", 1), ("record", 0)])
def test_an_assertion_is_kept_and_still_printed(programs, mode, internals):
    for _ in range(3):
        run = native(programs, "assert", mode=mode, internals=internals)
        if not was_held_back(run):
            break
    checks.expect(run, "assertion" in run.trace["error"], "the trace has no assertion")
    assertion = run.trace["error"]["assertion"]
    assert assertion["text"] == "blockIdx.x != 2 || value < 10"
    assert (assertion["line"], assertion["block"]) == (
        marked_line(LIMITS, "DEVICE-assert"),
        [2, 0, 0],
    )
    assert len(re.findall(r"\] Assertion `.*` failed\.\n", run.stderr)) == 256


@pytest.mark.parametrize("case", [*WORDS, "assert", "read", "write"])
def test_the_repaired_program_is_silent(programs, case):
    checks.assert_healthy(native(programs, f"{case} --repaired"))


def test_tritons_line_and_assertion(programs):
    command = programs.python(JIT, "torch", "triton")
    checks.assert_verdict_line(programs.run(command), JIT, "DEVICE-triton")
    assert (
        programs.run([*command, "assert"]).trace["error"]["assertion"]["text"] == "count is small"
    )
    checks.assert_healthy(programs.run([*command, "--repaired"]))


def test_cupys_line(programs):
    command = [*programs.python(JIT, "cupy"), "cupy"]
    checks.assert_verdict_line(programs.run(command), JIT, "DEVICE-cupy")
    checks.assert_healthy(programs.run([*command, "--repaired"]))


def test_pytorchs_assertion(programs):
    run = programs.run(programs.python(FAULTS / "index_assert.py", "torch"))
    assertion = run.trace["error"]["assertion"]
    assert f"Assertion `{assertion['text']}` failed." in run.stderr
    assert assertion["file"].endswith(".cu")
