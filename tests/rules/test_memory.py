"""Copies, sets and frees, and the checks that every buffer gets."""

import textwrap

import pytest

from support.programs import run_python
from support.rules import assert_breaks, assert_keeps

TWO_GPUS = {"FAKE_CUDA_DEVICES": 2}

HELPERS = """
import struct
host = create_string_buffer(1 << 16)
MIB2 = 2 << 20

def copy_2d(to, source, pitch, width, height, y=0):
    side = lambda address, y: struct.pack("6Q", 0, y, 2, 0, address, 0) + struct.pack("Q", pitch)
    return cu("cuMemcpy2D_v2", side(source, 0) + side(to, y) + struct.pack("2Q", width, height))

def copy_3d(to, source, depth, name="cuMemcpy3D_v2", pitch=64):
    side = lambda address: struct.pack("11Q", 0, 0, 0, 0, 2, 0, address, 0, 0, pitch, 4)
    return cu(name, side(source) + side(to) + struct.pack("3Q", 64, 4, depth))

def copy_3d_batch(*copies):
    side = lambda address: struct.pack("5Q", 1, address, 0, 4, 0)
    ops = [side(source) + side(to) + struct.pack("4Q", 64, 2, 2, 1) for to, source in copies]
    return cu("cuMemcpy3DBatchAsync_v2", len(ops), b"".join(ops), 0, 0)

def mappings(*slots, device=0):
    base = make(driver, "cuMemAddressReserve", 4 * MIB2, 0, 0, 0)
    for slot in slots:
        properties = struct.pack("4i16x", 1, 0, 1, device)
        physical = make(driver, "cuMemCreate", MIB2, properties, 0)
        assert cu("cuMemMap", base + slot * MIB2, MIB2, 0, physical, 0) == 0
        grant(base + slot * MIB2, device)
    return base

def grant(address, device):
    assert cu("cuMemSetAccess", address, MIB2, struct.pack("3i", 1, device, 3), 1) == 0

def gemm(a):
    blas, one = CDLL("libcublas.so.13"), byref(c_float(1))
    handle, b, c = make(blas, "cublasCreate_v2"), alloc(64), alloc(64)
    call(blas, "cublasSgemm_v2", handle, 0, 0, 4, 4, 4, one, a, 4, b, 4, one, c, 4)

context = start()
"""


def run(folder, source, **options):
    return run_python(folder, HELPERS + textwrap.dedent(source), trace_at_exit=1, **options)


# Each fits when `extra` is 0, and overruns when it is 1.
OVERRUNS = {
    "to device": (
        'cu("cuMemcpyHtoD_v2", alloc(64), host, 64 + extra)',
        ["dstDevice", "needs 65 bytes, but only 64 remain"],
    ),
    "from the middle": (
        'cu("cuMemcpyDtoHAsync_v2", host, alloc(64) + 16, 48 + extra, 0)',
        ["srcDevice", "only 48 remain in its allocation of 64"],
    ),
    "pinned": ('cu("cuMemcpy", pinned(64), alloc(128), 64 + extra)', ["dst ", "65 bytes"]),
    "managed": (
        'cu("cuMemsetD8_v2", make(driver, "cuMemAllocManaged", 64, 1), 0, 64 + extra)',
        ["65 bytes"],
    ),
    "pool": (
        'cu("cuMemsetD32Async", make(driver, "cuMemAllocAsync", 64, 0), 0, 16 + extra, 0)',
        ["68 bytes for 17 values of 4 bytes"],
    ),
    "peer": (
        'cu("cuMemcpyPeer", alloc(64), context, alloc(128), context, 64 + extra)',
        ["dstDevice"],
    ),
    "pitched": (
        'p = make(driver, "cuMemAllocPitch_v2", byref(c_size_t()), 100, 4, 4)\n'
        'cu("cuMemsetD2D8_v2", p, 512, 0, 100, 4 + extra)',
        ["2148 bytes for 5 rows, 512 bytes apart, of 100 bytes", "only 2048"],
    ),
    "2-D": (
        "copy_2d(alloc(4 * 64 + 8), alloc(4096), 64, 8 + extra, 3, y=2)",
        ["dst ", "from 128 to 265", "position (0, 2, 0)"],
    ),
    "3-D": (
        "copy_3d(alloc(4096), alloc(512), 2 + extra)",
        ["src ", "768 bytes for 3 slices, 4 rows apart"],
    ),
    "3-D batch": (
        "big = alloc(4096); copy_3d_batch((big, big + 512), (alloc(384 - extra), big))",
        ["a dst of opList", "384 bytes for 2 slices, 4 rows apart, of 2 rows, 64 bytes apart"],
    ),
    "mappings": (
        'cu("cuMemsetD8_v2", mappings(0, 1) + 8, 0, 2 * MIB2 - 8 + extra)',
        ["allocation of 4194304 bytes"],
    ),
}


