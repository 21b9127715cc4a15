"""Faults inside graphs, and graphs that the program sees as it built them."""

import pytest
from modes.blame import assert_exact, assert_healthy, blamed, program_line

from support.rules import assert_breaks, assert_keeps

MARKED = {"block": {"mode": "block"}, "record": {"mode": "record", "graph_marks": "nodes"}}
SETUPS = MARKED | {"whole launch": {"mode": "record"}}
RULE = "graph-freed-memory"

STORES = """
        s, buffer, store = stream(), alloc(64), kernel("fake_store")
        def capture(index):
            begin_capture(s)
            nop("_first", on=s)
            launch(store, "Pif", buffer, index, 1.0, on=s)  # captured
            nop("_last", on=s)
            return end_capture(s)
        def replay(executable):
            return cu("cuGraphLaunch", executable, s) or synchronize()
"""


@pytest.mark.parametrize("setup", MARKED)
def test_node_is_named_with_the_line_that_captured_it(program, tmp_path, setup):
    run = program(STORES + "        replay(instantiate(capture(1 << 28)))", **MARKED[setup])
    assert_exact(run, "fake_store")
    call = run.culprit
    assert (call["api"], call["origin"]["kind"]) == ("cuGraphLaunch", "capture")
    assert program_line(tmp_path, call["origin"]).endswith("# captured")
    assert "cuGraphLaunch" in program_line(tmp_path, call)
    assert call["kernel"]["params"][1]["value"] == 1 << 28
    assert call["buffers"][0]["allocation"]["size"] == 64


def test_block_mode_returns_the_error_from_the_replay(program):
    run = program(STORES + "        print(cu('cuGraphLaunch', instantiate(capture(1 << 28)), s))")
    assert run.stdout == "700\n"


def test_record_mode_ranks_the_nodes_by_default(program):
    run = program(
        STORES + "        e = instantiate(capture(0)); cu('cuMemFree_v2', buffer); replay(e)",
        mode="record",
    )
    assert blamed(run) == ("candidates", ["fake_store", "fake_nop_first", "fake_nop_last"])
    assert "CUDAGUARD_GRAPH_MARKS=nodes" in run.messages[-1]


@pytest.mark.parametrize("setup", MARKED)
def test_marks_of_an_earlier_replay_do_not_count(program, setup):
    run = program(
        STORES
        + """
        e = instantiate(capture(0))
        assert replay(e) == 0 and replay(e) == 0
        cu("cuMemFree_v2", buffer)
        replay(e)
        """,
        **MARKED[setup],
    )
    assert_exact(run, "fake_store")


@pytest.mark.parametrize("setup", SETUPS)
def test_program_sees_its_own_graph_and_updates_work(program, setup):
    run = program(
        STORES
        + """
        graph, same, other = capture(0), capture(1), capture(2)
        add_node(other, node_params("fake_nop"))
        shapes = [shape_of(g) for g in (graph, same, other)]
        e = instantiate(graph)
        info = (c_void_p * 3)()
        assert cu("cuGraphExecUpdate_v2", e, same, info) == 0
        assert cu("cuGraphExecUpdate_v2", e, other, info) == 910
        assert info[1] in (None, *shapes[2][0])
        assert shapes == [shape_of(g) for g in (graph, same, other)]
        assert replay(e) == 0
        values = (c_float * 2)()
        cu("cuMemcpyDtoH_v2", values, buffer, 8)
        assert values[:] == [0, 1]
        """,
        **SETUPS[setup],
    )
    assert_healthy(run)


@pytest.mark.parametrize("setup", MARKED)
@pytest.mark.parametrize(
    "change",
    [
        "cu('cuGraphExecUpdate_v2', e, capture(1 << 28), (c_void_p * 3)())",
        "cu('cuGraphExecKernelNodeSetParams_v2', e, shape_of(graph)[0][1], byref(wild))",
    ],
    ids=["whole graph", "one node"],
)
def test_updated_arguments_are_the_ones_shown(program, setup, change):
    run = program(
        STORES
        + f"""
        graph, wild = capture(0), node_params("fake_store", "Pif", buffer, 1 << 28, 1.0)
        e = instantiate(graph)
        assert replay(e) == 0 and {change} == 0
        replay(e)
        """,
        **MARKED[setup],
    )
    assert_exact(run, "fake_store")
    assert run.culprit["kernel"]["params"][1]["value"] == 1 << 28


def test_pending_replay_keeps_the_arguments_it_was_launched_with(program):
    run = program(
        STORES
        + """
        graph, tame = capture(1 << 28), node_params("fake_store", "Pif", buffer, 0, 1.0)
        e = instantiate(graph)
        hold()
        cu("cuGraphLaunch", e, s)
        cu("cuGraphExecKernelNodeSetParams_v2", e, shape_of(graph)[0][1], byref(tame))
        cu("cuGraphExecDestroy", e)
        release()
        synchronize()
        """,
        **MARKED["record"],
    )
    assert run.culprit["kernel"]["params"][1]["value"] == 1 << 28


