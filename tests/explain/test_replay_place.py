"""From core dumps and compute-sanitizer's reports to the thread and the line, with real cubins."""

import functools
import random
import subprocess
from pathlib import Path

import pytest

from support import bundles
from support.cubins import compile_cubin
from support.explain import Process, buffer, explain, facts, launch
from support.guarded import marked_line
from support.replays import ASSERTION, TRAP, Warp, core_dump, replayed

SOURCE = Path(__file__).resolve().with_name("gather.cu")
TABLE, SIZE = 0x7F00_0000_0000, 0x20_0000
BAD = TABLE + SIZE + 12
FAULT = {"code": 700, "page": hex(TABLE + SIZE)}
LDG, BRA, MEMBAR = 0x181, 0x147, 0x192


class Cubin:
    def __init__(self, image, start, size):
        self.image, self.start, self.size = image, start, size

    def words(self, image=None):
        code = (image or self.image)[self.start : self.start + self.size]
        return {at: int.from_bytes(code[at : at + 16], "little") for at in range(0, self.size, 16)}

    def loads(self, image=None):
        return [at for at, word in self.words(image).items() if word & 0x1FF == LDG]

    def warp(self, *addresses):
        base = self.words()[self.loads()[-1]] >> 24 & 255
        return Warp(2, 32, [{base: at & 0xFFFF_FFFF, base + 1: at >> 32} for at in addresses])

    def dump(self, run, late=(), held=()):
        """The warps as they are when the fault is reported, and as they are if they are held."""
        if run.image == self.image:
            return core_dump(self.image, self.loads()[-1], late)
        return core_dump(run.image, self.loads(run.image)[-2], held)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @functools.cache
    def cubin(architecture=90, flags=("-lineinfo",)):
        path = compile_cubin(SOURCE, tmp_path_factory.mktemp("cubin"), f"sm_{architecture}", flags)
        listing = subprocess.run(["readelf", "-SW", path], capture_output=True, text=True).stdout
        _, _, start, size, *_ = listing.partition(" .text.gather ")[2].split()
        return Cubin(path.read_bytes(), int(start, 16), int(size, 16))

    return cubin


def located(tmp_path, cubin, late=(), held=(), report=None, core=None, access=FAULT, **options):
    def gpu(run):
        if run.has_tool:
            return {"code": 719, "output": report}
        if run.wants_core:
            return FAULT | {"core": cubin.dump(run, late, held) if core is None else core}
        return FAULT

    error = {"access": {"page": access["page"], "kind": "read"}} if access else {}
    trace = explain(facts(launch("gather", buffer(1, TABLE, SIZE)), **error)).trace
    bundle = bundles.pack(
        "gather", cubin.image, block=[64, 1, 1], ranges=[bundles.mapped(TABLE, SIZE)]
    )
    return replayed(tmp_path, trace, {10: bundle}, gpu, sanitizer=report is not None, **options)


def line(marker, function):
    return f"{SOURCE}:{marked_line(SOURCE, marker)} in {function}"


def place_of(diagnosis):
    return diagnosis.trace["culprit"]["replay"]["place"]


@pytest.mark.parametrize("architecture", [80, 90, 120])
def test_the_held_warp_gives_the_thread_and_the_address(tmp_path, build, architecture):
    cubin = build(architecture)
    found = located(tmp_path, cubin, held=[cubin.warp(TABLE, TABLE + 4, BAD, TABLE)])
    assert found["in kernel"] == f"{line('FETCH', 'fetch')}, block 2, thread 34"
    assert found["called by"] == f"{line('TWICE', 'twice')}, from {line('GATHER', 'gather')}"
    assert "fell 12 bytes past the end" in found["why"] and not found.all("replay")
    assert place_of(found)["address"] == found.trace["error"]["access"]["address"] == hex(BAD)