@pytest.mark.parametrize("case", OVERRUNS)
def test_overrun(tmp_path, case):
    source, fragments = OVERRUNS[case]
    finding = assert_breaks(run(tmp_path, f"extra = 1\n{source}"), "mem-overrun", *fragments)
    assert finding["allocation"]["size"] > 0


def test_exact_fits(tmp_path):
    source = "\n".join(["extra = 0", *(source for source, _ in OVERRUNS.values())])
    result = run(tmp_path, source)
    assert_keeps(result, "mem-overrun", "buffers")
    assert result.trace["statistics"]["checked"]["buffers"] >= len(OVERRUNS)


def test_extent_does_not_wrap(tmp_path):
    source = "p = alloc(512); copy_3d(p, p, 2**64 - 1, pitch=2**64 - 1); os._exit(0)"
    assert_breaks(run(tmp_path, source), "mem-overrun", "slices")


def test_what_is_no_overrun(tmp_path):
    source = """
        assert cu("cuMemHostRegister_v2", host, 64, 0) == 0
        cu("cuMemcpyHtoD_v2", alloc(128), host, 128)
        cu("cuMemcpyHtoD_v2", alloc(64) + 63, host, 0)
        cu("cuMemsetD2D8_v2", mappings(0, 2), 2 * MIB2, 0, 64, 2)
    """
    assert_keeps(run(tmp_path, source), "mem-overrun", "memory")


# NVIDIA's runtime cannot start on the fake driver, so it refuses every call by itself.
REFUSED_BY_RUNTIME = {
    "cudaMemcpy": ("p, host, 257, 1", "257 bytes"),
    "cudaMemcpyPeer": ("p, 0, big, 0, 257", "257 bytes"),
    "cudaMemcpy2D": ("big, 16, p, 64, 16, 5, 3", "272 bytes for 5 rows, 64 bytes apart"),
    "cudaMemset2DAsync": ("p, 64, 0, 16, 5, 0", "272 bytes"),
    "cudaMemset3D": ("Pitched(p, 64, 64, 2), 0, Extent(64, 2, 3)", "384 bytes for 3 slices"),
    "cudaMemcpy3D": (
        'struct.pack("20Q", 0,0,0,0, big,64,64,2, 0,0,0,1, p,64,64,2, 64,2,2, 3)',
        "from 128 to 384",
    ),
    "cudaMemcpy3DPeer": (
        'struct.pack("21Q", 0,0,0,0, big,64,64,2, 0, 0,0,0,0, p,64,64,2, 0, 64,2,3)',
        "384 bytes",
    ),
}


