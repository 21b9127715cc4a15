"""cuBLAS's rules. Each test has a table of mistakes, and one of programs that only look wrong."""

import textwrap

import pytest

from support.guarded import marked_line
from support.programs import run_python
from support.rules import assert_breaks, assert_keeps

PRELUDE = """
from support.blas import *
start()
a, b, c = alloc(8 * 4 * 4), alloc(4 * 6 * 4), alloc(8 * 6 * 4)
big = alloc(1 << 16)
GEMM = dict(m=8, n=6, k=4, A=a, lda=8, B=b, ldb=4, C=c, ldc=8)
def gemm(function="Sgemm_v2", **changes): blas(function, **GEMM | changes)
def strided(**changes):
    gemm("SgemmStridedBatched", **dict(batchCount=3, C=big, strideC=48) | changes)
def gemv(**changes):
    blas("Sgemv_v2", **dict(m=8, n=4, A=a, lda=8, x=b, incx=1, y=c, incy=1) | changes)
def geam(**changes): blas("Sgeam", **dict(m=4, n=4, A=a, lda=4, B=b, ldb=4, C=c, ldc=4) | changes)
def new_handle(): return make(library(), "cublasCreate_v2")
"""

# The mistake, and what its message must hold.
MISTAKES = {
    "blas-dimension": [
        ("gemm(k=-4)", "k is -4"),
        ("strided(batchCount=-1)", "batchCount is -1"),
    ],
    "blas-leading-dimension": [
        ("gemm(lda=4)", "A is stored as 8x4 with lda 4, which must be at least 8"),
        ("gemm(transb=T)", "B is stored as 6x4 with ldb 4, which must be at least 6"),
        ("gemm(ldc=-8)", "ldc -8"),
        ("geam(ldb=3)", "B is stored as 4x4 with ldb 3"),
        (
            "blas('Sgbmv_v2', m=4, n=4, kl=1, ku=1, A=a, lda=2, x=b, incx=1, y=c, incy=1)",
            "at least 3, the number of diagonals",
        ),
    ],
    "blas-increment": [
        ("gemv(incy=0)", "incy is 0"),
        ("blas('Strsv_v2', n=4, A=a, lda=4, x=b)", "incx is 0"),
    ],
    "blas-null-pointer": [
        ("gemm(A=0)", "A is NULL, but the call reads 8x4 4-byte elements"),
        ("gemm(C=0, alpha=ZERO)", "C is NULL, but the call writes"),
        ("gemm(beta=0)", "beta is NULL"),
    ],
    "blas-alignment": [("gemm(A=big + 2)", "must be aligned to 4 bytes")],
    "blas-overlap": [
        ("gemm(A=c)", "shares elements with A"),
        ("gemm(B=big + 28, ldb=16, C=big, ldc=16)", "shares elements with B"),
        ("geam(A=c, transa=T)", "4x4 4-byte elements with lda 4"),
        ("geam(B=c, ldb=5)", "or the same address and layout"),
        ("blas('Scopy_v2', n=8, x=c, incx=1, y=c + 4, incy=1)", "shares elements with x"),
        ("blas('Ssbmv_v2', n=8, k=1, A=a, lda=2, x=c, incx=1, y=c, incy=1)", "y (0x"),
    ],
    "blas-batch-overlap": [
        ("strided(strideC=47)", "strideC 47) overwrite each other; strideC 48 would"),
        ("strided(strideC=0)", "strideC 0)"),
    ],
    "mem-overrun": [
        ("gemm(C=c + 4)", "needs 192 bytes for 8x6 4-byte elements with ldc 8"),
        ("gemv(incx=-8)", "needs 100 bytes for 4 4-byte elements with incx -8"),
        (
            "blas('SgemmBatched', m=8, n=6, k=4, Aarray=a, lda=8, Barray=b, ldb=4, Carray=c,"
            " ldc=8, batchCount=13)",
            "needs 104 bytes for 13 pointers",
        ),
        (
            "blas('SgemmGroupedBatched', Aarray=a, Barray=b, Carray=c, group_count=2,"
            " group_size=(c_int * 2)(6, 8))",
            "needs 112 bytes for 14 pointers",
        ),
        (
            "gemm('SgemmStridedBatched_64', m=1, n=1, k=1, strideA=2**62, batchCount=5, C=big,"
            " strideC=1)",
            f"needs {2**66 + 4} bytes",
        ),
    ],
}