@pytest.mark.parametrize("architecture", [80, 90, 120])
def test_holding_a_load_adds_only_a_detour_that_comes_back(tmp_path, build, architecture):
    cubin, images = build(architecture), []
    cubin = Cubin(cubin.image, cubin.start, cubin.size)
    cubin.dump = lambda run, *_: images.append(run.image) or Cubin.dump(cubin, run)
    located(tmp_path, cubin)
    before, after = (cubin.words(image) for image in images)

    def target(at):
        word = after[at]
        assert word & 0x1FF == BRA
        high = word >> 34 & (1 << 48) - 1
        distance = (high << 8 | word >> 16 & 255 if architecture >= 90 else high) * 4
        return (at + 16 + distance) % (1 << 32)

    load = cubin.loads()[-1]
    detour = target(load)
    assert [at for at in before if before[at] != after[at]] == [
        load,
        *range(detour, detour + 80, 16),
    ]
    assert after[detour] >> 16 & 255 == 255 and after[detour + 16] & 0x1FF == MEMBAR
    assert after[detour + 48] == before[load] and target(detour + 64) == load + 16


def test_the_exact_address_tells_which_of_two_neighbours_a_value_leads_from(tmp_path, build):
    cubin, row, rows = build(), 123_456_789, TABLE + 0x10_0000
    buffers = [buffer(0, TABLE, 512), buffer(1, TABLE + 512, 512), buffer(2, rows, 8)]
    for base in (0, 1):
        exact = TABLE + 512 * base + 4 * row
        access = {"page": hex(exact & ~0xFFF), "kind": "read"}
        process = Process({rows: row.to_bytes(8, "little")})
        trace = explain(facts(launch("gather", *buffers), access=access), process).trace
        held = [cubin.warp(exact)]

        def gpu(run, held=held):
            return run.wants_core and {"code": 700, "core": cubin.dump(run, held=held)}

        found = replayed(tmp_path, trace, {10: bundles.pack("gather", cubin.image)}, gpu)
        address = found.trace["culprit"]["cause"]["address"]
        assert (address["argument"], address["distance"]) == (base, 4 * row - 512)


def test_a_warp_that_has_ended_leaves_only_the_line(tmp_path, build):
    assert located(tmp_path, build())["in kernel"] == line("FETCH", "fetch")


def test_registers_that_may_have_changed_give_no_address(tmp_path, build):
    cubin = build()
    found = located(tmp_path, cubin, late=[cubin.warp(TABLE, BAD)], faults=1)
    assert found["in kernel"].endswith("block 2, thread 33") and "address" not in place_of(found)
    found = located(tmp_path, cubin, late=[cubin.warp(TABLE, 0x1234)], faults=1)
    assert found["in kernel"].endswith("block 2, warp 1")


def test_of_several_bad_threads_the_one_on_the_programs_page_is_named(tmp_path, build):
    cubin = build()
    found = located(tmp_path, cubin, held=[cubin.warp(BAD + (1 << 30), BAD)])
    assert place_of(found)["thread"] == [33, 0, 0]


def test_a_fault_at_another_address_says_so_and_leaves_the_programs_alone(tmp_path, build):
    cubin = build()
    found = located(tmp_path, cubin, held=[cubin.warp(BAD)], access={"page": hex(TABLE + 2 * SIZE)})
    assert (
        "at another address" in found["replay"] and "address" not in found.trace["error"]["access"]
    )


def test_without_the_drivers_page_the_address_is_the_one_in_no_mapping(tmp_path, build):
    cubin = build()
    found = located(tmp_path, cubin, held=[cubin.warp(TABLE, BAD)], access=None)
    assert found["in kernel"].endswith("thread 33") and hex(BAD) in found["replay"]


def test_without_values_the_exact_address_is_withheld(tmp_path, build):
    cubin = build()
    found = located(tmp_path, cubin, held=[cubin.warp(BAD)], values=False)
    assert found["in kernel"].endswith("thread 32") and f"{BAD:x}" not in str(found.trace)


def test_without_line_information_the_offset_is_given_with_the_way_to_get_lines(tmp_path, build):
    cubin = build(90, ())
    row = located(tmp_path, cubin, held=[cubin.warp(BAD)])["in kernel"]
    assert row.startswith(
        f"gather+{cubin.loads()[-1]:#x}, block 2, thread 32 (build with -lineinfo"
    )


