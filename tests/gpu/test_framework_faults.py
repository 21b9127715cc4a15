"""Faults under PyTorch, Triton and CuPy."""

import signal
from pathlib import Path

import pytest

from gpu import checks
from gpu.checks import DEVICE_ASSERT, ILLEGAL_ADDRESS
from gpu.programs import FAULTS, MODES, PATIENT

INDEX_KERNEL = "index_elementwise_kernel"
ANY_KERNEL = "."  # cuDNN and cuBLAS choose their own

PACKAGES = {
    "index_assert": ["torch"],
    "triton_gather": ["torch", "triton"],
    "cupy_raw_kernel": ["cupy"],
    "custom_backward": ["torch"],
    "second_thread": ["torch"],
    "cudnn_backward": ["torch"],
    "gemm_then_fill": ["torch"],
    "unchecked_extension": ["torch"],
    "embedding_then_linear": ["torch"],
    "watchdog_abort": ["torch"],
    "gather_backward": ["torch"],
    "triton_page_overflow": ["torch", "triton"],
    "label_out_of_range": ["torch"],
}


def command_for(programs, name):
    command = programs.python(FAULTS / f"{name}.py", *PACKAGES[name])
    if name == "unchecked_extension":
        command += programs.native(FAULTS / "extension.cu", "library")
    return command


def run_and_check_blame(programs, name, mode, kernel, code, *arguments, launch_is_checked=True):
    source = FAULTS / f"{name}.py"
    must_stop = mode == "block" and launch_is_checked
    command = [*command_for(programs, name), *arguments]
    run = programs.run(command, mode=mode, **(PATIENT if must_stop else {}))

    checks.assert_fault(run, code)
    checks.assert_exact(run, kernel, source)
    if must_stop:
        checks.assert_traceback_line(run, source, "GUILTY")
    return run


def api_names(call):
    return [*call.get("inside", []), call["api"]]


def enclosing_call(run, prefix):
    calls = [call for call in run.culprit["enclosing"] if call["api"].startswith(prefix)]
    assert calls, f"the culprit is not inside a {prefix} call: {api_names(run.culprit)}"
    return calls[0]


def nested_lists(value):
    if isinstance(value, list):
        yield value
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from nested_lists(item)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("name", "kernel", "code", "words"),
    [
        pytest.param(
            "index_assert",
            INDEX_KERNEL,
            DEVICE_ASSERT,
            "indices[3] is 5000, but table has 1000 elements",
            id="index_assert",
        ),
        pytest.param(
            "triton_gather",
            "gather_values",
            ILLEGAL_ADDRESS,
            f"table, float32[1000] bad value indices[3] is {1 << 40}, which",
            id="triton",
        ),
        pytest.param(
            "cupy_raw_kernel",
            "raw_store",
            ILLEGAL_ADDRESS,
            f"offset is {1 << 40}, which",
            id="cupy",
        ),
        pytest.param(
            "custom_backward", INDEX_KERNEL, DEVICE_ASSERT, "order[3] is 5000", id="custom_backward"
        ),
    ],
)
def test_kernel_line_and_value_are_named(programs, name, kernel, code, words, mode):
    run = run_and_check_blame(programs, name, mode, kernel, code)
    checks.assert_says(run, words)
    if name != "cupy_raw_kernel":
        checks.assert_verdict_line(run, FAULTS / "scaffold.py", "WROTE")


@pytest.mark.parametrize("mode", MODES)
def test_second_thread_and_stream(programs, mode):
    # Without a wait, a kernel in flight on another stream would be a fair candidate.
    arguments = ["--busy"] if mode == "block" else []
    run = run_and_check_blame(
        programs, "second_thread", mode, INDEX_KERNEL, DEVICE_ASSERT, *arguments
    )

    assert run.culprit["stream"] == run.stdout.split()[0]
    assert "<module>" not in [frame["function"] for frame in run.culprit["python_stack"]]


def assert_forward_line(run, name, marker, node):
    source, call = FAULTS / f"{name}.py", run.culprit
    checks.expect(run, call.get("backward", {}).get("node") == node, f"not blamed on {node}")
    assert call["origin"]["kind"] == "forward"
    checks.assert_line(run, call["origin"], source, marker)
    checks.assert_verdict_line(run, source, marker)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("which", ["FIRST", "SECOND"])
def test_fault_in_backward_leads_to_its_forward_line(programs, which, mode):
    source = FAULTS / "gather_backward.py"
    run = programs.run([*command_for(programs, "gather_backward"), which], mode=mode)

    checks.assert_fault(run, DEVICE_ASSERT)
    assert "scatter" in checks.kernel_name(run.culprit) and "python_stack" not in run.culprit
    assert_forward_line(run, "gather_backward", f"FORWARD-{which}", "GatherBackward0")
    checks.assert_line(run, run.culprit["backward"], source, "BACKWARD")
    checks.assert_verdict_line(run, source, "BACKWARD")


def test_cudnn_fault_in_backward_leads_to_its_forward_line(programs):
    run = programs.run([*command_for(programs, "cudnn_backward"), "--engine-thread"])

    checks.assert_fault(run, ILLEGAL_ADDRESS)
    assert enclosing_call(run, "cudnn") and "python_stack" not in run.culprit
    assert "ConvolutionBackward0" in checks.fault_verdict(run)
    assert_forward_line(run, "cudnn_backward", "FORWARD", "ConvolutionBackward0")


