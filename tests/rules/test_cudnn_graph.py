"""The rules for cuDNN's graph API. Plans need a GPU, so executions run over the fake cuDNN."""

import textwrap

import pytest

from support.programs import run_python
from support.rules import assert_breaks, assert_keeps

FAMILY = "cudnn-graph"

PRELUDE = """
from support.cudnn import *
start()
X, W, Y = [2, 4, 8, 8], [6, 4, 3, 3], [2, 6, 6, 6]
bound = {"x": alloc(2048), "w": alloc(864), "y": alloc(1728)}

def forward(x=X, w=W, y=Y, **options):
    return plan_for(convolution_operation("FORWARD", x, w, y, [0, 0]), **options)

def attention(**tensors):
    held = {name: descriptors(tensor) for name, tensor in tensors.items()}
    return plan_for(backend("OPERATION_SDPA_FWD", **held))

def lengths():
    return graph_tensor("l", [2, 1, 1, 1], data_type=C.DATA_INT32)
"""


@pytest.fixture
def run(tmp_path):
    def run_with_prelude(source, **options):
        result = run_python(tmp_path, PRELUDE + textwrap.dedent(source), trace_at_exit=1, **options)
        assert result.returncode == 0, result.explain("the program failed")
        return result

    return run_with_prelude


def test_a_correct_graph_is_left_alone(run):
    result = run("""
        operation = convolution_operation("FORWARD", X, W, Y, [0, 0])
        must("BackendFinalize", operation)
        plan = plan_for(operation)
        execute(plan, bound | {"u": 1}, alloc(workspace_size(plan)))
        must("BackendDestroyDescriptor", plan)
    """)
    for rule in (
        "conv-output-shape",
        "conv-channels",
        "conv-rank",
        "cudnn-destroyed",
        "cudnn-tensor-unbound",
        "cudnn-misaligned",
        "cudnn-alignment-promise",
        "cudnn-workspace",
    ):
        assert_keeps(result, rule, FAMILY)
    assert result.trace["statistics"]["checked"]["buffers"] == 4


@pytest.mark.parametrize(
    ("operation", "rule", "message"),
    [
        (
            "'BACKWARD_DATA', [8,1,64,64,64], [8,1,3,3,3], [8,8,32,32,32], [0]*3, None, [2]*3",
            "conv-output-shape",
            "dy is 32x32x32, but dx 64x64x64 with filter 3, stride 2 and padding 0 gives "
            "31x31x31; padding 1 would fit",
        ),
        (
            "'FORWARD', X, [6, 4, 2, 3], [2, 6, 8, 5], [0, 0], [0, 1], None, [1, 2]",
            "conv-output-shape",
            "y is 8x5, but x 8x8 with filter 2x3, stride 1, dilation 1x2 and padding 0 before and "
            "0x1 after gives 7x5; padding 0 before and 1 after would fit",
        ),
        ("'FORWARD', X, W, [2, 6, 5, 6], [0, 0]", "conv-output-shape", "no padding would fit"),
        ("'BACKWARD_FILTER', X, W, [2, 5, 6, 6], [0, 0]", "conv-channels", "but dw gives 6"),
        ("'FORWARD', X, W + [3], Y, [0, 0]", "conv-rank", "have 4, 5 and 4 dimensions"),
    ],
)
def test_an_operation_that_cudnn_refuses_gets_the_numbers(run, operation, rule, message):
    result = run(
        f"assert dnn('BackendFinalize', convolution_operation({operation})) == C.STATUS_BAD_PARAM",
        real=["libcudnn.so.9"],
    )
    assert_breaks(result, rule, message)


@pytest.mark.parametrize("by_heuristic", [True, False])
def test_a_short_tensor_is_found_and_shown_with_its_destroyed_graph(run, by_heuristic):
    result = run(f"""
        y = graph_tensor("y", Y)
        plan = forward(y=y, by_heuristic={by_heuristic})
        must("BackendDestroyDescriptor", y)
        execute(plan, bound)
        execute(plan, bound | {{"y": alloc(1727)}})
    """)
    finding = assert_breaks(result, "mem-overrun", "y, tensor 121", "1728 bytes for 2x6x6x6")
    config = finding["call"]["args"]["executionPlan"]["CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG"]
    if by_heuristic:
        graph = config["derived_from"]["CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH"]
    else:
        graph = config["CUDNN_ATTR_ENGINECFG_ENGINE"]["CUDNN_ATTR_ENGINE_OPERATION_GRAPH"]
    y = graph["CUDNN_ATTR_OPERATIONGRAPH_OPS"]["CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y"]
    assert y["CUDNN_ATTR_TENSOR_DIMENSIONS"] == [2, 6, 6, 6]


