"""What replays with changed data prove, and what they are said to prove."""

import struct

import pytest

from support import bundles
from support.explain import Process, buffer, explain, facts, launch
from support.replays import replayed

OUT, TABLE, ROWS, SCALES = (0x7F00_0000_0000 + n * 0x20_0000 for n in range(4))
WILD = 123_456_789
SIGNATURE = "gather(float*, float const*, long const*, float const*)"


def page_of(address):
    return hex(address & ~0xFFF)


def memory_with(*rows):
    ones = struct.pack("<f", 1) * 64
    return {
        OUT: ones,
        TABLE: ones,
        ROWS: struct.pack("<8q", *rows, *[1] * (8 - len(rows))),
        SCALES: ones,
    }


def call_on(memory, name=SIGNATURE, seq=10):
    buffers = [buffer(n, address, len(data)) for n, (address, data) in enumerate(memory.items())]
    return launch(name, *buffers, seq=seq, suspect=seq)


def saved(memory, kernel="gather", **fields):
    ranges = [bundles.mapped(address, 0x20_0000) for address in memory]
    return bundles.pack(kernel, blocks=memory, ranges=ranges, **fields)


def gathering(run, scramble=lambda row: row):
    for row in run.numbers(ROWS, "<8q"):
        if not 0 <= scramble(row) < 64:
            return {"code": 700, "page": page_of(TABLE + 4 * scramble(row))}
    return None


def fault_at(address, *calls, memory):
    access = {"page": page_of(address), "kind": "read"}
    return explain(facts(*calls, access=access), Process(memory)).trace


def after(tmp_path, memory, gpu, address=TABLE + 4 * WILD, fields=None, **options):
    trace = fault_at(address, call_on(memory), memory=memory)
    return replayed(tmp_path, trace, {10: saved(memory, **fields or {})}, gpu, **options)


def value_of(diagnosis):
    return diagnosis.trace["culprit"]["cause"]["value"]


@pytest.mark.parametrize("values", [True, False])
def test_a_value_is_confirmed_if_the_fault_goes_with_all_its_copies(tmp_path, values):
    seen = []
    memory = memory_with(5, WILD, 7, WILD)
    found = after(
        tmp_path,
        memory,
        lambda run: seen.append(run.numbers(ROWS, "<4q")) or gathering(run),
        values=values,
    )
    assert value_of(found)["confirmed"] and "confirmed by replay" in found.text
    assert set(seen) == {(5, WILD, 7, WILD), (5, 0, 7, 0)}


def test_a_value_that_only_fits_by_luck_is_doubted(tmp_path):
    found = after(
        tmp_path, memory_with(WILD), lambda _: {"code": 700, "page": page_of(TABLE + 4 * WILD)}
    )
    assert value_of(found)["refuted"] and "confirmed" not in found.text
    assert "even with zeros in every buffer" in found["replay"]


def test_a_second_bad_value_neither_confirms_nor_refutes_the_first(tmp_path):
    found = after(tmp_path, memory_with(WILD, 3 * WILD + 12345), gathering)
    assert not {"confirmed", "refuted"} & value_of(found).keys()
    assert "but not with zeros in argument 2:" in found["replay"]


def test_a_fault_elsewhere_that_stays_casts_no_doubt_on_the_value(tmp_path):
    found = after(tmp_path, memory_with(3 * WILD + 12345, WILD), gathering)
    assert value_of(found)["items"][0]["value"] == WILD
    assert "at another address" in found["replay"]
    assert not {"confirmed", "refuted"} & value_of(found).keys()


def test_every_value_out_of_bounds_is_replaced_but_the_ignored_one(tmp_path):
    memory, seen = memory_with(10, -100, 3, 77, -5), []
    trace = explain(facts(call_on(memory), code=710, assertion={"text": "t < n"})).trace
    item = {"address": hex(ROWS), "offset": 0, "position": [0]}
    value = {"subject": "label", "proven": True, "type": "int64", "bound": 10, "ignored": -100}
    trace["culprit"]["cause"] = {"value": value | {"count": 3, "items": [item]}}

    def checking(run):
        seen.append(run.numbers(ROWS, "<5q"))
        return None if all(0 <= n < 10 or n == -100 for n in seen[-1]) else {"code": 710}

    found = replayed(tmp_path, trace, {10: saved(memory)}, checking)
    assert seen[1:] == [(0, -100, 3, 0, 0)]
    assert "confirmed by replay" in found["why"] and not found.all("replay")


@pytest.mark.parametrize(("subject", "is_confirmed"), [("offset", True), ("count", False)])
def test_a_scalar_is_confirmed_unless_zero_would_only_switch_the_kernel_off(
    tmp_path, subject, is_confirmed
):
    memory = memory_with()
    trace = fault_at(TABLE + 4 * WILD, call_on(memory), memory=memory)
    value = {"subject": subject, "proven": False, "argument": 1, "scalar": WILD}
    trace["culprit"]["cause"]["value"] = value
    bundle = saved(memory, params=[struct.pack("<q", TABLE), struct.pack("<i", WILD)])

    def offsetting(run):
        table, offset = struct.unpack("<qi", run.params)
        return offset and {"code": 700, "page": page_of(table + 4 * offset)}

    assert (
        "confirmed" in value_of(replayed(tmp_path, trace, {10: bundle}, offsetting))
    ) == is_confirmed


