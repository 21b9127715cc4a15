"""The lines behind kernels from torch.compile, Triton and Pallas."""

import pytest

from gpu import checks
from gpu.programs import FAULTS

MODEL = FAULTS / "compiled_model.py"


def run_model(programs, bad_input, compile_mode, mode):
    command = [*programs.python(MODEL, "torch", "triton"), bad_input, compile_mode]
    run = programs.run(command, mode=mode)
    checks.assert_fault(run, checks.DEVICE_ASSERT, checks.LAUNCH_FAILED)
    checks.expect(run, "in launcher" not in checks.fault_verdict(run), "the launcher is named")
    return run


@pytest.mark.parametrize(
    ("bad_input", "compile_mode", "mode", "words"),
    [
        ("places", "default", "block", "model.embeddings.places"),
        ("labels", "reduce-overhead", "record", "out of range for 10 classes"),
        ("saved", "reduce-overhead", "record", "backward of"),
    ],
)
def test_failing_operation_has_its_line(programs, bad_input, compile_mode, mode, words):
    run = run_model(programs, bad_input, compile_mode, mode)
    checks.assert_verdict_line(run, MODEL, "KINDS" if bad_input == "saved" else bad_input.upper())
    checks.assert_says(run, "1234", words)


def test_pallas_kernel_has_its_line(programs):
    source = FAULTS / "pallas_lookup.py"
    run = programs.run(programs.python(source, "jax"), mode="record")
    # Which of the two depends on where the pool happens to be mapped.
    checks.assert_fault(run, checks.ILLEGAL_ADDRESS, checks.INVALID_ADDRESS_SPACE)
    checks.assert_verdict_line(run, source, "ACCESS")
