"""Record mode: breadcrumbs name the guilty launch with the host far ahead."""

import pytest
from modes.blame import MODES, assert_exact, blamed

NO_MEMORY_OPERATIONS = {"FAKE_CUDA_WITHOUT": "cuStreamWriteValue32"}
# A free is as unseen to a thread that is given the address before that free has returned.
FREE_UNSEEN = """
        dlsym = CDLL("libdl.so.2").dlsym
        dlsym.restype = c_void_p
        free_unseen = CFUNCTYPE(c_int, c_void_p)(dlsym(c_void_p(driver._handle), b"cuMemFree_v2"))
"""


@pytest.fixture
def recorded(program):
    return lambda source, **options: program(source, mode="record", **options)


@pytest.mark.parametrize("where", ["on=0", "on=2", "on=stream()", "entry='cuLaunchKernel_ptsz'"])
def test_guilty_launch_outlives_the_history(recorded, where):
    # More than a hundred launches come first, which takes the 32-bit breadcrumb past its wrap.
    run = recorded(
        f"""
        where, innocent = dict({where}), kernel("fake_nop")
        hold()
        for count in 300, 3000:
            if count == 3000:
                assert bad(**where) == 0
            for _ in range(count):
                assert launch(innocent, **where) == 0
        release()
        print(synchronize())
        """,
        history=5,
    )
    assert run.stdout == "700\n"
    assert_exact(run, "fake_fault")
    assert len(run.trace["recent_calls"]) <= 10


def test_launch_keeps_its_own_status(recorded):
    run = recorded("hold(); print(bad()); release(); print(synchronize())")
    assert run.stdout == "0\n700\n"
    assert run.trace["error"]["noticed_by"]["api"] == "cuCtxSynchronize"


@pytest.mark.parametrize("is_nested", [False, True])
def test_event_that_a_graph_records_again_loses_its_older_ordering(recorded, is_nested):
    run = recorded(f"""
        a, b, c = stream(), stream(), stream()
        Flag().wait(on=a)
        event = record_event(a)
        graph = make(driver, "cuGraphCreate", 0)
        make(driver, "cuGraphAddEventRecordNode", graph, None, 0, event)
        if {is_nested}:
            child, graph = graph, make(driver, "cuGraphCreate", 0)
            make(driver, "cuGraphAddChildGraphNode", graph, None, 0, child)
        assert cu("cuGraphLaunch", instantiate(graph), b) == 0
        assert cu("cuStreamWaitEvent", c, event, 0) == 0
        bad(after=20_000, on=c)
        synchronize()
    """)
    certainty, names = blamed(run)
    assert (certainty, sorted(names)) == ("candidates", ["fake_fault", "fake_wait_flag"])
    assert run.trace["statistics"]["dropped_event_orderings"] == 1


def test_allocation_whose_free_was_overtaken_is_not_taken_for_an_older_one(recorded):
    run = recorded(
        FREE_UNSEEN
        + """
        cu("cuMemFree_v2", alloc(64))
        buffer = alloc(64)
        launch(kernel("fake_store"), "Pif", buffer, 0, 1.0, on=stream())
        assert free_unseen(buffer) == 0 and alloc(64) == buffer
        bad(on=stream())
        synchronize()
    """,
        env=NO_MEMORY_OPERATIONS,
    )
    assert "fake_store" in blamed(run)[1] and not run.trace["findings"]


def test_overtaken_free_does_not_uncover_what_lay_under_its_neighbour(recorded):
    run = recorded(
        FREE_UNSEEN
        + """
        first, oldest = alloc(4096), alloc(4096)
        cu("cuMemFree_v2", first), cu("cuMemFree_v2", oldest)
        both = alloc(8192)
        launch(kernel("fake_store"), "Pif", oldest, 0, 1.0, on=stream())
        cu("cuMemFree_v2", both)
        assert both == first and free_unseen(alloc(4096)) == 0 and alloc(8192) == both
        bad(on=stream())
        synchronize()
        """,
        env=NO_MEMORY_OPERATIONS,
    )
    assert "fake_store" in blamed(run)[1] and not run.trace["findings"]


