"""PyTorch's own kernels, from launches that were saved on a GPU (PyTorch 2.11).

Each line of torch_faults.jsonl has the facts of one operation in gpu/faults/planted_value.py, the
memory of the tensor that its kernel checks, and what had been planted there.
"""

import base64
import copy
import json
import random
import struct
from pathlib import Path

import pytest

from support.explain import Process, buffer, explain, facts, launch

LINES = Path(__file__).with_name("torch_faults.jsonl").read_text().splitlines()
FAULTS = {fault["name"]: fault for fault in map(json.loads, LINES)}
each_fault = pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)


def diagnose(fault, *others, readable=True, **settings):
    buffers = [buffer(*entry[:3], **entry[3]) for entry in fault["buffers"]]
    call = launch("", *buffers, kernel=fault["kernel"])
    error = {"assertion": fault["assertion"]} if fault["assertion"] else {}
    process = Process({fault["start"]: base64.b64decode(fault["memory"])} if readable else {})
    return explain(facts(*others, call, code=710, **error), process, **settings)


def value_of(diagnosis):
    return diagnosis.trace["culprit"].get("cause", {}).get("value")


@each_fault
def test_the_planted_value_is_proven(fault):
    diagnosis = diagnose(fault)
    value, planted = value_of(diagnosis), fault["planted"]
    assert (value["proven"], value["count"], value.get("bound")) == (True, 1, planted.get("bound"))
    (item,) = value["items"]
    assert item["value"] == planted["value"]
    is_in_place = item["address"] == planted["address"]
    assert item["offset"] in ([planted["offset"]] if is_in_place else planted["offsets_in_copies"])
    assert "; proven)" in diagnosis["why"] and not diagnosis.all("meaning")


@each_fault
def test_unreadable_memory_leaves_the_hint(fault):
    diagnosis = diagnose(fault, readable=False)
    assert not value_of(diagnosis) and diagnosis["hint"]


