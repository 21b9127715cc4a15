"""Faults inside CUDA graphs."""

import pytest

from gpu import checks
from gpu.programs import FAULTS, PATIENT

FREED_SCRATCH = FAULTS / "graph_freed_scratch.py"
FREED_WORKSPACE = FAULTS / "graph_freed_workspace.py"
STALE_POSITIONS = FAULTS / "graph_stale_positions.py"
UPDATED_GRAPH = FAULTS / "updated_graph.cu"

SETTINGS = {
    "block": {"mode": "block", **PATIENT},
    "record": {"mode": "record"},
    "record_node_marks": {"mode": "record", "graph_marks": "nodes"},
}


def guilty_nodes(run, setup, kernel):
    """The listed calls that name the kernel. Only a mark per node can make one exact."""
    if setup != "record":
        checks.expect(run, run.trace["culprit"]["certainty"] == "exact", "should be exact")
    return checks.assert_listed(run, kernel)


def check_captured_node(run, setup, kernel, source):
    nodes = guilty_nodes(run, setup, kernel)
    captured = [node for node in nodes if checks.has_line(node["origin"], source, "CAPTURED")]
    checks.expect(run, captured, "no listed node was captured at the marked line")
    assert captured[0]["origin"]["kind"] == "capture"
    checks.assert_line(run, captured[0], source, "REPLAYED")
    if setup != "record":
        checks.assert_verdict_line(run, source, "CAPTURED")
    if setup == "block":
        checks.assert_traceback_line(run, source, "REPLAYED")
    return captured


def check_freed_memory(run, nodes, source):
    assert "graph-freed-memory" in [finding["rule"] for finding in run.trace["findings"]]
    earlier = run.messages[: run.messages.index(checks.fault_verdict(run))]
    warned = any("graph-freed-memory" in message for message in earlier)
    checks.expect(run, warned, "the finding should be printed before the fault")

    buffers = [buffer for node in nodes for buffer in node.get("buffers", [])]
    freed = [buffer["allocation"] for buffer in buffers if buffer["memory"] == "freed"]
    checks.expect(run, freed, f"no argument is said to be freed: {str(buffers)[:2000]}")
    checks.assert_line(run, freed[0], source, "ALLOCATED")
    checks.assert_line(run, freed[0]["freed"], source, "FREED")


@pytest.mark.parametrize("setup", SETTINGS)
def test_replay_after_scratch_was_freed(programs, setup):
    run = programs.run(programs.python(FREED_SCRATCH, "torch"), **SETTINGS[setup])

    checks.assert_fault(run, checks.ILLEGAL_ADDRESS)
    nodes = check_captured_node(run, setup, "FillFunctor", FREED_SCRATCH)
    check_freed_memory(run, nodes, FREED_SCRATCH)


@pytest.mark.parametrize("setup", SETTINGS)
def test_replay_after_cublas_workspace_was_freed(programs, setup):
    run = programs.run(programs.python(FREED_WORKSPACE, "torch"), **SETTINGS[setup])

    checks.assert_fault(run, checks.ILLEGAL_ADDRESS)
    # Any node will do, as cuBLAS may start by clearing its workspace.
    nodes = check_captured_node(run, setup, "", FREED_WORKSPACE)
    check_freed_memory(run, nodes, FREED_WORKSPACE)


@pytest.mark.parametrize("setup", SETTINGS)
def test_replay_with_stale_positions(programs, setup):
    run = programs.run(programs.python(STALE_POSITIONS, "torch"), **SETTINGS[setup])

    checks.assert_fault(run, checks.DEVICE_ASSERT)
    check_captured_node(run, setup, "index_elementwise_kernel", STALE_POSITIONS)
    checks.assert_says(
        run,
        "positions[5] is 10, but table has 10 elements (3 of 8 values",
        "it is advanced in place",
    )


@pytest.mark.parametrize(
    ("source", "setup"),
    [
        pytest.param(FREED_SCRATCH, "record", id="scratch-record"),
        pytest.param(FREED_WORKSPACE, "block", id="workspace-block"),
        pytest.param(STALE_POSITIONS, "record_node_marks", id="positions-record_node_marks"),
    ],
)
def test_repaired_capture_is_silent(programs, source, setup):
    command = [*programs.python(source, "torch"), "--repaired"]
    checks.assert_healthy(programs.run(command, **SETTINGS[setup]))


@pytest.mark.parametrize("setup", SETTINGS)
def test_program_sees_the_graph_it_built(programs, setup):
    command = [*programs.native(UPDATED_GRAPH), "--repaired"]
    run = programs.run(command, **SETTINGS[setup])

    checks.assert_unchanged(run, programs.unguarded(command))
    assert run.stdout.count("update: cudaSuccess") == 2
    assert "update: cudaErrorGraphExecUpdateFailure" in run.stdout


@pytest.mark.parametrize("setup", SETTINGS)
def test_fault_in_a_cloned_and_updated_graph(programs, setup):
    run = programs.run(programs.native(UPDATED_GRAPH), **SETTINGS[setup])

    checks.assert_fault(run, checks.ILLEGAL_ADDRESS)
    node = guilty_nodes(run, setup, "add_at_offset")[0]
    checks.assert_line(run, node, UPDATED_GRAPH, "REPLAYED")
    offset = node["kernel"]["params"][1]["value"]
    assert int(str(offset), 0) == 1 << 40, "the node should show its latest arguments"
