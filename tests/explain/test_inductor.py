"""Bounds checks in kernels from torch.compile. The sources imitate what it generates."""

import struct

import pytest

from support.explain import Process, buffer, explain, facts, launch

IDS = 0x7F0000400000
HEAD = """
@heuristics(triton_meta={{'signature': {{'in_ptr0': '*{type}', 'n': 'constexpr', 'ks0': 'i64'}}}})
def triton_poi_fused_0(in_ptr0, n, ks0):
    xnumel = 384
    xindex = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:]
    xmask = xindex < xnumel
    x1 = xindex // 64
"""
WRAPPED = """
    tmp0 = tl.load(in_ptr0 + (2*x1), xmask, eviction_policy='evict_last')
    tmp1 = tl.full([XBLOCK], -100, tl.int64)
    tmp2 = tl.where(tmp0 != tmp1, tmp0, 0)
    tmp3 = tl.where(tmp2 < 0, tmp2 + ks0, tmp2)
"""
CHECK = (
    "    tl.device_assert(((0 <= tmp3) & (tmp3 < ks0)) | ~(xmask),"
    ' "index out of bounds: 0 <= tmp3 < ks0")\n'
)


def compiled(folder, body, ids, *others, layout="q", has_process=True, pointer="in_ptr0"):
    source = HEAD.format(type={"q": "i64", "i": "i32"}[layout]) + body + CHECK
    (folder / "kernel.py").write_text(source.replace("in_ptr0", pointer))
    params = [{"index": 0, "size": 8, "value": hex(IDS)}, {"index": 1, "size": 8, "value": 10}]
    call = launch("triton_poi_fused_0", buffer(0, IDS, 512), params=params, seq=20)
    assertion = {"text": "", "file": str(folder / "kernel.py"), "line": source.count("\n")}
    process = Process({IDS: struct.pack(f"{len(ids)}{layout}", *ids).ljust(512, b"\x7f")})
    return explain(
        facts(*others, call, code=710, assertion=assertion), process if has_process else None
    )


@pytest.mark.parametrize("layout", "iq")
def test_only_values_that_the_kernel_loads_and_refuses_count(tmp_path, layout):
    ids = [1, 99, -100, 99, -10, 99, 10, 99, -11, 99, 10, 99]
    diagnosis = compiled(tmp_path, WRAPPED, ids, layout=layout)
    assert diagnosis["why"] == (
        "index 10 at [6] is out of range for a dimension of size 10  (3 of 6 values; proven)"
    )
    assert diagnosis["also"] == "-11 at [8]"


def test_an_index_that_is_computed_says_so(tmp_path):
    body = "    tmp0 = tl.load(in_ptr0 + (x1), None)\n    tmp3 = (tmp0 + 1).to(tl.int32)\n"
    diagnosis = compiled(tmp_path, body, [0, 1, 2, 9, 4, 5])
    assert diagnosis["why"].startswith("index 9 at [3] gives an index out of range")


@pytest.mark.parametrize(("index", "reaches"), [("7 + x1", 12), ("2 - x1", -3), ("x1", None)])
def test_an_index_from_no_tensor_is_followed_to_its_farthest(tmp_path, index, reaches):
    diagnosis = compiled(tmp_path, f"    tmp3 = {index}\n", [0] * 6)
    why = (
        f"an index that is computed from sizes and scalars reaches {reaches}, "
        "which is out of range for a dimension of size 10"
    )
    assert diagnosis.all("why") == ([why] if reaches else [])


@pytest.mark.parametrize(
    "body",
    [
        "    tmp3 = helpers.unknown(tl.load(in_ptr0 + (x1), None))\n",
        "    tmp3 = tl.load(in_ptr0 + (x1), None) << 1\n",
        "    tmp3 = tl.load(in_ptr0 + (x1), None) * 0.5\n",
        "    tmp3 = tl.load(in_ptr0 + (9999 + x1), None)\n",
        "    for i in range(2):\n        tmp3 = tl.load(in_ptr0 + (x1), None)\n",
        "    tmp3 = " + "(" * 5000 + "\n",
    ],
    ids=["function", "operator", "float", "outside", "loop", "nested"],
)
def test_what_is_not_understood_gives_no_value(tmp_path, body):
    assert "cause" not in compiled(tmp_path, body, [50] * 6).trace["culprit"]


def test_the_assertion_proves_which_candidate_it_was(tmp_path):
    others = launch("gather", seq=1), launch("triton_poi_fused_01", seq=2)
    diagnosis = compiled(tmp_path, WRAPPED, [10] * 12, *others)
    assert (
        diagnosis["caused by"].startswith("kernel triton_poi_fused_0<<<")
        and "(exact)" in diagnosis["caused by"]
    )


