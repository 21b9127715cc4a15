"""Where the faulting address lies, and which number leads there."""

import random
import struct

import pytest

from support.explain import Process, buffer, explain, facts, launch

SOURCE, IDS, OUT = 0x7F0000200000, 0x7F0000400000, 0x7F0000400200
GIB = 1 << 30


def page(address, kind="read"):
    return {"access": {"page": hex(address & ~4095 & 2**48 - 1), "kind": kind}}


def scalars(*values, first=3):
    return [{"index": first + i, "size": 8, "value": value} for i, value in enumerate(values)]


def gather(ids, address, layout="q", size=32768, stride=128, name="gather_rows", **settings):
    """Rows of SOURCE, by the indices in IDS."""
    buffers = buffer(0, SOURCE, size), buffer(1, IDS, 512), buffer(2, OUT, 1536)
    pointers = [{"index": i, "size": 8, "value": b["address"]} for i, b in enumerate(buffers)]
    call = launch(name, *buffers, params=pointers + scalars(stride))
    content = struct.pack(f"{len(ids)}{layout}", *ids).ljust(512, b"\0")
    memory = {SOURCE: struct.pack("f", 1.5) * 8192, IDS: content, OUT: bytes(1536)}
    return explain(facts(call, **page(address)), Process(memory), **settings)


def cause(diagnosis, part):
    return diagnosis.trace["culprit"]["cause"].get(part)


def test_an_index_leads_past_its_buffer():
    diagnosis = gather([1, 2, 15_500_000], SOURCE + 15_500_000 * 512 + 64)
    assert diagnosis["why"].startswith(
        "a read fell about 7.4 GiB past the end of argument 0 (32.0 KiB)"
    )
    assert diagnosis["bad value"] == (
        "int64 element [2] of argument 1 is 15500000, which at 512 bytes a step leads there"
        "  (inferred)"
    )
    assert not diagnosis.all("meaning") and not diagnosis.all("hint")


@pytest.mark.parametrize("seed", range(40))
def test_a_planted_index_is_found(seed):
    rng = random.Random(seed)
    layout, stride = rng.choice("iq"), rng.choice([1, 3, 64, 100, 768])
    ids = [rng.randrange(1, 10) for _ in range(rng.randint(2, 60))]
    position, step = rng.randrange(1, len(ids)), stride * rng.choice([2, 4, 8])
    ids[position] = rng.choice([1, -1]) * rng.randrange(10**7, 2 * 10**9)
    value = cause(
        gather(ids, SOURCE + ids[position] * step + rng.randrange(step), layout, stride=stride),
        "value",
    )
    assert (value["argument"], value["step"], value["proven"]) == (1, step, False)
    assert [(item["position"], item["value"]) for item in value["items"]] == [
        ([position], ids[position])
    ]


@pytest.mark.parametrize("seed", range(200))
def test_data_that_has_no_part_in_the_fault_is_not_accused(seed):
    rng = random.Random(seed)
    noise = struct.pack("8192f", *(rng.gauss(0, 1) for _ in range(8192)))
    ids = struct.pack("64q", *(rng.randrange(50_000) for _ in range(64)))
    call = launch("k", buffer(0, SOURCE, 32768), buffer(1, IDS, 512), params=scalars(128, 64))
    fault = page(SOURCE + rng.randrange(GIB, 1000 * GIB))
    diagnosis = explain(facts(call, **fault), Process({SOURCE: noise, IDS: ids}))
    assert not cause(diagnosis, "value") and "the nearest" in diagnosis["why"]


@pytest.mark.parametrize("seed", range(20))
def test_among_many_huge_indices_the_natural_step_is_chosen(seed):
    rng = random.Random(seed)
    halves = [rng.randrange(2, 500) for _ in range(998)] + [7, 1]
    ids = struct.pack("1000i", *halves)
    faulting = halves[2] | halves[3] << 32
    call = launch("k", buffer(0, SOURCE, 2048), buffer(1, IDS, 4000), params=scalars(500))
    diagnosis = explain(
        facts(call, **page(SOURCE + 4 * faulting)), Process({SOURCE: bytes(2048), IDS: ids})
    )
    value = cause(diagnosis, "value")
    assert (value["step"], value["items"][0]["value"] >> 32) == (4, halves[3])


def test_a_plain_step_goes_before_one_that_wraps_to_the_same_place():
    value = cause(gather([1, 2**28], SOURCE + 2**32, "i", stride=20), "value")
    assert value["step"] == 16 and "story" not in value