@pytest.mark.parametrize(
    "wrap",
    [
        "graph",
        "make(driver, 'cuGraphClone', graph)",
    ],
    ids=["built", "cloned"],
)
def test_graph_built_by_api(program, tmp_path, wrap):
    run = program(f"""
        graph = make(driver, "cuGraphCreate", 0)
        top = add_node(graph, node_params("fake_nop_top"))
        left = add_node(graph, node_params("fake_nop_left"), top)
        right = add_node(graph, node_params("fake_fault", "iI", 700, 30_000), top)
        add_node(graph, node_params("fake_nop_bottom"), left, right)
        final = {wrap}
        e = instantiate(final)
        cu("cuGraphDestroy", final)
        cu("cuGraphLaunch", e, 0)
    """)
    assert_exact(run, "fake_fault")
    assert program_line(tmp_path, run.culprit["origin"]).startswith("right =")


def test_parallel_nodes_are_both_candidates(program):
    run = program("""
        graph = make(driver, "cuGraphCreate", 0)
        add_node(graph, node_params("fake_delay", "I", 5_000_000))
        add_node(graph, node_params("fake_fault", "iI", 700, 10_000))
        cu("cuGraphLaunch", instantiate(graph), 0)
    """)
    assert blamed(run) == ("candidates", ["fake_delay", "fake_fault"])


def test_child_graph_lists_its_own_nodes(program):
    run = program("""
        child, graph = (make(driver, "cuGraphCreate", 0) for _ in range(2))
        add_node(child, node_params("fake_fault", "iI", 700, 0))
        first = add_node(graph, node_params("fake_nop"))
        make(driver, "cuGraphAddChildGraphNode", graph, byref(c_void_p(first)), 1, child)
        cu("cuGraphLaunch", instantiate(graph), 0)
    """)
    assert_exact(run, "fake_fault")


@pytest.mark.parametrize(("current", "certainty"), [(0, "exact"), (1, "candidates")])
def test_marks_never_tie_a_graph_to_another_gpu(program, current, certainty):
    source = f"""
        graph = capture(1 << 28)
        start(1), nop(), start({current})
        e = instantiate(graph)
        start(0)
        replay(e)
    """
    run = program(STORES + source, env={"FAKE_CUDA_DEVICES": 2})
    assert blamed(run)[0] == certainty and "fake_store" in blamed(run)[1]


def test_graph_still_runs_where_marks_are_refused(program):
    run = program(
        STORES + "        replay(instantiate(capture(1 << 28)))",
        env={"FAKE_CUDA_WITHOUT": "cuGraphAddBatchMemOpNode"},
    )
    assert blamed(run) == ("candidates", ["fake_store", "fake_nop_first", "fake_nop_last"])


@pytest.mark.parametrize("setup", SETUPS)
def test_freed_memory_is_reported_before_the_replay(program, tmp_path, setup):
    run = program(
        STORES
        + """
        e = instantiate(capture(0))
        cu("cuMemFree_v2", buffer)  # freed
        replay(e)
        """,
        **SETUPS[setup],
    )
    finding = assert_breaks(run, RULE, "argument 0 of kernel fake_store", "64 bytes")
    assert "alloc(64)" in program_line(tmp_path, finding["allocation"])
    assert program_line(tmp_path, finding["allocation"]["freed"]).endswith("# freed")
    assert program_line(tmp_path, finding["call"]["origin"]).endswith("# captured")
    assert RULE in run.messages[0] and "CUDA error 700" in run.messages[1]


def test_freed_memory_that_another_allocation_took_is_reported_once(program):
    run = program(
        STORES
        + """
        e = instantiate(capture(0))
        cu("cuMemFree_v2", buffer)
        assert alloc(64) == buffer
        for _ in range(3):
            cu("cuMemFree_v2", alloc(8))
            assert replay(e) == 0
        """
    )
    assert len(run.messages) == 1 and "now belongs to another allocation" in run.verdict


@pytest.mark.parametrize(
    "action",
    [
        "cu('cuMemFree_v2', alloc(64))",
        "old, buffer = buffer, alloc(64); cu('cuMemFree_v2', old);"
        "cu('cuGraphExecUpdate_v2', e, capture(0), (c_void_p * 3)())",
    ],
    ids=["other memory", "updated to new memory"],
)
def test_freeing_what_the_graph_does_not_use_is_fine(program, action):
    run = program(
        STORES + f"        e = instantiate(capture(0)); {action}; assert replay(e) == 0",
        trace_at_exit=1,
    )
    assert run.returncode == 0
    assert_keeps(run, RULE, "graph")
