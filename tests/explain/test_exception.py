"""The rows for what the GPU itself reported."""

from support.explain import explain, facts, launch


def test_a_misaligned_address_says_by_how_much():
    exception = {"kind": "misaligned", "address": "0x7004", "operation": "read", "bytes": 16}
    why = explain(facts(launch("k"), code=716, exception=exception))["why"]
    assert why == "a read of 16 bytes was misaligned: 0x7004 is 4 past a multiple of 16"


def test_a_candidates_shared_memory_is_not_given_as_the_culprits():
    calls = [launch("a", seq=1), launch("b", seq=2)]
    calls[0]["kernel"]["shared_bytes"] = 64
    rows = explain(facts(*calls, exception={"kind": "out-of-range", "space": "shared"}))
    assert rows["why"] == "shared memory was overrun by an access"


def test_an_assertion_is_one_printable_row():
    assertion = {"text": "a\n\x1b[2J", "file": "/src/k.cu", "line": 9}
    assertion |= {"block": [3, 0, 0], "thread": [1, 2, 0]}
    row = explain(facts(launch("k"), code=710, assertion=assertion))["assertion"]
    assert row.isprintable() and row.startswith("`a")
    assert row.endswith("[2J` failed at k.cu:9, block (3,0,0), thread (1,2,0)")


def test_what_is_not_known_has_one_row_beside_the_general_meaning():
    rows = explain(facts(launch("k"), internals={"problem": "It was refused."}))
    assert rows["not known"] == "It was refused." and rows["meaning"]
    assert not explain(facts(launch("k"))).all("not known")