def test_values_can_be_withheld():
    diagnosis = gather([1, 2, 2**31 - 1], SOURCE + (2**31 - 1) * 512, values=False)
    assert diagnosis["bad value"] == "int64 element [2] of argument 1 leads there  (inferred)"
    assert "2147483647" not in str(diagnosis.trace) and not diagnosis.all("likely")


@pytest.mark.parametrize(
    ("ids", "layout", "kind"),
    [
        ([0, 2**31 - 1], "i", "sentinel"),
        ([0, 7 << 32 | 5], "q", "packed"),
        ([0, struct.unpack("i", struct.pack("f", 2.5))[0]], "i", "float-bits"),
        ([0, 2000050311], "i", None),
    ],
)
def test_the_usual_stories(ids, layout, kind):
    value = cause(gather(ids, SOURCE + ids[1] * 512, layout), "value")
    assert value["items"][0]["value"] == ids[1] and value.get("story", {}).get("kind") == kind


def test_a_product_that_wrapped():
    diagnosis = gather(
        [3, 20_000], SOURCE + (20_000 * 131072 - 2**32) * 2, "i", size=6 * GIB, stride=131072
    )
    assert "before the start of argument 0" in diagnosis["why"]
    assert (
        "is 20000," in diagnosis["bad value"] and "wrapped round at 32 bits" in diagnosis["likely"]
    )


def test_an_offset_that_wrapped_with_no_value_behind_it():
    diagnosis = explain(facts(launch("k", buffer(0, SOURCE, 6 * GIB)), **page(SOURCE - 4 * GIB)))
    assert "wrapped round at 32 bits" in diagnosis["likely"]


def test_a_stride_that_wrapped_with_a_blocks_number_is_not_accused():
    params = [{"index": 0, "size": 8, "value": hex(SOURCE)}, *scalars(8192, first=1)]
    call = launch("_Z4peakPal", buffer(0, SOURCE, 280_000 * 8192), params=params)
    call["kernel"]["grid"] = [280_000, 1, 1]
    diagnosis = explain(facts(call, **page(SOURCE - 2 * GIB + 36864)))
    assert "wrapped round at 32 bits" in diagnosis["likely"] and not diagnosis.all("bad value")


@pytest.mark.parametrize(("blocks", "is_hinted"), [(512_000, True), (2000, False)])
def test_a_grid_that_counts_elements(blocks, is_hinted):
    params = [{"index": i, "size": 8, "value": hex(at)} for i, at in enumerate([SOURCE, IDS])]
    buffers = buffer(0, SOURCE, 4 * 512_000), buffer(1, IDS, 4 * 2000)
    call = launch("_Z5scalePfS_", *buffers, params=params)
    call["kernel"]["grid"] = [blocks, 1, 1]
    diagnosis = explain(facts(call, **page(SOURCE + (20 << 20))))
    hint = f"the grid has {blocks} blocks, though the largest buffer, argument 0, has 512000"
    assert any(hint in row for row in diagnosis.all("hint")) == is_hinted


def test_the_last_of_cumulative_lengths_leads_to_the_tile_before_it():
    diagnosis = gather([0, 17, 40, 5_000_000], SOURCE + (5_000_000 - 100) * 1024, "i", stride=512)
    assert "element [3] of argument 1 is 5000000, which at 1024 bytes" in diagnosis["bad value"]


def test_a_scalar_offset():
    call = launch("k", buffer(0, SOURCE, 4000), params=scalars(2_000_000_000, first=1))
    diagnosis = explain(facts(call, **page(SOURCE + 8_000_000_000, "write")))
    assert diagnosis["why"].startswith("a write fell")
    assert diagnosis["bad value"].startswith("argument 1 is 2000000000, which at 4 bytes a step")


def test_a_count_that_runs_past_the_end():
    params = [
        {"index": 0, "size": 8, "value": hex(SOURCE)},
        {"index": 1, "size": 4, "value": 900_000},
    ]
    call = launch("_Z4fillPfi", buffer(0, SOURCE, 4000), params=params)
    diagnosis = explain(facts(call, **page(SOURCE + (2 << 20))))
    assert "is 900000, which as a count of 4-byte elements reaches there" in diagnosis["bad value"]


def test_only_the_page_is_claimed():
    diagnosis = explain(facts(launch("k", buffer(0, SOURCE, 4096)), **page(SOURCE + 4100)))
    assert diagnosis["why"].startswith("a read fell 0 to 4 KiB past the end of argument 0")


FREED = {
    "size": 8192,
    "freed": {"python_stack": [{"file": "/job/a.py", "line": 3, "function": "f"}]},
}
FAR = 0x7E0000000000