CORRECT = """
gemm()
gemm(m=0, A=0, C=0, lda=0, ldc=0); gemm(n=0, B=0, C=0); strided(batchCount=0, A=0)
gemm(k=0, A=0, B=0, ldb=0)
gemm(alpha=ZERO, A=0, B=c); gemm(alpha=MINUS_ZERO, A=a + 64)
gemm("GemmEx", alpha=ZERO, A=0, computeType=68)
gemm(n=1, ldb=1, ldc=1)
gemm(transa=9, lda=1)
gemm(A=big, lda=16, C=big + 32, ldc=16)
strided(strideA=0, strideB=0)
strided(C=big + 2 * 48 * 4, strideC=-48)
strided(strideC=8, ldc=24)
strided(A=big + 48 * 4, strideA=96, strideC=96)
gemv(incx=-1, incy=-2); gemv(incx=0); gemv(m=1, incy=0); gemv(n=0, y=0)
geam(beta=0, B=0); geam(A=c); geam(B=c); geam(beta=ZERO, B=c, transb=T); geam(beta=ZERO, B=0)
geam(beta=ZERO, B=0, ldb=0)
blas("Ssbmv_v2", n=8, k=0, A=c, lda=1, x=b, incx=1, y=c, incy=1)
blas("Sgbmv_v2", m=8, n=8, A=a, lda=1, x=c, incx=1, y=c, incy=1)
blas("Sdgmm", m=8, n=1, A=a, lda=8, x=c, incx=1, C=c, ldc=8)
blas("Strmm_v2", m=4, n=4, A=a, lda=4, B=c, ldb=4, C=c, ldc=4)
blas("Sdgmm", m=4, n=4, A=c, lda=4, x=b, incx=0, C=c, ldc=4)
blas("Strmv_v2", uplo=1, n=4, A=big, lda=8, x=big + 4, incx=9)
blas("Saxpy_v2", n=8, x=c, incx=1, y=c, incy=1)
blas("Saxpy_v2", n=48, x=b, incx=0, y=c, incy=1)
blas("Scopy_v2", n=4, x=big, incx=8, y=big, incy=1)
blas("Sswap_v2", n=8, x=big, incx=2, y=big + 4, incy=2)
blas("Sscal_v2", n=1000, x=a, incx=-1); blas("Sscal_v2", n=-1, incx=1)
gemm(A=1 << 44)
"""


def run_blas(folder, source, real=("libcublas.so.13",), **options):
    return run_python(folder, PRELUDE + textwrap.dedent(source), real=real, **options)


@pytest.mark.parametrize("rule", MISTAKES)
def test_mistakes(tmp_path, rule):
    run = run_blas(tmp_path, "\n".join(source for source, _ in MISTAKES[rule]))
    for _, message in MISTAKES[rule]:
        assert assert_breaks(run, rule, message)["severity"] == "error"
    assert len(run.trace["findings"]) == len(MISTAKES[rule])


def test_correct_programs(tmp_path):
    run = run_blas(tmp_path, CORRECT, trace_at_exit=1)
    assert run.returncode == 0, run.explain("the program failed")
    for rule in MISTAKES:
        assert_keeps(run, rule, "cublas")


def test_stride_that_overflowed_an_int(tmp_path):
    run = run_blas(tmp_path, "strided(strideA=c_int(3_000_000_000).value)  # GUILTY")
    finding = assert_breaks(
        run,
        "mem-overrun",
        f"the bytes from {2 * 4 * (3_000_000_000 - 2**32)} to 128",
        "3000000000 becomes if it overflows a 32-bit int",
        "allocation of 128 bytes",
    )
    lines = [frame["line"] for frame in finding["call"]["python_stack"]]
    assert marked_line(tmp_path / "program.py") in lines


