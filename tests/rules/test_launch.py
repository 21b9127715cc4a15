"""Launches that fail, and the warnings about a kernel's arguments."""

import subprocess
import textwrap
from pathlib import Path

import pytest

from support import guarded
from support.programs import FAKES, run_python
from support.rules import assert_breaks, assert_keeps

TWO_GPUS = {"FAKE_CUDA_DEVICES": 2}

HELPERS = """
import struct
host = create_string_buffer(64)
context = start()

def shaped(grid, block, shared=0):
    return cu("cuLaunchKernel", kernel("fake_nop"), *grid, *block, shared, 0, params(""), None)

def store(address):
    launch(kernel("fake_store"), "Qif", address, 0, 1.0)

def store_both(first, second):
    launch(kernel("fake_struct"), ["24s"], struct.pack("QqQ", first, 0, second))

def by_runtime(name, registered=True):
    class Shape(Structure):
        _fields_ = [(axis, c_uint) for axis in "xyz"]
    runtime, one = CDLL("libcudart.so.13"), Shape(1, 1, 1)
    if registered:
        call(runtime, "__cudaRegisterFunction", b"image", name, None, name, -1, *[None] * 5)
    return call(runtime, "cudaLaunchKernel", name, one, one, params(""), 0, 0)

def gemm(handle, c):
    one = byref(c_float(1))
    call(blas, "cublasSgemm_v2", handle, 0, 0, 4, 4, 4, one, c, 4, c, 4, one, pinned(64), 4)

blas = CDLL("libcublas.so.13")
"""


def run(folder, source, **options):
    return run_python(folder, HELPERS + textwrap.dedent(source), **options)


def flat(text):
    return " ".join(text.split())


@pytest.fixture(scope="module")
def static_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("static") / "program"
    source = Path(__file__).with_name("static_launch.c")
    runtime = FAKES / "libcudart_static.a"
    flags = ["-g", "-I", guarded.ROOT / "shim", "-pthread", "-ldl"]
    subprocess.run(["cc", source, runtime, *flags, "-o", program], check=True)
    return program


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ('launch(kernel("_Z13fake_no_imagev"))', "fake_no_image "),
        ('by_runtime(b"fake_no_image")', "fake_no_image"),
        ('by_runtime(b"fake_nop_unloadable")', "fake_nop_unloadable"),
    ],
    ids=["driver", "through the runtime", "refused by the runtime"],
)
def test_no_image(tmp_path, source, name):
    result = run(tmp_path, source)
    finding = assert_breaks(result, "launch-no-image", f"kernel {name}", "Fake GPU, sm_90")
    assert len(result.trace["findings"]) == finding["count"] == 1
    assert "program.py" in str(finding["call"]["python_stack"]) and result.returncode == 0


def test_no_image_with_a_static_runtime(tmp_path, static_program):
    result = guarded.run([static_program, "launch"], tmp_path, env={"LD_LIBRARY_PATH": FAKES})
    finding = assert_breaks(result, "launch-no-image", "kernel fake_nop_unloadable ", "sm_90")
    assert "static_launch.c" in str(finding["call"]["native_stack"])


def test_eager_loading_proves_no_launch(tmp_path, static_program):
    env = {"LD_LIBRARY_PATH": FAKES, "CUDA_MODULE_LOADING": "EAGER"}
    guarded.run([static_program, "launch"], tmp_path, env=env).assert_silent()


def test_memory_findings_with_a_static_runtime(tmp_path, static_program):
    result = guarded.run([static_program, "memory"], tmp_path, env={"LD_LIBRARY_PATH": FAKES})
    assert [item["rule"] for item in result.trace["findings"]] == ["mem-overrun", "mem-double-free"]


@pytest.mark.parametrize(
    ("shape", "fragment"),
    [
        ("(1, 65536, 1), (1, 1, 1)", "grid.y is 65536, but the limit is 65535"),
        ("(1, 1, 1), (1, 1, 65)", "block.z is 65, but the limit is 64"),
        ("(1, 1, 1), (64, 32, 1)", "2048 threads, but the limit is 1024"),
    ],
)
def test_bad_configuration(tmp_path, shape, fragment):
    assert_breaks(run(tmp_path, f"shaped({shape})"), "launch-config", "kernel fake_nop", fragment)


def test_bad_handle(tmp_path):
    result = run(tmp_path, 'by_runtime(b"fake_nop", registered=False)')
    assert_breaks(result, "launch-bad-handle", "cudaErrorInvalidDeviceFunction")


def test_failures_that_programs_expect_are_warnings(tmp_path):
    source = """
        shaped((0, 1, 1), (2048, 1, 1))
        shaped((1, 1, 1), (1, 1, 1), shared=100000)
        module = make(driver, "cuModuleLoadData", b"image")
        cu("cuModuleGetFunction", byref(c_void_p()), module, b"fake_nop_unloadable")
    """
    result = run(tmp_path, source, trace_at_exit=1)
    for fragment in ["it is empty", "100000 bytes of shared memory", "fake_nop_unloadable"]:
        assert_breaks(result, "launch-refused", fragment)
    assert not result.messages


def test_stream_of_another_device(tmp_path):
    source = 'other = stream(); start(1); launch(kernel("fake_nop"), on=other)'
    result = run(tmp_path, source, env=TWO_GPUS)
    assert_breaks(result, "launch-stream-device", "belongs to device 0, but device 1 is current")