def test_graph_without_event_nodes_leaves_orderings_alone(recorded):
    run = recorded("""
        a, b = stream(), stream()
        begin_capture(b)
        nop(on=b)
        executable = instantiate(end_capture(b))
        hold()
        bad(on=a)
        event = record_event(a)
        cu("cuGraphLaunch", executable, a)
        cu("cuStreamWaitEvent", b, event, 0)
        nop(on=b)
        release()
        synchronize()
    """)
    assert_exact(run, "fake_fault")


def test_overlapping_streams_give_ranked_candidates(recorded):
    run = recorded("""
        gone = alloc(64)
        cu("cuMemFree_v2", gone)
        Flag().wait(on=stream())
        hold()
        launch(kernel("fake_store"), "Pif", gone, 0, 1.0, on=stream())
        release()
        synchronize()
    """)
    assert blamed(run) == ("candidates", ["fake_store", "fake_wait_flag"])
    assert "(1 of 2)" in run.verdict


@pytest.mark.parametrize(
    "innocent",
    [
        "join(b, a); nop(on=b)",
        "join(b, a); join(c, b); nop(on=c)",
        "nop(on=0)",
        "nop(on=0); nop(on=stream(blocking=True)); nop(on=2)",
    ],
    ids=["event", "two events", "legacy stream", "behind the legacy stream"],
)
def test_work_that_could_not_have_begun_is_ruled_out(recorded, innocent):
    run = recorded(f"""
        a, b, c = stream(blocking=True), stream(), stream()
        hold()
        bad(on=a)
        {innocent}
        release()
        synchronize()
    """)
    assert_exact(run, "fake_fault")


def test_event_recorded_before_the_slow_kernel_does_not_clear_the_guilty_one(recorded):
    run = recorded("""
        a, b = stream(), stream()
        hold()
        nop(on=a)
        join(b, a)
        Flag().wait(on=a)
        bad(on=b, after=50_000)
        release()
        synchronize()
    """)
    certainty, names = blamed(run)
    assert (certainty, sorted(names)) == ("candidates", ["fake_fault", "fake_wait_flag"])


def test_destroyed_stream_stays_under_watch_when_its_handle_is_reused(recorded):
    run = recorded("""
        old = stream()
        bad(after=200_000, on=old)
        cu("cuStreamDestroy_v2", old)
        new = stream()
        assert new == old
        for _ in range(5):
            nop(on=new)
        synchronize()
    """)
    assert_exact(run, "fake_fault")


def test_per_thread_streams_are_told_apart(recorded):
    run = recorded("""
        def work(action):
            cu("cuCtxSetCurrent", context)
            action(entry="cuLaunchKernel_ptsz")
        for action in (lambda **where: bad(after=200_000, **where)), nop, nop:
            thread = threading.Thread(target=work, args=[action])
            thread.start()
            thread.join()
        synchronize()
    """)
    assert_exact(run, "fake_fault")


@pytest.mark.parametrize("mode", MODES)
def test_work_on_a_healthy_gpu_is_not_suspected(program, mode):
    run = program(
        """
        flag = Flag()
        flag.wait()
        start(1)
        bad()
        synchronize()
        flag.words[0] = 1
        """,
        mode=mode,
        wait_seconds=0.05,
        env={"FAKE_CUDA_DEVICES": 2},
    )
    assert_exact(run, "fake_fault")
    assert run.culprit["device"] == 1 and "on GPU 1" in run.verdict


def test_copy_that_reports_the_fault_is_not_blamed(recorded):
    run = recorded("""
        device = alloc(64)
        bad(on=stream(), after=20_000)
        time.sleep(0.05)
        cu("cuMemcpyDtoH_v2", create_string_buffer(64), device, 64)
    """)
    assert_exact(run, "fake_fault")


def test_without_memory_operations_it_degrades_and_says_so(recorded):
    run = recorded(
        """
        nop("_finished")
        synchronize()
        hold()
        nop("_before"), bad(), nop("_after")
        release()
        synchronize()
        """,
        env=NO_MEMORY_OPERATIONS,
    )
    assert blamed(run) == ("candidates", ["fake_nop_before", "fake_fault", "fake_nop_after"])
    assert "no stream memory operations" in run.verdict
    assert any("breadcrumb" in limit for limit in run.trace["cudaguard"]["limits"])


