"""Likely causes, in the trace and the verdict."""

import pytest

from support.programs import run_python
from support.show import rows, save, show

PRELUDE = """
import struct
MIB2, GIB = 2 << 20, 1 << 30
start()

def fail(code, name, layout, *values, threads=1, on=0):
    "`name` has a @ where the fake's keyword may go."
    sizes = "".join(f"_{struct.calcsize(letter)}" for letter in layout)
    function = kernel(name.replace("@", f"fake_shaped_{code}{sizes}"))
    cu("cuLaunchKernel", function, 1, 1, 1, threads, 1, 1, 0, on, params(layout, *values), None)

def mapping():
    base = make(driver, "cuMemAddressReserve", 2 * MIB2, 0, 0, 0)
    physical = make(driver, "cuMemCreate", MIB2, struct.pack("4i16x", 1, 0, 1, 0), 0)
    assert cu("cuMemMap", base, MIB2, 0, physical, 0) == 0
    return base
"""
INFO = "at::cuda::detail::TensorInfo<float, unsigned int>"
SELECT = f"indexSelectSmallIndex<@>({INFO}, {INFO}, {INFO}, int, int, unsigned int, long)"
GATHER = "vectorized_gather_kernel<@>(char*, char*, long*, int, long, long, long, long, bool)"
FIVE_POINTERS = "float*, float*, float const*, long const*, float const*"
NLL = f"nll_loss_forward_reduce_cuda_kernel_2d<@>({FIVE_POINTERS}, bool, long, long, long, long)"
TYPED = "@(float*, float const*, int)"


def hints(run):
    return [(hint["kind"], hint["message"]) for hint in run.trace["culprit"].get("hints", [])]


def failing(tmp_path, source, **settings):
    return run_python(tmp_path, PRELUDE + source, **settings)


def the_hint(run, kind):
    """The one hint's message, which the verdict must give too."""
    ((found, message),) = hints(run)
    assert found == kind and rows(run.verdict, "hint") == [message]
    assert len(run.verdict.split("\n")) <= 20
    return message


@pytest.mark.parametrize(
    ("name", "layout", "values", "kind", "ending"),
    [
        (SELECT, ["16s"] * 3 + list("iiIq"), [b""] * 3 + [0, 0, 64, 1000], "index", "of size 1000"),
        (GATHER, "PPPiqqqq?", [0, 0, 0, 4, 256, 50257, 256, 256, 0], "index", "of size 50257"),
        (
            NLL,
            "PPPPP?qqqq",
            [0] * 6 + [32, 12, 10, -100],
            "index",
            "outside 0 to 9: the input has 10 classes, and ignore_index is -100",
        ),
        (
            f"EmbeddingBag_updateOutputKernel_max<@>({FIVE_POINTERS}, long, long, long, long, long,"
            " long*, long*, long, long)",
            "PPPPPqqqqqPPqq",
            [0] * 13 + [77],
            "index",
            "table of 77 rows, or the bags' offsets are out of order",
        ),
        ("index_elementwise_kernel<@>(long, f)", ["q", "16s"], [4, b""], "index", "out of range"),
        ("sampleMultinomialOnce<@>(long)", "q", [1], "value", "a whole row is zero"),
        ("elementwise<@, binary_cross_entropy_out_cuda>(int)", "i", [1], "value", "with_logits"),
        (
            "_assert_async_cuda_kernel<@>(bool const*, at::native::Msg)",
            ["P", "32s"],
            [0, b"p contains `inf` %s"],
            "value",
            "failed: p contains `inf` %s",
        ),
        # Other signatures than the known ones prove nothing about a position.
        (GATHER.replace("bool", "long"), "PPPiqqqqq", [0, 0, 0, *[9] * 6], "index", "out of range"),
        (NLL.replace(", long)", ")"), "PPPPP?qqq", [0] * 6 + [9] * 3, "index", "number of classes"),
    ],
)
def test_assert_in_a_known_kernel(tmp_path, name, layout, values, kind, ending):
    run = failing(tmp_path, f"fail(710, 'void at::native::{name}', {layout!r}, *{values})")
    assert the_hint(run, f"{kind}-range").endswith(ending)


def test_assert_in_compiled_code(tmp_path):
    run = failing(tmp_path, "fail(710, 'triton_poi_fused_embedding_0@', '')")
    assert "torch.compile" in the_hint(run, "index-range")


def test_compiled_assert_async_is_not_taken_for_an_index(tmp_path):
    run = failing(tmp_path, "fail(710, 'triton_poi_fused__assert_async_gt_0@', '')")
    assert "_assert_async" in the_hint(run, "value-range")


def test_a_candidates_hint_names_it(tmp_path):
    source = f"""
driver.fake_hold_gpu()
fail(710, "triton_poi_fused_add_0@", "", on=stream())
fail(710, "void at::native::{GATHER}", "PPPiqqqq?", 0, 0, 0, 4, 8, 1000, 8, 8, 0, on=stream())
driver.fake_release_gpu()
cu("cuCtxSynchronize")
"""
    run = failing(tmp_path, source, mode="record")
    assert the_hint(run, "index-range").startswith("if it was vectorized_gather_kernel, an index")


