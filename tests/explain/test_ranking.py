"""The order of candidates."""

import pytest

from support.explain import Process, explain, facts, launch


def order(*calls, process=None):
    ranked = explain(facts(*calls), process).trace["culprit"]["calls"]
    return [call["kernel"]["name"] for call in ranked]


def test_stray_arguments_then_indices_then_the_rest_then_collectives():
    calls = [launch("ncclDevKernel"), launch("add"), launch("gather")]
    calls += [launch("wild", stray="outside"), launch("late", stray="freed")]
    assert order(*calls) == ["late", "wild", "gather", "add", "ncclDevKernel"]


def test_stale_padding_does_not_outrank_a_kernel_that_follows_indices():
    calls = (
        launch("add", seq=1),
        launch("padded", seq=2, stray="freed-field"),
        launch("gather", seq=3),
    )
    assert order(*calls) == ["gather", "padded", "add"]


def test_a_candidate_that_moves_up_is_asked_for_in_full():
    calls = [launch("add", seq=seq) for seq in range(40)] + [launch("gather", seq=40)]
    del calls[40]["buffers"]
    process = Process(answers={"suspect": lambda asked: launch(f"gather {asked['index']}")})
    assert order(*calls, process=process)[0] == "gather 40"
    assert order(*calls)[0] == "gather"


def certainty(function, *calls):
    assertion = {"text": "i < n", "function": function}
    return explain(facts(*calls, code=710, assertion=assertion)).trace["culprit"]["certainty"]


@pytest.mark.parametrize(
    ("function", "name", "expected"),
    [
        (
            "void ops::pick(T *, int) [with T = float]",
            "void ops::pick<float>(float*, int)",
            "exact",
        ),
        ("void pick(const float *, int)", "pick(float const*, int)", "exact"),
        ("void <unnamed>::pick(int)", "(anonymous namespace)::pick(int)", "exact"),
        ("void pick(int)", "pick", "exact"),
        ("pick", "pick", "exact"),
        ("void detail::pick(int)", "pick(int)", "candidates"),
        ("void Table<T>::pick(int) [with T = int]", "Table(int)", "candidates"),
        ("float pick(const float *, int)", "pick(float*, int)", "candidates"),
        ("void pick(int)", "pick(float*, int)", "candidates"),
    ],
)
def test_a_device_function_is_not_taken_for_the_kernel_of_its_name(function, name, expected):
    assert certainty(function, launch("lookup", seq=1), launch(name, seq=2)) == expected


@pytest.mark.parametrize("node", [{}, {"node_type": "CU_GRAPH_NODE_TYPE_CONDITIONAL"}])
def test_a_name_proves_nothing_beside_a_graph_whose_kernels_are_unknown(node):
    graph = {"seq": 1, "api": "cuGraphLaunch", "stream": "0x2"} | node
    assert certainty("pick", graph, launch("pick", seq=2)) == "candidates"
