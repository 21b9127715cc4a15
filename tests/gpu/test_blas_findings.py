"""Mistakes in calls of the real cuBLAS and cuBLASLt are flagged before they run."""

import re
import signal

import pytest

from gpu import checks
from gpu.programs import FAULTS

SHORT_WEIGHT = ["needs 2097152 bytes", "only 1048576 remain"]
WRAPPED_STRIDE = ["the bytes from -5179869184 to 16384", "overflows a 32-bit int"]

# The program, its arguments, the guilty function, its family of rules, and the message's parts.
CASES = {
    "linear": ("linear_short_weight", [], "cublas(Sgemm_v2|GemmEx)", "cublas", SHORT_WEIGHT),
    "linear_bias": ("linear_short_weight", ["--bias"], "cublasLtMatmul", "cublaslt", SHORT_WEIGHT),
    "stride": ("gemm_wrapped_stride", [], "cublasSgemmStridedBatched", "cublas", WRAPPED_STRIDE),
}


@pytest.mark.parametrize("case", CASES)
def test_flagged_before_the_call(programs, case):
    name, arguments, api, _, fragments = CASES[case]
    source = FAULTS / f"{name}.py"
    run = programs.run([*programs.python(source, "torch"), *arguments], on_finding="abort")

    checks.expect(run, run.returncode == -signal.SIGABRT, "the program should have been aborted")
    checks.expect(run, run.stdout.split() == ["before"], f"the program printed {run.stdout!r}")
    errors = [finding for finding in run.trace["findings"] if finding["severity"] == "error"]
    checks.expect(run, [error["rule"] for error in errors] == ["mem-overrun"], "not one overrun")
    call, message = errors[0]["call"], errors[0]["message"]
    checks.expect(run, re.fullmatch(api, call["api"]), f"{call['api']} was flagged")
    checks.expect(run, all(part in message for part in fragments), f"{message} lacks {fragments}")
    checks.assert_line(run, call, source, "GUILTY")


@pytest.mark.parametrize("case", CASES)
def test_repaired_twin_is_checked_and_passes(programs, case):
    name, arguments, _, family, _ = CASES[case]
    command = [*programs.python(FAULTS / f"{name}.py", "torch"), *arguments, "--repaired"]
    run = programs.run(command, trace_at_exit=1)

    checks.expect(run, run.returncode == 0, "the program should have succeeded")
    errors = [item["message"] for item in run.trace["findings"] if item["severity"] == "error"]
    checks.expect(run, not errors, f"findings: {errors}")
    checks.expect(run, run.trace["statistics"]["checked"][family] > 0, f"{family} checked nothing")


# The manual forbids these. They do nothing, or let every result race for one element.
FORBIDDEN_BUT_ACCEPTED = {
    "cublasSgemv_v2 m",
    "cublasSgemv_v2 n",
    "cublasSgemv_v2 incy",
    "cublasSgemvStridedBatched m",
    "cublasSgemvStridedBatched n",
}


@pytest.mark.parametrize("value", [-1, 0, 1])
def test_invalid_arguments_are_those_that_cublas_refuses(programs, value):
    command = [*programs.python(FAULTS / "blas_odd_integers.py", "torch"), value]
    run = programs.run(command)

    checks.expect(run, run.returncode == 0, "the program should have succeeded")
    refused = set(re.findall(r"^refused (.*)", run.stderr, re.MULTILINE))
    flagged = {finding["call"]["python_stack"][2]["function"] for finding in run.trace["findings"]}
    assert len(refused) > 20
    assert flagged - FORBIDDEN_BUT_ACCEPTED == refused - FORBIDDEN_BUT_ACCEPTED
