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


def diagnose(*tensors, at=145, bad=(1001,), answer=None, error=None, **settings):
    values = [hex(OUT), hex(TABLE), hex(IDS), 256, 256, 1000, 256, 256, 0]
    params = [
        {"index": index, "size": 8, "type": kind, "value": values[index]}
        for index, kind in enumerate(TYPES)
    ]
    buffers = buffer(0, OUT, 65536), buffer(1, TABLE, 256000), buffer(2, IDS, 2048)
    ids = struct.pack("256q", *[0] * at, *bad, *[0] * (256 - at - len(bad)))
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


@pytest.mark.parametrize("code", [715, 719])
def test_assertion_is_explained_under_the_code_of_a_bare_trap_too(code):
    assertion = {"text": "ind >=0 && ind < ind_dim_size", "function": "vectorized_gather_kernel"}
    rows = diagnose(INPUT_IDS, error={"code": code, "assertion": assertion})
    assert rows["why"].startswith("input_ids[2, 17] is 1001")
    assert f"device-side assert (CUDA error {code})" in rows.text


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


@pytest.mark.parametrize(
    ("bad", "story"),
    [
        ([1000, 1000], "it is just one too large"),
        ([1000, 1005, 1002], "run on from 1000 to 1005:"),
        (range(1000, 1016), "run on from 1000 to 1007 or beyond:"),
    ],
)
def test_only_values_that_stop_at_the_bound_are_one_too_large(bad, story):
    assert story in diagnose(bad=bad)["likely"]


def test_one_row_is_singular():
    trace = diagnose(WEIGHT, INPUT_IDS).trace
    trace["culprit"]["cause"]["value"]["bound"] = 1
    trace["culprit"]["calls"][0]["buffers"][1]["tensor"]["shape"][0] = 1
    assert "weight has 1 row  (" in explain(trace)["why"]


def test_tensor_that_is_called_as_its_parameter_is_named_once():
    trace = diagnose(INPUT_IDS).trace
    trace["culprit"]["calls"][0]["buffers"][2]["parameter"] = "input_ids"
    assert explain(trace)["argument"] == "input_ids: int64[4, 64]"


@pytest.mark.parametrize(("line", "shown"), [(7, 0), (6, 1)])
def test_origin_on_the_writers_own_line_is_left_out(line, shown):
    trace = diagnose().trace
    step = {"finding": "written", "action": "compute"}
    trail = [step | {"call": launch("arange", line=line)}]
    trace["culprit"]["cause"]["writer"] = step | {"call": launch("add", line=7), "trail": trail}
    rows = explain(trace)
    assert rows["written by"].startswith("add at train.py:7")
    assert len(rows.all("came from")) == shown


def test_fault_in_a_freed_tensor_is_put_on_the_line_that_freed_the_tensor():
    def at(line):
        return {"python_stack": [{"file": "/job/serve.py", "line": line, "function": "grow"}]}

    block = {"base": hex(TABLE), "size": 4096, "dangling": True, "freed": at(13), **at(6)}
    dead = buffer(1, TABLE, 4096, memory="freed", field_offset="0x268", block=block)
    dead["allocation"]["freed"] = at(14)
    trace = facts(launch("scale", dead), access={"page": hex(TABLE), "kind": "read"})
    finding = {"rule": "graph-freed-memory", "severity": "warning", "message": "a long story"}
    rows = explain(trace | {"findings": [finding | {"last_seq": 10}]})
    assert rows["why"] == (
        "a read fell in a tensor that was freed at serve.py:13 in grow,"
        " allocated at serve.py:6 in grow"
    )
    assert rows["warning"].endswith("or capture again [graph-freed-memory]")


def test_python_that_does_not_answer_is_said_to():
    rows = diagnose(answer={"problem": "busy"})
    assert "the tensors' names: Python did not answer in time" in rows.all("not known")