def test_handle_of_another_device(tmp_path):
    source = 'handle = make(blas, "cublasCreate_v2"); start(1); gemm(handle, alloc(64))'
    result = run(tmp_path, source, env=TWO_GPUS)
    finding = assert_breaks(result, "launch-handle-device", "on device 0", "runs on device 1")
    assert finding["call"]["api"] == "cublasSgemm_v2"


@pytest.mark.parametrize("mode", ["block", "record"])
@pytest.mark.parametrize(
    ("source", "rule", "words"),
    [
        ("store(addressof(host))", "launch-arg-host", ["argument 0", "ordinary host memory"]),
        (
            'p, q = alloc(64), alloc(64); cu("cuMemFree_v2", q); store_both(p, q)',
            "launch-arg-freed",
            ["the field at byte 16 of argument 0", "cuMemFree_v2 had freed"],
        ),
        ("store(alloc(64) + 2)", "launch-arg-misaligned", ["argument 0", "only 2 bytes"]),
    ],
    ids=["host", "freed", "misaligned"],
)
def test_argument_is_named_in_the_verdict(tmp_path, mode, source, rule, words):
    result = run(tmp_path, f'{source}; cu("cuCtxSynchronize")', mode=mode)
    assert_breaks(result, rule, *words)
    assert len(result.messages) == 1
    assert all(word in flat(result.verdict) for word in [*words, rule]), result.verdict


def test_scratch_on_the_wrong_gpu_after_a_late_change_of_visible_devices(tmp_path):
    source = """
        scratch = alloc(64)
        os.environ["CUDA_VISIBLE_DEVICES"] = "1"
        start(1)
        store(scratch)
    """
    result = run(tmp_path, source, env={**TWO_GPUS, "CUDA_VISIBLE_DEVICES": "0,1"})
    words = ["argument 0", "memory of device 0", "peer access is off"]
    assert_breaks(result, "launch-arg-other-device", *words, also=["install-visible-devices"])
    for word in [*words, 'CUDA_VISIBLE_DEVICES changed from "0,1" to "1" too late']:
        assert word in flat(result.verdict), result.verdict


def test_arguments_are_checked_without_a_fault_only_on_request(tmp_path):
    # The kernel touches its third argument only if it times out.
    source = """
        flag = pinned(4)
        c_int.from_address(flag).value = 1
        launch(kernel("fake_wait_flag"), "QIQ", flag, 1000, addressof(host))
    """
    run(tmp_path, source).assert_silent()
    assert "warning [launch-arg-host]" in run(tmp_path, source, warnings=1).verdict


def test_sound_launches(tmp_path):
    source = """
        assert shaped((1, 65535, 1), (32, 32, 1)) == by_runtime(b"fake_nop") == 0
        first, handle = alloc(64), make(blas, "cublasCreate_v2")
        store_both(first + 4, pinned(64))
        start(1)
        size = 2 << 20
        granted = make(driver, "cuMemAddressReserve", size, 0, 0, 0)
        physical = make(driver, "cuMemCreate", size, struct.pack("4i16x", 1, 0, 1, 0), 0)
        assert cu("cuMemMap", granted, size, 0, physical, 0) == 0
        assert cu("cuMemSetAccess", granted, size, struct.pack("3i", 1, 1, 3), 1) == 0
        store(granted)
        assert cu("cuCtxEnablePeerAccess", context, 0) == 0
        store(first)
        assert launch(kernel("fake_nop"), on=stream()) == 0
        gemm(make(blas, "cublasCreate_v2"), first)
        start(0)
        gemm(handle, first)
        cu("cuMemFree_v2", first)
        store(alloc(64))
        launch(kernel("fake_shaped_0_8"), "Q", 1 << 45)
    """
    result = run(tmp_path, source, env=TWO_GPUS, trace_at_exit=1)
    assert result.returncode == 0, result.stderr
    for rule in ["refused", "handle-device"]:
        assert_keeps(result, f"launch-{rule}", "launch")
    for rule in ["freed", "host", "other-device"]:
        assert_keeps(result, f"launch-arg-{rule}", "launch")


def test_a_refusal_is_not_given_another_cause(tmp_path):
    result = run(tmp_path, "shaped((1, 65535, 1), (32, 32, 1), shared=100000)", trace_at_exit=1)
    for rule in ["no-image", "config", "bad-handle"]:
        assert_keeps(result, f"launch-{rule}", "launch", also=["launch-refused"])


def test_another_context_of_the_same_device_is_not_another_device(tmp_path):
    source = """
        other = stream()
        make(driver, "cuCtxCreate_v2", 0, 0)
        launch(kernel("fake_nop"), on=other)
    """
    result = run(tmp_path, source, env=TWO_GPUS)
    assert_breaks(result, "launch-bad-handle", "another context's")
    assert_keeps(result, "launch-stream-device", "launch", also=["launch-bad-handle"])


def test_a_rule_that_was_not_reached_does_not_count_as_kept(tmp_path):
    result = run(tmp_path, "store(alloc(64))", trace_at_exit=1)
    assert_keeps(result, "launch-arg-freed", "launch")
    with pytest.raises(AssertionError, match="launch-handle-device was never put to the test"):
        assert_keeps(result, "launch-handle-device", "launch")


def test_aligned_arguments_are_not_blamed_for_a_misaligned_access(tmp_path):
    source = """
        driver.fake_hold_gpu()
        store(alloc(64) + 16)
        driver.fake_kill_context(716)
        cu("cuCtxSynchronize")
    """
    result = run(tmp_path, source, mode="record")
    assert result.trace["error"]["code"] == 716 and result.trace["culprit"]["calls"]
    assert_keeps(result, "launch-arg-misaligned", "launch")