@pytest.mark.parametrize(
    ("name", "size", "words"),
    [
        ("@", 8192 * 276480 * 2, "4.2 GiB, beyond signed 32-bit offsets counted in bytes or in "),
        ("@", 5 << 30, " or in elements of up to 2 bytes;"),
        ("@", 3 << 30, " counted in bytes; widen"),
        ("@(float*, float const*)", 3 << 30, ", though not in its 4-byte elements;"),
        ("@(float*, __half const*)", 5 << 30, " or in its 2-byte elements;"),
    ],
)
def test_buffer_beyond_32_bit_offsets(tmp_path, name, size, words):
    run = failing(tmp_path, f"fail(700, '{name}', 'PP', alloc(100), alloc({size}))")
    message = the_hint(run, "offset-32-bit")
    assert message.startswith("argument 1 spans ") and words in message


def test_argument_close_to_the_end_of_its_mapping(tmp_path):
    run = failing(tmp_path, "fail(700, '@', 'PPi', alloc(4096), mapping() + MIB2 - 4000, 1000)")
    assert the_hint(run, "near-end").startswith(
        "argument 1 is only 4000 bytes from where its mapping ends (argument 0: 4096 bytes from"
    )


@pytest.mark.parametrize(
    "source",
    [
        "fail(710, 'my_index_elementwise_kernel_@', '')",
        "fail(710, 'void at::native::reduce_kernel<@>(int)', 'i', 1)",
        f"fail(700, 'void at::native::{GATHER}', 'PPPiqqqq?', *[0] * 9)",
        "fail(700, '@', 'PP', alloc(100), alloc(4096))",
        "fail(700, '@', 'P', alloc(2 * GIB))",
        "fail(700, '@', 'P', alloc(8 * GIB) + GIB)",
        "fail(700, '@', 'P', mapping() + MIB2 // 2)",
        "fail(710, '@', 'PP', alloc(8 * GIB), mapping() + MIB2 - 16)",
        "two = alloc(64), alloc(8 * GIB); cu('cuMemFree_v2', two[0]); fail(700, '@', 'PP', *two)",
    ],
)
def test_unrelated_faults_get_no_hint(tmp_path, source):
    run = failing(tmp_path, source)
    assert run.culprit and not hints(run) and not rows(run.verdict, "hint")


def test_misalignment_is_said_once(tmp_path):
    source = "fail(716, '@', 'PP', alloc(64), alloc(64) + 2)"
    run = failing(tmp_path, source)
    assert " ".join(run.verdict.split()).count("aligned to only 2 bytes") == 1
    assert hints(run)[0][0] == "misaligned" and not rows(run.verdict, "hint")

    run = failing(tmp_path, source, suppress="launch-arg-misaligned")
    assert the_hint(run, "misaligned").startswith("argument 1 is aligned to only 2 bytes")


def test_aligned_arguments_point_at_the_kernels_own_offsets(tmp_path):
    run = failing(tmp_path, "fail(716, '@', 'P', alloc(64))")
    assert "strides and offsets" in the_hint(run, "misaligned")


@pytest.mark.parametrize("form", [[], ["--markdown"], ["--html"]])
def test_show_gives_hints_as_text(tmp_path, form):
    trace = failing(tmp_path, "fail(700, '@', 'P', alloc(3 * GIB))").trace
    trace["culprit"]["hints"][0]["message"] += " <script>\x1b[2J"
    report = show(*form, save(trace, tmp_path)).stdout
    assert "beyond signed 32-bit offsets" in report and "\x1b" not in report
    assert form != ["--html"] or "<script>" not in report


@pytest.mark.parametrize(
    ("name", "sizes", "count", "words"),
    [
        (TYPED, (4096, 8192), 1025, "argument 0 has 1024 elements, while argument 2 is 1025;"),
        (TYPED, (3000, 8192), 750, "argument 0 has 750 elements, while the launch has 1024 thr"),
        # A grid that is rounded up says less than a count.
        (TYPED, (3000, 2000), 750, "argument 1 has 500 elements, while argument 2 is 750;"),
        # Neither the count nor the threads get past the slack, so they did not fault.
        (TYPED, (4000, 4000), 1001, "fenced buffers end just before unmapped memory"),
        (TYPED, (4, 4), 1000, "fenced buffers end just before unmapped memory"),
        ("@", (4096, 4096), 1025, "fenced buffers end just before unmapped memory"),
    ],
)
def test_a_fenced_buffer_is_set_against_the_counts(tmp_path, name, sizes, count, words):
    source = f"fail(700, '{name}', 'PPi', *map(alloc, {sizes}), {count}, threads=1024)"
    assert the_hint(failing(tmp_path, source, fence=1), "near-end").startswith(words)


def test_a_fence_at_the_start_is_not_taken_for_one_at_the_end(tmp_path):
    source = f"fail(700, '{TYPED}', 'PPi', alloc(4096), alloc(4096), 1025)"
    run = failing(tmp_path, source, fence=1, fence_side="start")
    assert run.culprit and not hints(run)
