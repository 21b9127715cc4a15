"""Which errors make a trace, and how the others appear in it."""

import pytest

from support.programs import run_python
from support.traces import succeeded, verdict_rows


@pytest.mark.parametrize("code", [226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911])
def test_every_sticky_error_is_named_and_explained(tmp_path, code):
    run = run_python(tmp_path, f"start(); print(fault({code}))")
    assert (run.stdout, run.trace["reason"]) == (f"{code}\n", "sticky-error")
    assert run.trace["error"]["code"] == code
    assert run.trace["error"]["name"].startswith("CUDA_ERROR_")
    assert f"(CUDA error {code}) on GPU 0" in run.verdict.split("\n")[0]
    assert len(verdict_rows(run, "meaning")[0]) > 30


def test_out_of_memory_and_not_ready_are_not_sticky(tmp_path):
    source = """
        start()
        nop, queue = kernel("fake_nop"), stream()
        print(cu("cuMemAlloc_v2", byref(c_void_p()), 1 << 50))
        driver.fake_hold_gpu()
        launch(nop, on=queue)
        print(cu("cuStreamQuery", queue), call(CDLL("libcudart.so.13"), "cudaStreamQuery", queue))
        driver.fake_release_gpu()
        print(cu("cuCtxSynchronize"))
    """
    run = succeeded(run_python(tmp_path, source, mode="record"))
    assert run.stdout.split() == ["2", "600", "600", "0"]
    assert not run.traces and "CUDA error" not in run.stderr


def test_ignored_errors_are_listed_once_for_each_place(tmp_path):
    source = """
        start()
        for _ in range(3):
            call(CDLL("libcudart.so.13"), "cudaMalloc", byref(c_void_p()), 1 << 50)
        cu("cuPointerGetAttribute", byref(c_int()), 2, id(sys))
        launch(kernel("fake_no_image"))
        fault()
    """
    run = run_python(tmp_path, source, suppress="launch-no-image")
    assert [(e["api"], e["status"], e["count"]) for e in run.trace["earlier_errors"]] == [
        ("cudaMalloc", "cudaErrorMemoryAllocation", 3),
        ("cuLaunchKernel", "CUDA_ERROR_NO_BINARY_FOR_GPU", 1),
    ]
    assert "fake_no_image" in verdict_rows(run, "earlier")[0]


def test_later_errors_are_echoes_and_get_no_verdict(tmp_path):
    source = """
        runtime = CDLL("libcudart.so.13")
        runtime.cudaSetDevice(0)
        fault()
        for _ in range(3):
            runtime.cudaDeviceSynchronize()
        runtime.cudaSetDevice(99)
    """
    run = run_python(tmp_path, source)
    later = [(error["api"], error["count"], error["echo"]) for error in run.trace["later_errors"]]
    assert later == [("cudaDeviceSynchronize", 3, True)]
    assert len(run.messages) == 1 and run.culprit["kernel"]["name"] == "fake_fault"


def test_new_echo_is_on_disk_at_once(tmp_path):
    run = run_python(tmp_path, "start(); fault(); cu('cuCtxSynchronize'); os._exit(0)")
    assert [error["api"] for error in run.trace["later_errors"]] == ["cuCtxSynchronize"]


def test_fault_behind_a_cudnn_status(tmp_path):
    source = """
        from support.convolution import convolve
        start()
        print(convolve(0x1234_5678_9000))
    """
    run = run_python(tmp_path, source)
    (convolution,) = run.culprit["enclosing"]
    assert (run.stdout, run.trace["error"]["code"]) == ("5000\n", 700)
    assert convolution["status"] == "CUDNN_STATUS_EXECUTION_FAILED"
    assert convolution["args"]["algo"] == "CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM"
    assert convolution["args"]["yDesc"].items() >= {"n": 1, "c": 8, "h": 6, "w": 6}.items()
    memory = {buffer["argument"]: buffer["memory"] for buffer in convolution["buffers"]}
    assert memory.items() >= {"x": "device", "w": "device", "y": "unmapped"}.items()
    assert "cudnnConvolutionForward in libcudnn.so.9" in run.messages[-1]


GEMM = """
    start()
    blas, one = CDLL("libcublas.so.13"), byref(c_float(1))
    handle, a, c = make(blas, "cublasCreate_v2"), alloc(64), alloc(64)

    def gemm(c, m=4):
        return call(blas, "cublasSgemm_v2", handle, 1, 0, m, 4, 4, one, a, 4, a, 4, one, c, 4)
"""


def test_fault_behind_a_cublas_status(tmp_path):
    run = run_python(tmp_path, GEMM + "    print(gemm(0x1234_5678_9000))")
    (gemm,) = run.culprit["enclosing"]
    assert (run.stdout, run.trace["error"]["code"]) == ("13\n", 700)
    assert gemm["status"] == "CUBLAS_STATUS_EXECUTION_FAILED"
    assert gemm["args"].items() >= {"transa": "CUBLAS_OP_T", "m": 4, "ldc": 4}.items()


def test_library_that_only_met_a_dead_context_is_not_blamed(tmp_path):
    run = run_python(tmp_path, GEMM + "    driver.fake_kill_context(719); print(gemm(c))")
    noticed_by = run.trace["error"]["noticed_by"]
    assert (run.stdout, run.trace["error"]["code"]) == ("13\n", 719)
    assert [*noticed_by["inside"], noticed_by["api"]][0] == "cublasSgemm_v2"
    assert run.trace["culprit"]["certainty"] == "unknown"


def test_library_error_in_a_healthy_context_is_not_a_fault(tmp_path):
    source = GEMM + "    print(gemm(c, m=-1), gemm(c))"
    run = run_python(tmp_path, source, trace_at_exit=1, suppress="*")
    assert (run.stdout, run.trace["error"]) == ("7 0\n", None)
    assert [error["status"] for error in run.trace["earlier_errors"]] == [
        "CUBLAS_STATUS_INVALID_VALUE"
    ]