def hashed(run):
    return gathering(run, lambda row: WILD if row == 41 else 0)


def test_without_a_suspect_the_buffer_is_found_that_the_fault_depends_on(tmp_path):
    found = after(tmp_path, memory_with(41), hashed)
    assert found.trace["culprit"]["replay"]["depends_on"] == [{"argument": 2}]
    assert "at the same address, but not with zeros in argument 2:" in found["replay"]


@pytest.mark.parametrize("faults", range(1, 7))
def test_at_the_cap_only_what_was_seen_is_said(tmp_path, faults):
    replay = after(tmp_path, memory_with(41), hashed, faults=faults).trace["culprit"]["replay"]
    assert replay["outcome"] == "faulted" and replay["faults"] <= faults
    assert {"argument": 2} in replay.get("depends_on", [{"argument": 2}])


def test_no_buffer_is_cleared_if_one_was_not_saved_or_holds_pointers(tmp_path):
    def always(_):
        return {"code": 700, "page": page_of(TABLE + 4 * WILD)}

    partial = after(tmp_path, memory_with(), always, fields={"unsaved_bytes": 1})
    assert "depends_on" not in partial.trace["culprit"]["replay"]
    assert "depends_on" not in after(tmp_path, memory_with(OUT), always).trace["culprit"]["replay"]


def test_a_replay_that_passes_clears_nobody(tmp_path):
    found = after(tmp_path, memory_with(WILD), lambda _: None, fields={"unsaved_bytes": 3 << 30})
    assert "did not fault again, which does not clear it: suspect a race" in found["replay"]
    assert "3.0 GiB of its memory could not be saved" in found["replay"]
    assert "(exact)" in found["caused by"] and not {"confirmed", "refuted"} & value_of(found).keys()


@pytest.mark.parametrize("first", [710, 715, 719])
@pytest.mark.parametrize("again", [710, 715, 719])
def test_the_codes_of_a_trap_count_as_one_error(tmp_path, first, again):
    trace = explain(facts(launch("gather"), code=first)).trace
    found = replayed(tmp_path, trace, {10: bundles.pack("gather")}, lambda _: {"code": again})
    assert "instead" not in found["replay"] and "again" in found["replay"]


def test_another_error_is_not_followed_up(tmp_path):
    found = after(tmp_path, memory_with(WILD), lambda _: {"code": 715})
    assert (
        "error 715 instead" in found["replay"] and found.trace["culprit"]["replay"]["faults"] == 1
    )


def test_a_launch_without_a_bundle_says_why(tmp_path):
    memory = memory_with(WILD)
    trace = fault_at(TABLE + 4 * WILD, call_on(memory), memory=memory)
    assert replayed(tmp_path, trace, {}, None)["replay"] == "not run: it was not saved"


def among_candidates(tmp_path, gpu):
    memory, names = memory_with(41), ["passes", "strays", "guilty", "later"]
    calls = [call_on(memory, name, seq) for seq, name in enumerate(names)]
    trace = fault_at(TABLE + 4 * WILD, *calls, memory=memory)
    found = replayed(tmp_path, trace, dict(enumerate(saved(memory, name) for name in names)), gpu)
    assert found.trace["culprit"]["certainty"] == "candidates"
    return found, [call["kernel"]["name"] for call in found.trace["culprit"]["calls"]]


def test_the_candidate_that_faults_at_the_same_address_comes_first(tmp_path):
    ways = {
        "passes": lambda _: None,
        "strays": lambda _: {"code": 700, "page": "0x0"},
        "guilty": hashed,
    }
    found, names = among_candidates(tmp_path, lambda run: ways[run.kernel](run))
    assert names == ["guilty", "passes", "strays", "later"]
    assert "the first candidate faulted again on its own at the same address" in found["replay"]


def test_candidates_that_all_pass_all_stay(tmp_path):
    found, names = among_candidates(tmp_path, lambda _: None)
    assert names == ["passes", "strays", "guilty", "later"]
    assert "none of 4 candidates faulted there again, which clears none" in found["replay"]


def test_one_of_two_equal_scalars_is_not_confirmed(tmp_path):
    """The first may be a length, and with that at zero any kernel passes."""
    memory = memory_with()
    call = call_on(memory)
    call["kernel"]["params"] = [{"index": i, "size": 4, "value": WILD} for i in range(2)]
    trace = fault_at(TABLE + 4 * WILD, call, memory=memory)
    value = {"subject": "offset", "proven": False, "argument": 0, "scalar": WILD}
    trace["culprit"]["cause"]["value"] = value
    bundle = saved(memory, params=[struct.pack("<i", WILD)] * 2)

    def striding(run):
        return all(struct.unpack("<ii", run.params)) and {"code": 700, "page": page_of(TABLE)}

    assert "confirmed" not in value_of(replayed(tmp_path, trace, {10: bundle}, striding))
