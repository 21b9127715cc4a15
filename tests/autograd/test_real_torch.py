"""Backward to forward under real PyTorch, whose CPU operations stand in for the GPU's."""

from pathlib import Path

import pytest

from support.guarded import LIBRARY, marked_line, run
from support.native import compile_c
from support.programs import FAKES, torch_python
from support.traces import succeeded

HERE = Path(__file__).resolve().parent
CASES = HERE / "torch_cases.py"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("torch")
    sources = (HERE / "launcher.c", FAKES / "libcuda.so.1", f"-Wl,-rpath,{FAKES}")
    launcher = compile_c(folder / "launcher.so", "-shared", *sources)
    env = {"LD_PRELOAD": f"{LIBRARY} {launcher}"}
    return succeeded(run([torch_python(), CASES], folder, env=env, timeout=300, trace_at_exit=1))


def line_in(result, holder):
    """The innermost line of the cases' file in a stack that is given by reference."""
    trace = result.trace
    stack = trace["stacks"][holder["python_stack_ref"]] if "python_stack_ref" in holder else []
    frames = [trace["frames"][index] for index in stack]
    return next((frame["line"] for frame in frames if frame["file"] == str(CASES)), None)


def launches(result, case):
    name = f"fake_nop_{case}"
    calls = result.trace["recent_calls"]
    found = [call for call in calls if call.get("kernel", {}).get("name") == name]
    assert found, f"{case} launched nothing"
    return found


def steps(result, case):
    return [call for call in launches(result, case) if "backward" in call]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("matmuls", [("MmBackward0", "FIRST-MATMUL"), ("MmBackward0", "SECOND-MATMUL")]),
        ("views", [("SliceBackward0", "SLICE"), ("SelectBackward0", "SELECT")]),
        ("custom", [("PyNode", "CUSTOM-APPLY")]),
        ("compiled", [("PyNode", "COMPILED")]),
        ("reentrant_True", [("PyNode", "CHECKPOINT-CALL"), ("SinBackward0", "CHECKPOINTED")]),
        ("reentrant_False", [("SinBackward0", "CHECKPOINTED")]),
        (
            "double_backward",
            [("MulBackward0", "DIFFERENTIATED-TWICE"), ("CosBackward0", "DIFFERENTIATED-TWICE")],
        ),
        ("threads", [("SinBackward0", "FIRST-THREAD"), ("ExpBackward0", "SECOND-THREAD")]),
        ("engine_thread", [("SinBackward0", "DEEPEST")]),
    ],
)
def test_each_node_leads_to_its_forward_line(result, case, expected):
    found = {
        (call["backward"]["node"], line_in(result, call.get("origin", {})))
        for call in steps(result, case)
    }
    assert found - {("AccumulateGrad", None)} == {
        (node, marked_line(CASES, marker)) for node, marker in expected
    }


@pytest.mark.parametrize(
    ("case", "marker"),
    [
        ("matmuls", "MATMULS-BACKWARD"),
        ("accumulation", "ACCUMULATION-BACKWARD"),
        ("reentrant_True", "CHECKPOINT-BACKWARD"),
        ("double_backward", "SECOND-BACKWARD"),
        ("engine_thread", "OUTERMOST-BACKWARD"),
    ],
)
def test_the_call_of_backward_is_known(result, case, marker):
    lines = {line_in(result, call["backward"]) for call in steps(result, case)}
    assert lines == {marked_line(CASES, marker)}


def test_the_engines_own_thread_has_no_frames(result):
    assert {"python_stack_ref" in call for call in steps(result, "engine_thread")} == {False}


def test_a_leaf_has_no_forward_line(result):
    found = {(call["backward"]["node"], "origin" in call) for call in steps(result, "accumulation")}
    assert found == {("AccumulateGrad", False)}


def test_a_custom_function_keeps_its_own_line(result):
    lines = {line_in(result, call) for call in steps(result, "custom") if "origin" in call}
    assert lines == {marked_line(CASES, "CUSTOM-BACKWARD")}


def test_an_exception_arrives_and_ends_the_step(result):
    assert "modified by an inplace operation" in result.stdout
    assert not steps(result, "after_an_exception")
    assert not any("Backward" in limit for limit in result.trace["cudaguard"]["limits"])
