"""With PyTorch's caching left on, rules and verdicts speak of tensors."""

import pytest

from gpu import checks
from gpu.programs import FAULTS

OVERRUN = FAULTS / "linear_overruns_tensor.py"
RACE = FAULTS / "missing_record_stream.py"


def test_gemm_that_stays_inside_the_segment_is_flagged(programs):
    run = programs.run(programs.python(OVERRUN, "torch"))

    (finding,) = run.trace["findings"]
    assert finding["rule"] == "mem-overrun" and finding["call"]["api"].startswith("cublas")
    assert "needs 131072 bytes" in finding["message"]
    assert "only 65536 remain in its tensor's block" in finding["message"]
    checks.assert_line(run, finding["call"], OVERRUN, "GUILTY")
    checks.assert_line(run, finding["allocation"], OVERRUN, "MADE")


def test_block_outlives_its_mapping(programs):
    command = [*programs.python(OVERRUN, "torch"), "--sleep"]
    run = programs.run(["env", "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True", *command])

    (finding,) = run.trace["findings"]
    assert "only 65536 remain in its tensor's block" in finding["message"]
    checks.assert_line(run, finding["allocation"], OVERRUN, "MADE")


def test_block_handed_out_under_a_running_launch(programs):
    run = programs.run(programs.python(RACE, "torch"), mode="record")

    checks.assert_fault(run, checks.DEVICE_ASSERT)
    checks.assert_exact(run, "index_elementwise_kernel", RACE)
    assert "[mem-block-reused]" in checks.fault_verdict(run)
    (block,) = {
        item["block"]["base"]: item["block"]
        for item in run.culprit["buffers"]
        if checks.has_line(item.get("block", {}).get("freed", {}), RACE, "FREED")
    }.values()
    checks.assert_line(run, block["heir"], RACE, "SUCCESSOR")


@pytest.mark.parametrize("source", [OVERRUN, RACE], ids=lambda source: source.stem)
def test_repaired_twin(programs, source):
    command = [*programs.python(source, "torch"), "--repaired"]
    checks.assert_healthy(programs.run(command, mode="record"))