@each_fault
def test_a_layout_that_has_changed_proves_no_other_value(fault):
    rng = random.Random(fault["name"])
    for _ in range(20):
        changed = copy.deepcopy(fault)
        params = changed["kernel"]["params"]
        param = rng.choice(params)
        if "bytes" in param:
            at = 8 * rng.randrange(len(param["bytes"]) // 8)
            param["bytes"] = param["bytes"][:at] + "00" * 8 + param["bytes"][at:]
            param["size"] += 8
            for entry in changed["buffers"]:
                if entry[0] == param["index"] and 2 * int(entry[3]["field_offset"], 16) >= at:
                    entry[3]["field_offset"] = hex(int(entry[3]["field_offset"], 16) + 8)
        else:
            params.append({"index": len(params), "size": 4, "value": 1})
        value = value_of(diagnose(changed))
        assert not value or [item["value"] for item in value["items"]] == [
            fault["planted"]["value"]
        ]


def test_another_assertion_of_the_same_kernel_accuses_no_value():
    fault = FAULTS["embedding_bag"] | {"assertion": {"text": "end >= begin"}}
    assert not value_of(diagnose(fault))


@each_fault
def test_an_exact_culprit_needs_no_assertions_text(fault):
    """Now and then the driver prints it only at exit."""
    assert value_of(diagnose(fault | {"assertion": None})) == value_of(diagnose(fault))


def test_without_the_assertions_text_a_candidates_value_is_only_inferred():
    diagnosis = diagnose(FAULTS["gather"] | {"assertion": None}, launch("other", seq=1))
    assert "; inferred)" in diagnosis["why"]


def test_the_candidate_with_the_bad_value_comes_first():
    diagnosis = diagnose(FAULTS["scatter"], launch("at::native::index_elementwise_kernel", seq=1))
    assert diagnosis["candidate"].startswith("kernel _scatter_gather") and diagnosis["why"]


def labels(values):
    fault = copy.deepcopy(FAULTS["cross_entropy"])
    fault["kernel"]["params"][6]["value"] = len(values)
    fault["start"] = int(fault["kernel"]["params"][3]["value"], 16)
    fault["buffers"] = [[3, fault["start"], 8 * len(values), {}]]
    return fault | {"memory": base64.b64encode(struct.pack(f"{len(values)}q", *values))}


def test_at_most_eight_values_enter_the_trace_and_all_offend():
    diagnosis = diagnose(labels([0, -100, *range(7000, 7020), 7000, 3]))
    assert [item["value"] for item in value_of(diagnosis)["items"]] == list(range(7000, 7008))
    assert diagnosis["why"].startswith("label 7000 at [2] is out of range for 11 classes")
    assert "(21 of 24 values" in diagnosis["why"]
    assert diagnosis["also"] == "7001 at [3], 7002 at [4], 7003 at [5]"


def test_values_can_be_withheld():
    diagnosis = diagnose(labels([0, 65535, 7001]), values=False)
    assert diagnosis["why"].startswith("label at [1] is out of range for 11 classes")
    assert "65535" not in json.dumps(diagnosis.trace) and not diagnosis.all("likely")


def test_scanning_stops_in_time_and_says_so():
    class Endless(Process):
        def read(self, address, size):
            return struct.pack("q", 99) * (size // 8)

    fault = labels([0])
    fault["kernel"]["params"][6]["value"] = 2**31 - 1
    call = launch("", buffer(3, fault["start"], 2**34), kernel=fault["kernel"])
    diagnosis = explain(facts(call, code=710, assertion=fault["assertion"]), Endless())
    assert "of the first" in diagnosis["why"] and "stopped after 2 s" in diagnosis["not known"]


@pytest.mark.parametrize(("doubt", "is_proven"), [("overlap", True), ("unmarked-graph", False)])
def test_a_candidate_that_may_have_finished_proves_no_value(doubt, is_proven):
    """Later nodes of a graph reuse the memory of an earlier one's indices."""
    fault = FAULTS["gather"]
    buffers = [buffer(*entry[:3], **entry[3]) for entry in fault["buffers"]]
    calls = [launch("", *buffers, kernel=fault["kernel"], seq=seq) for seq in (1, 2)]
    trace = facts(*calls, code=710, assertion=fault["assertion"])
    trace["culprit"]["doubt"] = doubt
    process = Process({fault["start"]: base64.b64decode(fault["memory"])})
    assert value_of(explain(trace, process))["proven"] == is_proven


def bags(offsets, ids=9):
    fault = copy.deepcopy(FAULTS["embedding_bag"])
    params = fault["kernel"]["params"]
    params[1]["type"], params[5]["value"], params[6]["value"] = "long const*", ids, len(offsets)
    start = int(params[1]["value"], 16)
    return fault | {
        "start": start,
        "buffers": [[1, start, 8 * len(offsets), {}]],
        "memory": base64.b64encode(struct.pack(f"{len(offsets)}q", *offsets)),
        "assertion": {"text": "end >= begin"},
    }


@pytest.mark.parametrize(
    ("offsets", "bad"),
    [
        ([0, 4, 0, 3], [(2, 0)]),
        ([0, 50, 7], [(1, 50)]),
        ([0, 3, 10], [(2, 10)]),
        ([0, -1, 2], [(1, -1)]),
        ([0, 4, 4, 9], []),
        ([5, 3, 6], []),
    ],
)
def test_only_offsets_that_break_a_bag_are_accused(offsets, bad):
    value = value_of(diagnose(bags(offsets))) or {"items": []}
    assert [(item["offset"], item["value"]) for item in value["items"]] == bad


def test_an_offset_is_not_called_an_index():
    diagnosis = diagnose(bags([0, 4, 0, 3]))
    assert diagnosis["why"] == (
        "offset 0 at [2] is below the 4 before it: one of the two is wrong  (1 of 4 values; proven)"
    )
    assert "nor pass the 9 ids" in diagnose(bags([0, 50, 7]))["why"]
    assert "previous" not in value_of(diagnose(bags([0, 4, 0, 3]), values=False))
    many = value_of(diagnose(bags(range(30, 0, -1), ids=30)))
    assert (many["previous"], len(many["items"])) == (29, 7)
    assert "where its bag starts" in diagnosis["likely"] and "out of range" not in diagnosis.text


def summed(name, asserted, given, memory, module="/torch/lib/libtorch_cuda.so", **settings):
    params = [{"index": i, "size": 8, "value": value} for i, value in enumerate(given)]
    buffers = [buffer(i, int(at, 16), 512) for i, at in enumerate(given) if isinstance(at, str)]
    call = launch(name, *buffers, params=params)
    call["kernel"]["module"] = module
    return explain(facts(call, code=710, assertion={"text": asserted}), Process(memory), **settings)


def repeating(sums, size, **settings):
    name = "void compute_cuda_kernel<long>(long const*, long const*, long*, long, long)"
    values = ["0x1000", "0x2000", "0x3000", len(sums), size]
    memory = {0x2000: struct.pack(f"{len(sums)}q", *sums)}
    return summed(name, "result_size == cumsum_ptr[size - 1]", values, memory, **settings)


def masking(before, last, size, **settings):
    name = "at::native::masked_scatter_size_check(long const*, bool const*, long)"
    memory = {0x1000: struct.pack("q", before), 0x2000: bytes([last])}
    return summed(name, "totalElements <= srcSize", ["0x1000", "0x2000", size], memory, **settings)


def test_repeats_are_added_up():
    assert repeating([2, 2, 7], 6)["why"] == (
        "the repeats add up to 7, but output_size is 6  (proven)"
    )
    assert not value_of(repeating([2, 2, 7], 7))
    assert not value_of(repeating([2, 2, 7], 6, module="/job/mine.so"))


def test_a_masks_last_element_counts():
    assert masking(12, True, 12)["why"] == (
        "the mask selects 13 elements, but the source has only 12  (proven)"
    )
    assert not value_of(masking(12, False, 12))


def test_a_sum_can_be_withheld():
    for diagnosis in repeating([98765], 6, values=False), masking(98765, False, 6, values=False):
        assert " 6  (proven)" in diagnosis["why"] and "98765" not in json.dumps(diagnosis.trace)


def test_a_functors_address_is_not_shown_beside_a_proven_value():
    fault = FAULTS["index_add"]
    buffers = [buffer(*entry[:3], **entry[3]) for entry in fault["buffers"]]
    functor = {"argument": 9, "address": "0x7f2f88ed73d2", "memory": "host"}
    call = launch("", functor, *buffers, kernel=fault["kernel"])
    process = Process({fault["start"]: base64.b64decode(fault["memory"])})
    diagnosis = explain(facts(call, code=710, assertion=fault["assertion"]), process)
    assert "proven" in diagnosis["why"] and "host memory" not in diagnosis.text


@pytest.mark.parametrize(
    ("label", "classes", "likely"),
    [
        (-128, 150, "128 becomes as an int8"),
        (-15279, 50304, "50257 becomes as an int16"),
        (-100, 50304, "usual marker"),
        (-50, 150, None),
        (-5, 128256, None),
    ],
)
def test_a_label_that_overflowed_a_narrow_type(label, classes, likely):
    fault = labels([0, label])
    fault["kernel"]["params"][8]["value"], fault["kernel"]["params"][9]["value"] = classes, 255
    diagnosis = diagnose(fault)
    assert likely in diagnosis["likely"] if likely else not diagnosis.all("likely")


def test_unpooling_is_bounded_by_the_outputs_area():
    types = "long, float const*, long const*, long, long, long, long, long, float*"
    name = f"void at::native::max_unpooling2d_forward_kernel<float>({types})"
    given = [2, "0x1000", "0x2000", 1, 1, 2, 3, 4, "0x3000"]
    memory = {0x2000: struct.pack("2q", 11, 12)}
    assert summed(name, "maxind < outputImageSize", given, memory)["why"].startswith(
        "index 12 at [1] is out of range for a dimension of size 12  (1 of 2 values"
    )