def test_pointer_mode(tmp_path):
    source = """
        handle = new_handle()
        gemm(handle=handle, alpha=big)
        blas("SetPointerMode_v2", handle=handle, mode=1)
        gemm(handle=handle, alpha=big)
        """
    run = run_blas(tmp_path, source, real=())
    assert_breaks(run, "blas-pointer-mode", "alpha", "is in device memory", "cublasSetPointerMode")
    assert_breaks(run, "blas-pointer-mode", "beta", "is in host memory")


def test_scalars_where_the_pointer_mode_says(tmp_path):
    source = """
        handle, either = new_handle(), pinned(4)
        gemm(handle=handle, alpha=either)
        blas("SetPointerMode_v2", handle=handle, mode=1)
        gemm(handle=handle, alpha=big, beta=either, A=0)
        blas("SetPointerMode_v2", handle=handle, mode=0)
        gemm(handle=handle)
        gemm(handle=0, alpha=big)
        """
    assert_keeps(
        run_blas(tmp_path, source, real=(), trace_at_exit=1), "blas-pointer-mode", "cublas"
    )


def test_the_host_may_read_a_scalar_from_a_managed_pool(tmp_path):
    source = """
        def from_pool(kind):
            pool = make(driver, "cuMemPoolCreate", bytes([kind]).ljust(88, bytes(1)))
            return make(driver, "cuMemAllocFromPoolAsync", 4, pool, 0)
        gemm(handle=new_handle(), alpha=from_pool(2), beta=from_pool(1))
        """
    run = run_blas(tmp_path, source, real=())
    assert_breaks(run, "blas-pointer-mode", "beta", "is in device memory")
    assert "alpha (" not in run.stderr


def test_result_on_the_device_in_host_pointer_mode(tmp_path):
    source = """
        handle = new_handle()
        blas("SetPointerMode_v2", handle=handle, mode=int(sys.argv[1]))
        blas("Sdot_v2", handle=handle, n=4, x=a, incx=1, y=b, incy=1, result=eval(sys.argv[2]))
        """

    def dot(mode, result):
        program = PRELUDE + textwrap.dedent(source)
        return run_python(tmp_path, program, mode, result, trace_at_exit=1)

    assert assert_breaks(dot(0, "c"), "blas-result-on-device", "result (")["severity"] == "warning"
    assert_keeps(dot(0, "pinned(4)"), "blas-result-on-device", "cublas")
    assert_keeps(dot(1, "c"), "blas-pointer-mode", "cublas")


WORKSPACE = """
handle, workspace = new_handle(), alloc(4096)
def give(size):
    blas("SetWorkspace_v2", handle=handle, workspace=workspace, workspaceSizeInBytes=size)
"""


def test_workspace_smaller_than_claimed(tmp_path):
    run = run_blas(tmp_path, WORKSPACE + "give(8192); gemm(handle=handle)", real=())
    assert_breaks(run, "mem-overrun", "workspace", "8192 bytes", "cublasSetWorkspace")


def test_freed_workspace(tmp_path):
    source = "give(4096); cu('cuMemFree_v2', workspace); gemm(handle=handle)"
    run = run_blas(tmp_path, WORKSPACE + source, real=(), trace_at_exit=1)
    assert assert_breaks(run, "blas-workspace-freed", "4096 bytes")["severity"] == "warning"


def test_setting_the_stream_resets_the_workspace(tmp_path):
    source = """
give(4096); gemm(handle=handle)
cu("cuMemFree_v2", workspace)
blas("SetStream_v2", handle=handle); gemm(handle=handle)
"""
    run = run_blas(tmp_path, WORKSPACE + source, real=(), trace_at_exit=1)
    assert_keeps(run, "blas-workspace-freed", "cublas")
