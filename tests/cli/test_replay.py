"""`cudaguard replay` on bundles that no process made."""

import fcntl
import struct

import pytest

from support.bundles import mapped, pack
from support.command import assert_exits

BASE = 0x7100_0000_0000
GRANULE = 2 << 20
OUT, TABLE, INDEX = BASE, BASE + 512, BASE + GRANULE - 8


def words(*values):
    return [struct.pack("q", value) for value in values]


def gather(indices, table=TABLE, at=INDEX, bound=0, ranges=(), **fields):
    """The indices lie across two granules."""
    return pack(
        "fake_gather",
        params=words(OUT, table, at, len(indices), bound),
        blocks={at: b"".join(words(*indices))},
        ranges=[mapped(BASE, 2 * GRANULE), *ranges],
        **fields,
    )


@pytest.fixture
def replay(cudaguard, tmp_path):
    def run(bundle, *arguments, **variables):
        (tmp_path / "a.bundle").write_bytes(bundle)
        return cudaguard("replay", "a.bundle", *arguments, **variables)

    return run


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_the_fault_comes_back_on_its_page(replay):
    page = BASE + (4 << 30)
    result = replay(gather([1, 1 << 30], fault={"code": 700, "address": hex(page)}))

    assert_exits(result, 86)
    assert "the fault came back: illegal memory access (CUDA error 700)" in result.stdout
    assert f"{page:#x}, as before" in result.stdout
    assert result.stderr == ""


def test_without_internals_the_page_is_not_asked_for(replay):
    result = replay(gather([1 << 30]), CUDAGUARD_INTERNALS="0")

    assert_exits(result, 86)
    assert "page" not in result.stdout


def test_another_fault_is_told_from_the_first(replay):
    result = replay(gather([1, 9], bound=5))

    assert_exits(result, 86, "index >= 0 && index < bound")
    assert "in another way: device-side assert" in result.stdout


def test_a_launch_that_passes_clears_nothing(replay):
    result = replay(gather([1, 2]))

    assert_exits(result, 0)
    assert "without a fault" in result.stdout and "clears nothing" in result.stdout


@pytest.mark.parametrize(("index", "status"), [((15 << 30) - 1, 0), (15 << 30, 86)])
def test_a_cache_larger_than_the_gpu_is_there_to_its_end(replay, index, status):
    cache = BASE + (1 << 30)

    assert_exits(replay(gather([index], table=cache, ranges=[mapped(cache, 60 << 30)])), status)


@pytest.mark.parametrize(("has_neighbour", "status"), [(True, 0), (False, 86)])
def test_a_stray_access_finds_the_neighbours_that_it_had(replay, has_neighbour, status):
    neighbours = [mapped(BASE + (4 << 30), GRANULE, reached=False)] * has_neighbour

    assert_exits(replay(gather([1 << 30], ranges=neighbours)), status)


@pytest.mark.parametrize("host", [BASE + 4 * GRANULE, BASE + (1 << 40) + 4096])
@pytest.mark.parametrize(("index", "status"), [(1, 0), (1 << 30, 86)])
def test_pinned_memory_has_its_contents(replay, host, index, status):
    assert_exits(replay(gather([index], at=host, ranges=[mapped(host, 4096, "pinned")])), status)


def test_pinned_memory_ends_with_its_page(replay):
    host = BASE + (1 << 40)

    assert_exits(replay(gather([1024], table=host, ranges=[mapped(host, 4096, "pinned")])), 86)


def test_a_kernel_that_spins_is_stopped(replay):
    forever = pack("fake_delay", params=[struct.pack("I", 4_000_000_000)])

    assert_exits(replay(forever, "--time-limit", "0.05"), 124, "still ran after 0.05 s")


def test_another_architecture_is_refused(replay):
    result = replay(gather([1], gpu={"name": "Old", "major": 8, "minor": 6, "driver": 12000}))

    assert_exits(result, 125, "another architecture", "sm_86 (Old)", "this GPU is sm_90")


def test_what_the_machine_lacks_is_named(replay, tmp_path):
    assert_exits(replay(gather([1]), FAKE_CUDA_DEVICES="0"), 125, "there is no GPU")
    with open(tmp_path / "gpu", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert_exits(replay(gather([1]), FAKE_CUDA_EXCLUSIVE=lock.name), 125, "no further process")


def test_a_launch_that_the_driver_refuses_is_no_fault(replay):
    assert_exits(replay(pack("fake_no_image")), 125, "CUDA_ERROR_NO_BINARY_FOR_GPU")


def test_a_damaged_bundle_is_refused_before_the_driver_is_asked(replay, cudaguard):
    bundle = gather([1 << 30])

    assert_exits(replay(bundle[:-16], FAKE_CUDA_DEVICES="0"), 2, "a.bundle is cut short")
    assert_exits(replay(bundle[:-1] + b"x", FAKE_CUDA_DEVICES="0"), 2, "a.bundle ")
    assert_exits(cudaguard("replay", "missing"), 2, "missing cannot be read")
    assert_exits(cudaguard("replay", "."), 2)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["b.bundle"], "name one bundle"),
        (["--time-limit", "soon"], "takes seconds"),
        (["--image", "missing"], "missing cannot be read"),
        (["--image"], "needs a value"),
    ],
)
def test_wrong_usage(replay, arguments, complaint):
    assert_exits(replay(gather([1]), *arguments), 2, complaint)


FAT_BINARY = b"\x50\xed\x55\xba\x01\x00\x10\x00" + struct.pack("Q", 8) + bytes(8)
FIXED = "fake_shaped_0_8_8_8_8_8"


@pytest.mark.parametrize("image", [b".target sm_90\n", FAT_BINARY, b"\x7fELF\0\0\0\0" + FAT_BINARY])
def test_a_rebuilt_kernel_takes_the_place_of_the_saved_one(replay, tmp_path, image):
    (tmp_path / "fixed").write_bytes(image)

    result = replay(gather([1 << 30]), "--image", "fixed", "--kernel", FIXED)

    assert_exits(result, 0)
    assert f"{FIXED} from fixed" in result.stdout


@pytest.mark.parametrize(
    ("image", "kernel", "complaint"),
    [
        (b"int main;", FIXED, "holds no GPU code"),
        (b"", FIXED, "holds no GPU code"),
        (FAT_BINARY[:-1], FIXED, "holds no GPU code"),
        (FAT_BINARY, "renamed", "has no kernel named renamed"),
        (FAT_BINARY, f"{FIXED}_4", "parameters differ from the saved ones, from number 6 on"),
        (FAT_BINARY, "fake_store", "from number 2 on"),
    ],
)
def test_an_unfit_kernel_is_refused(replay, tmp_path, image, kernel, complaint):
    (tmp_path / "fixed").write_bytes(image)

    assert_exits(replay(gather([1]), "--image", "fixed", "--kernel", kernel), 125, complaint)


def test_a_tool_gets_the_program_and_the_console(replay, tmp_path):
    tool = script(tmp_path / "tool", 'echo "with $1"; shift; "$@"; exit 0')

    result = replay(gather([1 << 30]), "--", tool, "--flag")

    assert_exits(result, 86)
    assert result.stdout.startswith("with --flag\n")


def test_a_tool_that_runs_nothing_is_no_pass(replay):
    assert_exits(replay(gather([1]), "--", "true"), 125, "true ended before the launch did")
    assert_exits(replay(gather([1]), "--", "no-such-tool"), 125, "no-such-tool could not be")
