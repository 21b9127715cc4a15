"""How names, shapes and positions enter the rows."""

import itertools
import random
import struct

import pytest

from support.explain import Process, buffer, explain, facts, launch

OUT, TABLE, IDS = 0x7F00_0000_0000, 0x7F00_0020_0000, 0x7F00_0040_0000
GATHER = "void at::native::vectorized_gather_kernel<16, long>(char*, char*, long*, int, long, long, long, long, bool)"  # noqa: E501
TYPES = GATHER[GATHER.index("(") + 1 : -1].split(", ")


def tensor(name, address, dtype, shape, strides):
    size = 8 if dtype == "int64" else 2
    span = 1 + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))
    found = {"address": hex(address), "bytes": span * size, "dtype": dtype, "element_size": size}
    return found | {"shape": shape, "strides": strides} | ({"name": name} if name else {})


WEIGHT = tensor("model.embed_tokens.weight", TABLE, "bfloat16", [1000, 128], [128, 1])
INPUT_IDS = tensor("input_ids", IDS, "int64", [4, 64], [64, 1])


def diagnose(*tensors, at=145, answer=None, error=None, **settings):
    values = [hex(OUT), hex(TABLE), hex(IDS), 256, 256, 1000, 256, 256, 0]
    params = [
        {"index": index, "size": 8, "type": kind, "value": values[index]}
        for index, kind in enumerate(TYPES)
    ]
    buffers = buffer(0, OUT, 65536), buffer(1, TABLE, 256000), buffer(2, IDS, 2048)
    ids = struct.pack("256q", *(1001 * (index == at) for index in range(256)))
    answers = {
        "tensors": lambda _: answer or {"tensors": tensors},
        "kept": lambda _: {"kept": "block"},
    }
    trace = facts(launch(GATHER, *buffers, params=params), **(error or {"code": 710}))
    return explain(trace, Process({IDS: ids}, answers), **settings)


def test_value_and_table_are_named():
    rows = diagnose(WEIGHT, INPUT_IDS)
    assert rows["why"] == (
        "input_ids[2, 17] is 1001, but model.embed_tokens.weight has 1000 rows"
        "  (1 of 256 values; proven)"
    )
    assert rows["argument 1"] == "model.embed_tokens.weight, bfloat16[1000, 128]"


@pytest.mark.parametrize(
    ("tensors", "why"),
    [
        ([], "index 1001 at [145] is out of range for a dimension of size 1000  ("),
        ([INPUT_IDS], "input_ids[2, 17] is 1001, which is out of range for a dimension of size"),
        ([tensor(None, IDS, "int64", [4, 64], [64, 1])], "index 1001 at [2, 17] is out of"),
        # A view of another type, and one that steps over the element.
        ([tensor("halves", IDS, "float16", [1024], [1])], "index 1001 at [145] is out of"),
        ([tensor("evens", IDS, "int64", [128], [2])], "index 1001 at [145] is out of"),
        ([WEIGHT], "index 1001 at [145] is out of range: model.embed_tokens.weight has 1000 rows"),
        # Either of two tensors could be the table.
        ([INPUT_IDS, WEIGHT, tensor("out", OUT, "bfloat16", [1000], [1])], "1001, which is out"),
    ],
)
def test_only_what_is_known_is_said(tensors, why):
    assert why in diagnose(*tensors)["why"]


def test_assertion_is_explained_under_the_code_of_a_launch_failure_too():
    assertion = {"text": "ind >=0 && ind < ind_dim_size", "function": "vectorized_gather_kernel"}
    rows = diagnose(INPUT_IDS, error={"code": 719, "assertion": assertion})
    assert rows["why"].startswith("input_ids[2, 17] is 1001")
    assert "device-side assert (CUDA error 719)" in rows.text


def test_names_do_not_give_a_withheld_value_away():
    rows = diagnose(WEIGHT, INPUT_IDS, values=False)
    assert rows["why"].startswith("input_ids[2, 17] is out of range") and "1001" not in rows.text


def test_position_is_in_the_tensors_own_order():
    rng = random.Random(16)
    for _ in range(30):
        shape = rng.sample([2, 4, 1, 32], 4)
        strides, step = [0] * 4, 1
        for dimension in rng.sample(range(4), 4):
            strides[dimension], step = step, step * shape[dimension]
        index = rng.choice(list(itertools.product(*map(range, shape))))
        at = sum(i * stride for i, stride in zip(index, strides, strict=True))
        rows = diagnose(tensor("x", IDS, "int64", shape, strides), at=at)
        assert rows["why"].startswith(f"x{list(index)} is 1001")


@pytest.mark.parametrize(("action", "why"), [("copy", "y[1] is 1001"), ("compute", "index 1001")])
def test_nameless_copy_goes_by_its_original(action, why):
    trace = diagnose().trace
    source = {"finding": "forgotten", "tensor": tensor("y", OUT, "int64", [4], [1]), "index": [1]}
    writer = {"finding": "written", "action": action, "trail": [source]}
    trace["culprit"]["cause"]["writer"] = writer
    assert explain(trace)["why"].startswith(why)


def test_flattened_copy_goes_by_its_original():
    trace = diagnose(tensor("flat", IDS, "int64", [256], [1])).trace
    original = tensor("labels", OUT, "int64", [4, 65], [65, 1])
    source = {"finding": "forgotten", "tensor": original, "index": [2, 18]}
    writer = {"finding": "written", "action": "copy", "trail": [source]}
    assert explain(trace)["why"].startswith("flat[145] is 1001")
    trace["culprit"]["cause"]["writer"] = writer
    assert explain(trace)["why"].startswith("labels[2, 18] is 1001")


def test_python_that_does_not_answer_is_said_to():
    rows = diagnose(answer={"problem": "busy"})
    assert "the tensors' names: Python did not answer in time" in rows.all("not known")