def test_custom_backward_has_its_own_line_and_a_forward_line(programs):
    run = run_and_check_blame(programs, "custom_backward", "block", INDEX_KERNEL, DEVICE_ASSERT)
    assert_forward_line(run, "custom_backward", "FORWARD", "PyNode")


@pytest.mark.parametrize("mode", MODES)
def test_buffer_beyond_32_bit_offsets_is_hinted_at(programs, mode):
    run = run_and_check_blame(programs, "triton_page_overflow", mode, "read_page", ILLEGAL_ADDRESS)

    page, page_size = (param["value"] for param in run.culprit["kernel"]["params"][2:4])
    assert page_size == 276_480 and page * page_size >= 2**31
    assert f"  page = {page}, page_size = 276480\n" in checks.fault_verdict(run)
    checks.assert_hint(run, "offset-32-bit", "cache spans 4.2 GiB")
    checks.assert_says(
        run, "before the start of cache, float16[8192, 276480]", "wrapped round at 32 bits"
    )


def test_bad_label_is_hinted_at_with_the_number_of_classes(programs):
    run = run_and_check_blame(programs, "label_out_of_range", "block", "nll_loss", DEVICE_ASSERT)
    checks.assert_hint(run, "index-range", "has 10 classes, and ignore_index is -100")
    checks.assert_says(
        run, "labels[3] is 10, which is out of range for 10 classes, and ignore_index is -100"
    )


@pytest.mark.parametrize("mode", MODES)
def test_cudnn_failure_shows_descriptors_and_versions(programs, mode):
    run = run_and_check_blame(programs, "cudnn_backward", mode, ANY_KERNEL, ILLEGAL_ADDRESS)

    shapes = list(nested_lists(enclosing_call(run, "cudnn")["args"]))
    for images_filter_or_gradient in ([4, 16, 26, 26], [32, 16, 3, 3], [4, 32, 24, 24]):
        assert images_filter_or_gradient in shapes

    libraries = {Path(library["path"]).name: library for library in run.trace["libraries"]}
    for prefix, version in [("libcudnn.so", "9."), ("libcudnn_graph.so", "9."), ("libcuda.so", "")]:
        found = [library for name, library in libraries.items() if name.startswith(prefix)]
        assert found, f"{prefix} is not among {list(libraries)}"
        assert Path(found[0]["path"]).exists()
        assert found[0]["version"] and found[0]["version"].startswith(version)


@pytest.mark.parametrize("mode", MODES)
def test_first_failure_is_blamed_and_later_ones_are_echoes(programs, mode):
    run = run_and_check_blame(programs, "gemm_then_fill", mode, ANY_KERNEL, ILLEGAL_ADDRESS)

    assert "gemm" in enclosing_call(run, "cublas")["api"].lower()
    assert run.trace["later_errors"]
    assert all(call["echo"] for call in run.trace["later_errors"])


@pytest.mark.parametrize("mode", MODES)
def test_unchecked_extension_is_blamed_rather_than_the_copy(programs, mode):
    run = run_and_check_blame(
        programs,
        "unchecked_extension",
        mode,
        "extension_store",
        ILLEGAL_ADDRESS,
        launch_is_checked=False,
    )

    assert Path(run.culprit["kernel"]["module"]).name == "extension-library.so"
    device = run.trace["devices"][0]
    assert 0 < device["memory_allocated"] < device["memory_total"]
    assert run.trace["process"]["host_memory"]["resident"] > 0
    assert run.trace["process"]["host_memory"]["available"] > 0


@pytest.mark.parametrize("mode", MODES)
def test_cublas_failure_after_a_bad_embedding_id_is_an_echo(programs, mode):
    lookup = "indexSelect|gather"
    run = run_and_check_blame(programs, "embedding_then_linear", mode, lookup, DEVICE_ASSERT)

    aftermath = [call for call in run.trace.get("later_errors", []) if call["echo"]]
    names = [name for call in aftermath for name in api_names(call)]
    checks.expect(run, any(name.startswith("cublas") for name in names), f"no cuBLAS in {names}")
    checks.assert_hint(run, "index-range", "a dimension of size 1000")
    checks.assert_says(
        run,
        "ids[3] is 5000, but embedding.weight has 1000 rows",
        "module embedding (Embedding",
        "embedding.weight, float32[1000, 64]",
    )
    assert run.trace["process"]["packages"]["torch"]


@pytest.mark.parametrize("mode", MODES)
def test_trace_is_whole_before_an_abort(programs, mode):
    run = run_and_check_blame(programs, "watchdog_abort", mode, INDEX_KERNEL, DEVICE_ASSERT)

    checks.expect(run, run.returncode == -signal.SIGABRT, "the program should have aborted")
    if mode == "record":
        checks.expect(run, "watchdog thread terminated" in run.stderr, "not the watchdog's abort")


# Starting a framework is slow, so the twins take turns with the modes.
@pytest.mark.parametrize(
    ("name", "mode"), [(name, MODES[index % 2]) for index, name in enumerate(PACKAGES)]
)
def test_repaired_program_is_silent(programs, name, mode):
    run = programs.run([*command_for(programs, name), "--repaired"], mode=mode)

    checks.assert_healthy(run)
    assert "Traceback" not in run.stderr