@pytest.mark.parametrize(
    ("source", "rule", "message"),
    [
        ("del bound['w']; execute(forward(), bound)", "cudnn-tensor-unbound", "ids are 120, 121"),
        ("execute(forward(), bound | {'w': 0})", "cudnn-tensor-unbound", "119 is bound to NULL"),
        (
            "execute(forward(), bound | {'w': alloc(999) + 4})",
            "cudnn-misaligned",
            "aligned to 4 bytes, but its descriptor promised 16",
        ),
        (
            "execute(attention(scaledesc=graph_tensor('s', [1])), {'s': alloc(99) + 2})",
            "cudnn-misaligned",
            "aligned to 2, but CUDNN_DATA_FLOAT needs 4 bytes",
        ),
        (
            "execute(attention(scaledesc=graph_tensor('s', [1])), {'s': alloc(99) + 4})",
            "cudnn-alignment-promise",
            "OPERATION_SDPA_FWD_SCALEDESC, tensor 115",
        ),
        (
            "execute(forward(w=graph_tensor('w', W, alignment=32)),"
            " bound | {'w': alloc(999) + 16})",
            "cudnn-alignment-promise",
            "promised 32",
        ),
        ("p = forward(); workspace_size(p); execute(p, bound)", "cudnn-workspace", "4096 bytes"),
        (
            "p = forward(); execute(p, bound, alloc(workspace_size(p) - 1))",
            "mem-overrun",
            "4096 bytes for this execution plan",
        ),
        (
            "p = forward(); must('BackendDestroyDescriptor', p); execute(p, bound)",
            "cudnn-destroyed",
            "executionPlan",
        ),
        (
            "p = forward(); [must('BackendDestroyDescriptor', p) for _ in 'ab']",
            "cudnn-destroyed",
            "descriptor",
        ),
        ("execute(attention(kdesc=graph_tensor('k', X)), {'k': alloc(64)})", "mem-overrun", "K, "),
        (
            "execute(attention(kdesc=graph_tensor('k', [2**62] * 8, [2**62] * 8)),"
            " {'k': alloc(8)})",
            "mem-overrun",
            "K, ",
        ),
        (
            "x = graph_tensor('x', X, data_type=C.DATA_INT4)\n"
            "norm = backend('OPERATION_NORM_FORWARD', 'OPERATION_NORM_FWD', xdesc=descriptors(x))\n"
            "execute(plan_for(norm), {'x': alloc(255)})",
            "mem-overrun",
            "needs 256 bytes",
        ),
        (
            "k = alloc(64); cu('cuMemFree_v2', k)\n"
            "plan = attention(kdesc=graph_tensor('k', X), seq_len_kvdesc=lengths())\n"
            "execute(plan, {'k': k, 'l': bound['x']})",
            "mem-use-after-free",
            "K, ",
        ),
        (
            "k = graph_tensor('k', X, ragged_offset_desc=descriptors(lengths()))\n"
            "execute(attention(kdesc=k), {'k': alloc(64)})",
            "cudnn-tensor-unbound",
            "TENSOR_RAGGED_OFFSET_DESC, tensor 108",
        ),
    ],
)
def test_a_bad_execution(run, source, rule, message):
    assert_breaks(run(source), rule, message)


def test_tensors_that_need_less_than_their_dimensions_say_are_not_accused(run):
    result = run("""
        short = {"k": alloc(64), "l": alloc(8)}
        def k(**options):
            return graph_tensor("k", X, **options)

        execute(attention(kdesc=k(strides=[0, 0, 1, 1])), short)
        execute(attention(kdesc=k(data_type=C.DATA_BOOLEAN)), short)
        execute(attention(kdesc=k(data_type=999)), short)
        execute(attention(kdesc=k(reordering_mode=(C.TYPE_TENSOR_REORDERING_MODE, [1]))), short)
        execute(attention(kdesc=k(ragged_offset_desc=descriptors(lengths()))), short)
        execute(attention(kdesc=k(), seq_len_kvdesc=lengths()), short)
        execute(attention(kdesc=k(), cu_seq_len_kvdesc=lengths()), short)
        execute(attention(kdesc=k(constant_value=numbers(1)), statsdesc=lengths()), {"l": 0})
        execute(plan_for(backend("OPERATION_SLICE", xdesc=descriptors(k()))), short)
        execute(attention(kdesc=k(), page_table_kdesc=lengths()), short)
        execute(attention(kdesc=k()), short, override_unique_ids=numbers(ord("k")))
        execute(attention(kdesc=k(is_virtual=TRUE), statsdesc=lengths()), {"l": 0})
        on_host = c_float()
        execute(attention(scaledesc=k(is_by_value=TRUE)), {"k": addressof(on_host)})

        operation = backend("OPERATION_SDPA_FWD", kdesc=descriptors(k()))
        execute(plan_for(operation, is_dynamic_shape_enabled=TRUE), short)
        execute(plan_for(operation, is_override_shape_enabled=TRUE), short)
        set_attribute(operation, 9999, numbers(1))
        execute(plan_for(operation), short)

        plan = attention(kdesc=k())
        set_attribute(plan, C.ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, (C.TYPE_CHAR, [0]))
        execute(plan, short)
    """)
    assert_keeps(result, "mem-overrun", FAMILY)


def test_an_empty_list_of_overrides_hides_nothing(run):
    result = run("execute(forward(), bound | {'x': alloc(8)}, override_unique_ids=numbers())")
    assert_breaks(result, "mem-overrun", "x, tensor 120")