def report_of(offset, address=BAD):
    return f"""\
========= COMPUTE-SANITIZER
========= Invalid __global__ read of size 4 bytes
=========     at _Z5__ldgPKf+{offset:#x} in /usr/local/cuda/include/sm_32_intrinsics.hpp:134
=========     by thread (5,1,0) in block (7,0,0)
=========     Access to {address:#x} is out of bounds
=========     and is 13 bytes after the nearest allocation at {TABLE:#x} of size 2,097,152 bytes
=========         Device Frame: _Z5fetchPKfx+0xb0 in /src/my kernels.cu:4
=========         Device Frame: gather+0x50 in /src/my kernels.cu:15
=========
========= Invalid __global__ write of size 4 bytes
=========     at other+0x10
=========     by thread (0,0,0) in block (0,0,0)
"""


def test_compute_sanitizer_gives_what_the_dump_lacks(tmp_path, build):
    cubin = build()
    found = located(tmp_path, cubin, report=report_of(cubin.loads()[-1]))
    assert found["in kernel"] == "/src/my kernels.cu:4 in fetch, block 7, thread (5,1,0)"
    assert found["called by"] == "/src/my kernels.cu:15 in gather"
    assert (place_of(found)["told_by"], place_of(found)["address"]) == (
        "compute-sanitizer",
        hex(BAD),
    )


def test_compute_sanitizer_is_not_asked_needlessly_nor_believed_about_another_access(
    tmp_path, build
):
    cubin = build()
    whole = located(tmp_path, cubin, held=[cubin.warp(BAD)], report="")
    assert whole.trace["culprit"]["replay"]["faults"] == 2
    other = located(tmp_path, cubin, report=report_of(0x10, TABLE - 4))
    assert other["in kernel"] == line("FETCH", "fetch")


@pytest.mark.parametrize(("exception", "code"), [(TRAP, 719), (ASSERTION, 710)])
def test_a_lane_that_stopped_itself_is_placed_before_its_counter(tmp_path, build, exception, code):
    cubin = build()
    at = cubin.loads()[0] - 16
    dump = core_dump(cubin.image, at, [Warp(2, 37, [{}])], exception)
    trace = explain(facts(launch("gather"), code=code)).trace
    bundle = bundles.pack("gather", cubin.image)
    found = replayed(tmp_path, trace, {10: bundle}, lambda _: {"code": 1, "core": dump})
    assert found.trace["culprit"]["replay"]["code"] == code
    assert (place_of(found)["offset"], place_of(found)["thread"]) == (hex(at), [37, 0, 0])


def test_a_dump_that_misses_the_fault_is_not_taken_for_a_pass(tmp_path, build):
    cubin, dumps = build(), []

    def gpu(run):
        dumps.append(run.wants_core)
        return len(dumps) > 1 and FAULT | ({"core": cubin.dump(run)} if run.wants_core else {})

    trace = explain(facts(launch("gather"))).trace
    found = replayed(tmp_path, trace, {10: bundles.pack("gather", cubin.image)}, gpu)
    assert dumps[:3] == [True, False, True] and found["in kernel"] == line("FETCH", "fetch")


def test_no_dump_is_named_as_the_reason(tmp_path, build):
    found = located(tmp_path, build(), core=b"")
    assert "the driver wrote no core dump" in found["replay"] and not found.all("in kernel")


def test_a_damaged_dump_gives_a_place_or_a_reason(tmp_path, build):
    cubin, chance = build(), random.Random(17)
    whole = core_dump(cubin.image, cubin.loads()[-1], [cubin.warp(TABLE, BAD)])
    for _ in range(40):
        damaged = bytearray(whole[: chance.choice([len(whole), chance.randrange(len(whole))])])
        for _ in range(8):
            damaged[-chance.randrange(min(len(damaged), 1500)) - 1] = chance.randrange(256)
        assert {"function", "problem"} & place_of(
            located(tmp_path, cubin, core=bytes(damaged))
        ).keys()