def test_block_mode_needs_no_memory_operations(program):
    run = program("nop(); print(bad(after=20_000))", env=NO_MEMORY_OPERATIONS)
    assert run.stdout == "700\n"
    assert_exact(run, "fake_fault")


@pytest.mark.parametrize(("queues", "expected"), [(1, 0), (8, 4), (32, 12)])
def test_waiting_breadcrumbs_take_at_most_half_the_hardware_queues(recorded, queues, expected):
    run = recorded(
        """
        hold()
        for _ in range(12):
            nop(on=stream())
        print(driver.fake_call_count(b"cuStreamWriteValue32_v2"))
        release()
        """,
        env={"CUDA_DEVICE_MAX_CONNECTIONS": queues},
    )
    assert int(run.stdout) == expected


@pytest.mark.parametrize("mode", MODES)
def test_exact_with_a_single_hardware_queue(program, mode):
    run = program(
        """
        nop("_elsewhere", on=stream())
        time.sleep(0.35)
        nop(), bad(after=20_000), nop()
        synchronize()
        """,
        mode=mode,
        env={"CUDA_DEVICE_MAX_CONNECTIONS": 1},
    )
    assert_exact(run, "fake_fault")


def test_a_librarys_own_set_needs_no_breadcrumb(program):
    run = program(
        """
        from support.blas import blas, library
        handle, data = make(library(), "cublasCreate_v2"), alloc(4096)
        shape = dict(m=8, n=8, k=8, A=data, lda=8, B=data, ldb=8, ldc=8)
        hold()
        for output in alloc(256), alloc(4), alloc(256):
            blas("Sgemm_v2", handle=handle, C=output, **shape)
        print(*map(driver.fake_call_count, [b"cuMemsetD8Async", b"cuStreamWriteValue32_v2"]))
        release(), synchronize()
        """,
        mode="record",
        suppress="mem-*",
        env={"FAKE_CUDA_CLEARS": 1},
    )
    assert run.stdout == "3 3\n"
    assert run.culprit["buffers"][0]["allocation"]["size"] == 4


def test_a_destroyed_green_context_is_not_asked_about_a_fault(recorded):
    run = recorded("""
        with green_context():
            assert nop() == synchronize() == 0
        bad(), synchronize()
    """)
    assert run.returncode == 0, run.explain("the program died")
    assert_exact(run, "fake_fault")


@pytest.mark.parametrize(("size", "first"), [(8, "fake_shaped_0_8"), (128, "fake_fault_gather")])
def test_freed_address_in_a_large_struct_may_be_stale_padding(recorded, size, first):
    run = recorded(
        f"""
        import struct
        gone, a, b = alloc(64), stream(), stream()
        cu("cuMemFree_v2", gone)
        hold()
        launch(kernel("fake_shaped_0_{size}"), ["{size}s"], struct.pack("Q", gone), on=a)
        nop(on=a), bad("_gather", on=b)
        driver.fake_kill_context(700)
        release(), synchronize()
        """
    )
    certainty, names = blamed(run)
    assert (certainty, len(names), names[0]) == ("candidates", 2, first)


@pytest.mark.parametrize("attribute", [7, 12], ids=["programmatic", "launch completion"])
@pytest.mark.parametrize("is_reached", [False, True])
def test_event_that_a_launch_records(recorded, attribute, is_reached):
    run = recorded(
        f"""
        import struct
        slow, recorder, waiter = stream(), stream(), stream()
        hold(), delay(5, on=slow)
        event = record_event(slow) if {is_reached} else make(driver, "cuEventCreate", 2)
        if not {is_reached}:
            bad("_before", after=20_000, on=recorder)
        attribute = create_string_buffer(struct.pack("iP56x", {attribute}, event))
        config = struct.pack("7I2PI4x", 1, 1, 1, 1, 1, 1, 0, recorder, addressof(attribute), 1)
        assert cu("cuLaunchKernelEx", config, kernel("fake_nop"), None, None) == 0
        cu("cuStreamWaitEvent", waiter, event, 0), bad("_after", after=20_000, on=waiter)
        release(), synchronize()
        """
    )
    assert blamed(run)[1] == [
        "fake_delay",
        "fake_fault_after" if is_reached else "fake_fault_before",
    ]