@pytest.mark.parametrize(
    ("address", "answer", "words"),
    [
        (16, None, "near NULL"),
        (FAR, {"memory": "host"}, "in ordinary host memory"),
        (FAR, {"memory": "freed", "allocation": FREED}, "in a block that was freed at a.py:3 in f"),
        (FAR, {"memory": "device", "allocation": {"device": 1}}, "in memory of GPU 1"),
        (FAR, {"memory": "unmapped"}, "about 1.0 TiB before the start of argument 0"),
    ],
)
def test_places_in_the_process(address, answer, words):
    process = Process(answers={"memory": lambda _: answer})
    diagnosis = explain(facts(launch("k", buffer(0, SOURCE, 4096)), **page(address)), process)
    assert diagnosis["why"].startswith(f"a read fell {words}")


def test_a_table_of_pointers_to_a_freed_block():
    table = struct.pack("3Q", SOURCE, FAR, SOURCE + 512).ljust(512, b"\0")
    process = Process({IDS: table}, {"memory": lambda _: {"memory": "freed", "allocation": FREED}})
    diagnosis = explain(facts(launch("k", buffer(0, IDS, 512)), **page(FAR + 5000)), process)
    assert "freed at a.py:3" in diagnosis["why"]
    assert diagnosis["bad value"].startswith(
        f"int64 element [1] of argument 0 is {FAR:#x}, which points"
    )


def test_the_address_chooses_among_candidates_and_proves_none():
    innocent = launch("gather", buffer(0, SOURCE, 4096), seq=1)
    guilty = launch("fill", buffer(0, FAR, 8192, memory="freed", allocation=FREED), seq=2)
    diagnosis = explain(facts(innocent, guilty, **page(FAR + 4096)))
    assert diagnosis["candidate"].startswith("kernel fill") and "(1 of 2)" in diagnosis["candidate"]
    assert "in argument 0, which points to a block that was freed at a.py:3" in diagnosis["why"]


def test_no_candidate_is_named_for_an_address_far_from_all():
    calls = [launch(name, buffer(0, SOURCE, 4096)) for name in "ab"]
    assert explain(facts(*calls, **page(FAR)))["why"].startswith("a read fell in unmapped memory")


@pytest.mark.parametrize(
    ("nulls", "words"), [([1], "in argument 1, which points to nothing"), ([1, 2], "near NULL")]
)
def test_a_null_argument_is_named_only_if_it_is_the_only_one(nulls, words):
    buffers = [{"argument": index, "address": "0x0", "memory": "null"} for index in nulls]
    diagnosis = explain(facts(launch("k", buffer(0, SOURCE, 4096), *buffers), **page(16)))
    assert diagnosis["why"].startswith(f"a read fell {words}")


def test_of_two_freed_blocks_in_the_page_neither_is_named():
    stale = [buffer(i, FAR + 512 * i, 512, memory="freed", allocation=FREED) for i in (0, 1)]
    diagnosis = explain(facts(launch("k", *stale), **page(FAR)))
    assert "in argument" not in diagnosis["why"]
    assert "freed at" in diagnosis["argument 0"] and "freed at" in diagnosis["argument 1"]


def test_sizes_and_strides_are_seldom_blamed_for_a_plain_overrun():
    blamed = 0
    for seed in range(100):
        rng = random.Random(seed)
        buffers, end = [], SOURCE
        for index, size in enumerate(rng.choices([4096, 1 << 16, 1 << 20, 32 << 20], k=5)):
            buffers.append(buffer(index, end, size))
            end += size
        sizes = rng.choices([8, 12, 64, 128, 768, 1000, 1024, 4096, 50257, 98304, 1 << 20], k=10)
        call = launch("k", *buffers, params=scalars(*sizes, first=5))
        fault = page(end + int(2 ** rng.uniform(21, 28)))
        blamed += bool(cause(explain(facts(call, **fault)), "value"))
    assert blamed <= 3


def test_a_hint_stays_when_only_the_nearest_argument_is_known():
    """Two offsets that both wrapped lead further back than one can."""
    diagnosis = explain(facts(launch("k", buffer(0, SOURCE, 6 * GIB)), **page(SOURCE - 20 * GIB)))
    assert "the nearest" in diagnosis["why"] and "32-bit" in diagnosis["hint"]


def test_a_distance_that_rounds_up_takes_the_next_unit():
    diagnosis = explain(facts(launch("k", buffer(0, SOURCE, 4096)), **page(SOURCE + GIB)))
    assert "about 1.0 GiB past" in diagnosis["why"]