def test_copies_that_the_runtime_refuses_itself(tmp_path):
    lines = [
        'words = lambda n: [(f"f{i}", c_size_t) for i in range(n)]',
        "class Pitched(Structure): _fields_ = words(4)",
        "class Extent(Structure): _fields_ = words(3)",
        'runtime, p, big = CDLL("libcudart.so.13"), alloc(256), alloc(4096)',
        *(f'call(runtime, "{name}", {args})' for name, (args, _) in REFUSED_BY_RUNTIME.items()),
    ]
    findings = run(tmp_path, "\n".join(lines), real=["libcudart.so.13"]).trace["findings"]

    assert [finding["call"]["api"] for finding in findings] == list(REFUSED_BY_RUNTIME)
    for finding, (_, fragment) in zip(findings, REFUSED_BY_RUNTIME.values(), strict=True):
        assert finding["rule"] == "mem-overrun" and fragment in finding["message"]


def test_runtime_and_driver_make_one_finding_between_them(tmp_path):
    source = """
        runtime, p = CDLL("libcudart.so.13"), alloc(64)
        call(runtime, "cudaMemcpy", p, host, 65, 1)
        call(runtime, "cudaFree", p)
        call(runtime, "cudaFree", p)
    """
    findings = run(tmp_path, source).trace["findings"]
    assert [(item["rule"], item["call"]["api"], item["count"]) for item in findings] == [
        ("mem-overrun", "cudaMemcpy", 1),
        ("mem-double-free", "cudaFree", 1),
    ]


def test_batch_and_peer_forms(tmp_path):
    source = """
        words = lambda *values: (c_uint64 * 2)(*values)
        p, big = alloc(64), alloc(4096)
        batch = words(big, p), words(big, big), words(128, 65), 2, None, None, 0, 0
        cu("cuMemcpyBatchAsync_v2", *batch)
        copy_3d(p, big, 1, "cuMemcpy3DPeer")
    """
    result = run(tmp_path, source)
    assert_breaks(result, "mem-overrun", "one of dsts", "65 bytes")
    assert_breaks(result, "mem-overrun", "256 bytes for 4 rows")


@pytest.mark.parametrize(
    "source",
    [
        'p = alloc(64); cu("cuMemFree_v2", p)',
        'p = make(driver, "cuMemAllocAsync", 64, 0); driver.fake_hold_gpu()\n'
        'cu("cuMemFreeAsync", p, 0)',
        'p = mappings(0); cu("cuMemUnmap", p, MIB2)',
    ],
    ids=["plain", "pending in a pool", "unmapped"],
)
def test_use_after_free(tmp_path, source):
    use = '\ncu("cuMemsetD8Async", p + 8, 0, 8, 0); sys.stderr.flush(); os._exit(0)'
    result = run(tmp_path, source + use, mode="record")
    finding = assert_breaks(result, "mem-use-after-free", "dstDevice", "has freed")
    assert finding["allocation"]["freed"]
    assert "freed at" in result.verdict


def test_freed_address_that_is_in_use_again(tmp_path):
    source = """
        p = alloc(64)
        cu("cuMemFree_v2", p)
        libc, unseen = CDLL(None), c_void_p()
        libc.mmap.restype = c_void_p
        # By its address in the driver, which the shim does not see.
        symbols = os.popen("nm -D " + os.environ["LD_LIBRARY_PATH"] + "/libcuda.so.1").read()
        offsets = {w[-1]: int(w[0], 16) for w in map(str.split, symbols.splitlines()) if w[2:]}
        base = cast(driver.fake_hold_gpu, c_void_p).value - offsets["fake_hold_gpu"]
        CFUNCTYPE(c_int, c_void_p, c_size_t)(base + offsets["cuMemAlloc_v2"])(byref(unseen), 512)
        assert unseen.value == p and cu("cuMemsetD8_v2", p, 0, 512) == 0

        q = pinned(4096)
        cu("cuMemFreeHost", q)
        assert libc.mmap(c_void_p(q), 4096, 3, 0x32, -1, 0) == q
        assert cu("cuMemcpyHtoD_v2", p, q, 64) == 0

        cu("cuMemHostRegister_v2", host, 64, 0)
        cu("cuMemHostUnregister", host)
        assert cu("cuMemcpyHtoD_v2", p, host, 64) == 0
    """
    result = run(tmp_path, source)
    assert result.returncode == 0, result.stderr
    assert_keeps(result, "mem-use-after-free", "memory")