def test_two_launches_of_the_kernel_stay_candidates(tmp_path):
    diagnosis = compiled(tmp_path, WRAPPED, [10] * 12, launch("triton_poi_fused_0", seq=1))
    assert diagnosis.trace["culprit"]["certainty"] == "candidates"
    assert diagnosis.trace["culprit"]["calls"][0]["seq"] == 20


def test_a_trace_alone_opens_no_file(tmp_path):
    diagnosis = compiled(tmp_path, WRAPPED, [10] * 12, launch("gather", seq=1), has_process=False)
    assert diagnosis.trace["culprit"]["certainty"] == "candidates"


def test_a_value_that_the_kernel_itself_may_have_stored_is_not_proven(tmp_path):
    diagnosis = compiled(tmp_path, WRAPPED, [10] * 12, pointer="in_out_ptr0")
    assert diagnosis["why"].endswith("; inferred)")


SECOND_CHECK = """\
    tmp4 = tl.load(in_ptr0 + (x1), xmask)
    tl.device_assert((tmp4 < 5) | ~(xmask), "index out of bounds: tmp4 < 5")
''', device_str='cuda')
"""
MODEL = {"file": "/job/model.py", "line": 7, "function": "forward"}


def from_generated_code(folder, ids, answer, **error):
    """The launch comes from the generated file, which has a copy of the kernel."""
    path = folder / "ab" / f"cab{'x' * 49}.py"
    path.parent.mkdir()
    path.write_text(HEAD.format(type="i64") + WRAPPED + CHECK + SECOND_CHECK)
    params = [{"index": 0, "size": 8, "value": hex(IDS)}, {"index": 1, "size": 8, "value": 10}]
    call = launch("triton_poi_fused_0", buffer(0, IDS, 512), params=params)
    call["python_stack"][:0] = [
        {"file": "<string>", "line": 5, "function": "launcher"},
        {"file": str(path), "line": 99, "function": "call"},
        {"file": "/torch/_functorch/aot_autograd.py", "line": 1, "function": "forward"},
        {"file": "/torch/_dynamo/eval_frame.py", "line": 1, "function": "_fn"},
        MODEL | {"line": 3},
    ]
    call["module"] = {"path": "model", "class": "Classifier"}
    answers = {
        "inductor": lambda question: {"suspects": [question.get("text")]},
        "dynamo": lambda question: answer(*question["suspects"]),
    }
    process = Process({IDS: struct.pack("12q", *ids).ljust(512, b"\x7f")}, answers)
    return explain(facts(call, code=710, **error), process)


def line_of_check(text):
    if "tmp4" in text:
        return {"stack": [MODEL | {"operation": "cross_entropy"}]}
    lookup = MODEL | {"line": 5, "operation": "embedding", "inferred": True}
    module = {"path": "self.words", "class": "Embedding"}
    return {"stack": [lookup | {"alternatives": [MODEL | {"line": 6}]}], "module": module}


def test_without_the_assertions_text_each_check_is_tried(tmp_path):
    diagnosis = from_generated_code(tmp_path, [1, 6] + [0] * 10, line_of_check)
    assert diagnosis["why"].startswith("label 6 at [1] is out of range for 5 classes")
    assert diagnosis["launched at"] == "model.py:7 in forward (compiled cross_entropy)"


@pytest.mark.parametrize(
    ("check", "bound", "place"),
    [
        (
            "0 <= tmp3 < ks0",
            10,
            "model.py:5 in forward (compiled embedding; or line 6)",
        ),
        ("tmp4 < 5", 5, "model.py:7 in forward (compiled cross_entropy)"),
    ],
)
def test_the_text_picks_the_check_if_its_file_is_gone(tmp_path, check, bound, place):
    assertion = {"text": f"index out of bounds: {check}", "file": "/gone.py", "line": 9}
    diagnosis = from_generated_code(tmp_path, [10] * 12, line_of_check, assertion=assertion)
    culprit = diagnosis.trace["culprit"]
    assert culprit["cause"]["value"]["bound"] == bound and diagnosis["launched at"] == place
    assert diagnosis["module"].startswith("model.words  (Embedding" if bound == 10 else "model  (")
    stack = culprit["calls"][0]["compiled_from"]
    assert [frame["function"] for frame in stack] == ["forward", "step"]


def test_without_dynamo_the_caller_is_named_and_the_line_is_not_known(tmp_path):
    diagnosis = from_generated_code(tmp_path, [10] * 12, lambda text: {"problem": "busy"})
    assert diagnosis["launched at"] == "train.py:7 in step"
    assert "which line of the compiled function" in diagnosis["not known"]