def test_double_free(tmp_path):
    result = run(tmp_path, 'p = alloc(64); cu("cuMemFree_v2", p)\ncu("cuMemFree_v2", p)')
    finding = assert_breaks(result, "mem-double-free", "64 bytes", "already freed by cuMemFree_v2")
    assert finding["allocation"]["freed"]


def test_frees_that_are_not_double(tmp_path):
    source = """
        for _ in range(2):
            cu("cuMemFree_v2", alloc(64))
            cu("cuMemFree_v2", 0)
        p = alloc(64)
        cu("cuDevicePrimaryCtxReset_v2", 0)
        start()
        assert cu("cuMemFree_v2", p) == 1
    """
    result = run(tmp_path, source)
    assert result.returncode == 0, result.stderr
    assert_keeps(result, "mem-double-free", "memory")


def test_host_pointer(tmp_path):
    result = run(tmp_path, 'cu("cuMemsetD8_v2", host, 0, 8)\ngemm(host)')
    assert_breaks(result, "mem-host-pointer", "dstDevice", "ordinary host memory")
    assert_breaks(result, "mem-host-pointer", "A (")


def test_host_memory_that_the_gpu_reaches(tmp_path):
    source = 'gemm(pinned(64)); cu("cuMemHostRegister_v2", host, 64, 0); gemm(host)'
    known = run(tmp_path, source).trace
    assert known["statistics"]["checked"]["buffers"] and not known["findings"]
    pageable = run(tmp_path, "gemm(host)", env={"FAKE_CUDA_PAGEABLE": 1})
    assert_keeps(pageable, "mem-host-pointer", "buffers")


@pytest.mark.parametrize("memory", ["alloc(64)", "mappings(0)"])
def test_other_device(tmp_path, memory):
    source = f'p = {memory}; os.environ["CUDA_VISIBLE_DEVICES"] = "1"; start(1); gemm(p)'
    result = run(tmp_path, source, env={**TWO_GPUS, "CUDA_VISIBLE_DEVICES": "0,1"})
    fragments = ["A (", "memory of device 0", "on device 1", "peer access is off", "too late"]
    assert_breaks(result, "mem-other-device", *fragments, also=["install-visible-devices"])


def test_other_device_within_reach(tmp_path):
    source = """
        plain, mapped = alloc(64), mappings(0)
        shared = [pinned(64), make(driver, "cuMemAllocManaged", 64, 1), mapped]
        grant(mapped, 1)
        start(1)
        assert cu("cuMemcpyDtoD_v2", alloc(64), plain, 64) == 0
        for address in shared:
            gemm(address)
        assert cu("cuCtxEnablePeerAccess", context, 0) == 0
        gemm(plain)
    """
    result = run(tmp_path, source, env=TWO_GPUS)
    assert result.returncode == 0, result.stderr
    assert_keeps(result, "mem-other-device", "buffers")


def test_what_is_not_reused_of_a_freed_range_stays_freed(tmp_path):
    source = """
        start()
        large = alloc(4 * MIB2)
        cu("cuMemFree_v2", large)
        # A mapping is aligned, which leaves a hole before it.
        first, middle = alloc(512), mappings(0)
        assert first == large and first + 512 < middle < large + 3 * MIB2
        assert cu("cuMemsetD8_v2", first, 0, 512) == cu("cuMemsetD8_v2", middle, 0, MIB2) == 0
        cu("cuMemsetD8_v2", first + 512, 0, 1)
        cu("cuMemsetD8_v2", middle + MIB2, 0, 1)
    """
    findings = run_python(tmp_path, HELPERS + textwrap.dedent(source)).trace["findings"]
    seen = [(finding["rule"], finding["allocation"]["size"]) for finding in findings]
    assert seen == [("mem-use-after-free", 8 << 20)] * 2
