"""Correct programs go on working with fences."""

import pytest

from support.traces import succeeded


def statistics(run):
    assert not succeeded(run).trace["findings"]
    return run.trace["statistics"]


def test_freed_memory_stays_until_every_stream_has_finished(fenced):
    run = fenced(
        """
        first, second = stream(), stream()
        data = alloc_async(1024, first)
        hold()
        store(data, on=second)
        join(first, second)
        free_async(data, first)
        free_async(alloc_async(1024, first), first)
        assert is_mapped(data)
        release()
        assert synchronize() == 0
        free(alloc(1024))
        assert not is_mapped(data)
        """,
        mode="record",
    )
    succeeded(run).assert_silent()


def test_free_waits_for_the_gpu_and_reports_its_fault(fenced):
    run = fenced(
        """
        result, first, second = pinned(4), alloc(512), alloc(512)
        delay(0.05)
        store(result, value=3)
        free(first)
        print(c_float.from_address(result).value)
        bad(after=20_000)
        print(cu("cuMemFree_v2", second), cu("cuMemAlloc_v2", byref(c_void_p()), 512))
        """,
        mode="record",
    )
    assert run.stdout == "3.0\n700 700\n"


@pytest.mark.parametrize("fence", [0, 1])
def test_free_of_pool_memory_does_not_wait(fenced, fence):
    run = fenced(
        """
        flag, on = Flag(), stream()
        data = alloc_async(4096, on)
        assert cu("cuStreamSynchronize", on) == 0
        flag.wait(on=stream())
        free(data)
        flag.words[0] = 1
        assert synchronize() == 0 and not flag.timed_out
        """,
        mode="record",
        fence=fence,
    )
    succeeded(run).assert_silent()


def test_slots_are_reused_in_stream_order_when_the_host_is_far_ahead(fenced):
    run = fenced(
        """
        on, other = stream(), stream()
        hold()
        seen = set()
        for _ in range(200):
            data = alloc_async(64 * MIB, on)
            store(data, on=on)
            free_async(data, on)
            seen.add(data)
        assert len(seen) < 10, len(seen)
        assert alloc_async(64 * MIB, other) not in seen and alloc(64 * MIB) not in seen
        release()
        assert synchronize() == 0
        """,
        mode="record",
        wait_seconds=0.01,
        trace_at_exit=1,
    )
    assert statistics(run)["fenced_allocations"] == 202
    assert run.trace["cudaguard"]["fence"]["most_mapped_bytes"] < 1 << 30


def test_new_stream_does_not_inherit_the_order_of_a_destroyed_one(fenced):
    run = fenced(
        """
        flag, first, user = Flag(), stream(), stream()
        data, filler = alloc_async(4096, first), alloc_async(256 * MIB, first)
        join(user, first)
        flag.wait(on=user), store(data, value=1, on=user)
        join(first, user)
        free_async(data, first), free_async(filler, first)
        assert cu("cuStreamDestroy_v2", first) == 0
        later = stream()
        own = alloc_async(4096, later)
        store(own, value=2, on=later)
        assert cu("cuStreamSynchronize", later) == 0
        flag.words[0] = 1
        assert synchronize() == 0 and load(own) == 2
        """,
        mode="record",
    )
    succeeded(run).assert_silent()


def test_quarantine_is_bounded(fenced):
    run = fenced(
        """
        for _ in range(2500):
            free(alloc(512))
        count = driver.fake_call_count
        print(count(b"cuMemAddressReserve") - count(b"cuMemAddressFree"))
        """
    )
    assert 0 < int(succeeded(run).stdout) <= 1024 + 130


def test_capture(fenced):
    run = fenced(
        """
        on = stream()
        data, scratch = alloc(4000), alloc_async(4000, on)
        begin_capture(on, RELAXED)
        inside = alloc(4000)
        for each in (data, scratch, inside):
            store(each, value=5, on=on)
        free_async(scratch, on)
        graph = instantiate(end_capture(on))
        free(alloc(4000))
        assert cu("cuGraphLaunch", graph, on) == synchronize() == 0
        assert load(data) == load(inside) == 5
        """,
        trace_at_exit=1,
    )
    assert statistics(run)["unfenced_allocations"] == 1


def test_memory_that_the_driver_would_free_during_a_capture_comes_back(fenced):
    run = fenced("""
        on, other, size = stream(), stream(), free_bytes() * 3 // 10
        plain, ordered = alloc(size), alloc_async(size, other)
        begin_capture(on, RELAXED)
        free(plain), free_async(ordered, other)
        end_capture(on)
        alloc(3 * size)
    """)
    succeeded(run).assert_silent()


def test_strictest_capture_survives_work_on_another_stream(fenced):
    run = fenced(
        """
        on, other = stream(), stream()
        data = alloc(4000)
        store(data, on=other)
        begin_capture(on)
        store(data, on=other), store(data, on=on)
        end_capture(on)
        """,
        mode="record",
    )
    succeeded(run).assert_silent()


def test_budget(fenced):
    run = fenced(
        """
        buffers = [alloc(512) for _ in range(8)]
        for buffer in buffers:
            assert store(buffer) == 0
            free(buffer)
        alloc(512)
        """,
        fence_budget_mib=10,
        trace_at_exit=1,
    )
    assert (statistics(run)["fenced_allocations"], statistics(run)["unfenced_allocations"]) == (
        6,
        3,
    )
    (message,) = run.messages
    assert "CUDAGUARD_FENCE_BUDGET_MIB" in message
    assert message.removeprefix("cudaguard: ") in run.trace["cudaguard"]["limits"]


def test_all_of_the_gpus_memory_can_still_be_had(fenced):
    run = fenced(
        """
        on = stream()
        whole = free_bytes()
        delay(0.05, on=on)
        free_async(alloc_async(whole // 2, on), on)
        free(alloc(whole))
        print(cu("cuMemAlloc_v2", byref(c_void_p()), whole + 1))
        """,
        mode="record",
    )
    assert succeeded(run).stdout == "2\n"
    assert run.messages == [
        "cudaguard: New buffers go unfenced while the GPU's memory is nearly full."
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        '"cuMemCreate", whole, (c_int * 8)(1, 0, 1, 0), 0',
        '"cuArrayCreate_v2", (c_size_t * 3)(whole)',
    ],
    ids=["mapping", "array"],
)
def test_idle_memory_gives_way_to_other_kinds(fenced, arguments):
    run = fenced(
        f"""
        on = stream()
        whole = free_bytes()
        delay(0.05, on=on)
        free_async(alloc_async(whole // 2, on), on)
        make(driver, {arguments})
        """,
        mode="record",
    )
    succeeded(run).assert_silent()


def test_idle_memory_gives_way_during_a_capture(fenced):
    run = fenced(
        """
        on, size = stream(), free_bytes() * 6 // 10 + 4
        data = alloc_async(size, on)
        delay(0.05, on=on)
        free_async(data, on)
        assert synchronize() == 0
        begin_capture(on, RELAXED)
        store(alloc(size), on=on)
        assert cu("cuGraphLaunch", instantiate(end_capture(on)), on) == synchronize() == 0
        """,
        mode="record",
    )
    succeeded(run).assert_silent()


def test_endless_kernel_does_not_let_freed_buffers_fill_the_gpu(fenced):
    run = fenced(
        """
        flag, on = Flag(), stream()
        whole = free_bytes()
        flag.wait(on=stream())
        for step in range(100):
            free_async(alloc_async((128 + 2 * step) * MIB, on), on)
            assert cu("cuStreamSynchronize", on) == 0
        assert free_bytes() > whole * 3 // 4
        flag.words[0] = 1
        assert synchronize() == 0 and not flag.timed_out
        """,
        mode="record",
        wait_seconds=0.01,
    )
    (message,) = succeeded(run).messages
    assert "unfinished work" in message


def test_memory_comes_back_after_a_late_look_at_its_canary(fenced):
    run = fenced(
        """
        on = stream()
        whole = free_bytes()
        data = alloc_async(whole // 2 + 4, on)
        hold()
        free_async(data, on)
        assert is_mapped(data)
        release()
        assert synchronize() == 0
        alloc(whole * 3 // 4)
        """,
        mode="record",
        wait_seconds=0.05,
    )
    succeeded(run).assert_silent()


def test_reset_takes_fenced_memory_with_it(fenced):
    run = fenced("""
        whole = free_bytes()
        for _ in range(3):
            store(alloc(4000))
            assert cu("cuDevicePrimaryCtxReset_v2", 0) == 0
            start()
            assert free_bytes() == whole
    """)
    succeeded(run).assert_silent()


def test_address_range_is_the_buffers(fenced):
    run = fenced("""
        data, base, size = alloc(4000), c_void_p(), c_size_t()
        assert cu("cuMemGetAddressRange_v2", byref(base), byref(size), data + 100) == 0
        assert (base.value, size.value) == (data, 4000)
        assert cu("cuMemFree_v2", data + 512) == 1
    """)
    succeeded(run)


def test_range_attributes_are_the_buffers(fenced):
    run = fenced("""
        START, SIZE, TYPE = 11, 12, 2
        data, values = alloc(4000), [c_size_t() for _ in range(3)]
        for value, attribute in zip(values, (START, TYPE, SIZE)):
            assert cu("cuPointerGetAttribute", byref(value), attribute, data + 100) == 0
        assert [value.value for value in values] == [data, 2, 4000]
        results = (c_void_p * 3)(*map(addressof, values))
        assert cu("cuPointerGetAttributes", 3, (c_int * 3)(SIZE, TYPE, START), results, data) == 0
        assert [value.value for value in values] == [4000, 2, data]
        assert cu("cuPointerGetAttributes", 3, 0, results, data) == 1
    """)
    succeeded(run)


def test_context_and_synchronous_copies_are_as_for_plain_memory(fenced):
    run = fenced("""
        CONTEXT, SYNC_MEMOPS, CONTEXT_SYNC_MEMOPS = 1, 6, 128
        def attribute(which, address):
            return make(driver, "cuPointerGetAttribute", which, address) or 0
        data = alloc(4000)
        assert attribute(CONTEXT, data) == make(driver, "cuCtxGetCurrent")
        assert attribute(CONTEXT, alloc_async(4000, 0)) == 0
        for wanted in 0, 1:
            assert cu("cuPointerSetAttribute", byref(c_uint(wanted)), SYNC_MEMOPS, data) == 0
            assert attribute(SYNC_MEMOPS, data) == wanted
            assert (make(driver, "cuCtxGetFlags") or 0) == wanted * CONTEXT_SYNC_MEMOPS
        make(driver, "cuCtxCreate_v2", 0, 0)
        assert attribute(SYNC_MEMOPS, alloc(4000)) == 0
        assert attribute(SYNC_MEMOPS, data) == 1
    """)
    succeeded(run).assert_silent()


def test_memory_outlives_a_green_context(fenced):
    run = fenced("""
        buffers = []
        for round in range(3):
            with green_context():
                buffers.append(alloc(4000))
                assert [store(data, value=round) for data in buffers] == [0] * len(buffers)
        print([load(data) for data in buffers])
    """)
    assert succeeded(run).stdout == "[2.0, 2.0, 2.0]\n"
    assert run.messages == ["cudaguard: Nothing is fenced in a green context."]


def test_driver_without_virtual_memory(fenced):
    env = {"FAKE_CUDA_WITHOUT": "cuMemGetAllocationGranularity"}
    run = fenced("for _ in range(2): free(alloc(64))", env=env)
    (message,) = succeeded(run).messages
    assert "Nothing is fenced" in message


@pytest.mark.parametrize("enabled", [False, True])
def test_peer_access_is_as_for_plain_memory(fenced, enabled):
    run = fenced(
        f"""
        before = alloc(512)
        other = start(1)
        own = alloc(512)
        assert cu("cuMemcpy", own, before, 512) == 0
        assert driver.fake_call_count(b"cuMemcpyPeer") == 1
        if {enabled}:
            assert cu("cuCtxEnablePeerAccess", context, 0) == 0
        cu("cuCtxSetCurrent", context)
        after = alloc(512)
        cu("cuCtxSetCurrent", other)
        print(store(before) or store(after))
        """,
        env={"FAKE_CUDA_DEVICES": 2},
    )
    assert run.stdout == ("0\n" if enabled else "700\n")


def test_copy_between_peers_is_left_as_it_is(fenced):
    run = fenced(
        """
        source = alloc(512)
        other = start(1)
        target = alloc(512)
        assert cu("cuCtxEnablePeerAccess", context, 0) == 0
        cu("cuCtxSetCurrent", context)
        assert cu("cuCtxEnablePeerAccess", other, 0) == 0
        assert cu("cuMemcpy", target, source, 512) == driver.fake_call_count(b"cuMemcpyPeer") == 0
        """,
        env={"FAKE_CUDA_DEVICES": 2},
    )
    succeeded(run).assert_silent()


IPC = """
    import subprocess
    class Handle(Structure):
        _fields_ = [("bytes", c_ubyte * 64)]

    def receive(text):
        address, handle = c_void_p(), Handle.from_buffer_copy(bytes.fromhex(text))
        return cu("cuIpcOpenMemHandle_v2", byref(address), handle, 1), address.value

    def send(handle, role, **env):
        command = [sys.executable, "-S", sys.argv[0], role, bytes(handle).hex()]
        subprocess.run(command, check=True, env=os.environ | env)
"""

SHARING = """
    if len(sys.argv) == 1:
        data, handle = alloc(4096), Handle()
        store(data, 3, value=7)
        assert cu("cuIpcGetMemHandle", byref(handle), data) == 0
        send(handle, "use", CUDAGUARD_FENCE="0")
        assert load(data) == 8
        wrong = Handle.from_buffer_copy(handle)
        wrong.bytes[30] ^= 1
        send(wrong, "fail")
        free(data)
        send(handle, "fail")
    elif sys.argv[1] == "use":
        (status, data), (_, again) = receive(sys.argv[2]), receive(sys.argv[2])
        assert status == 0 and data == again and load(data + 12) == 7, status
        assert cu("cuIpcCloseMemHandle", data) == store(data, value=8) == 0
        assert cu("cuIpcCloseMemHandle", data) == 0 and not is_mapped(data)
    else:
        assert receive(sys.argv[2])[0] == 400
"""


def test_sharing_with_another_process(fenced):
    succeeded(fenced(IPC + SHARING)).assert_silent()


SHARING_UNTIL_RESET = """
    if len(sys.argv) == 1:
        data, handle = alloc(4096), Handle()
        assert cu("cuIpcGetMemHandle", byref(handle), data) == 0
        send(handle, "use")
    else:
        status, data = receive(sys.argv[2])
        assert status == 0 and is_mapped(data)
        assert cu("cuDevicePrimaryCtxReset_v2", 0) == 0
        start()
        assert not is_mapped(data)
        assert receive(sys.argv[2])[0] == 0
"""


def test_shared_buffer_is_closed_with_its_context(fenced):
    succeeded(fenced(IPC + SHARING_UNTIL_RESET)).assert_silent()


SHARING_WITH_STOPPED_OWNER = """
    import pathlib, signal, threading, time
    if len(sys.argv) == 1:
        data, handle = alloc(4096), Handle()
        assert cu("cuIpcGetMemHandle", byref(handle), data) == 0
        send(handle, "use", CUDAGUARD_FENCE="0")
    else:
        owner, plain, statuses = os.getppid(), alloc(4096), []
        def open_handle():
            cu("cuCtxSetCurrent", context)
            statuses.append(receive(sys.argv[2])[0])
        opener = threading.Thread(target=open_handle)
        rescue = threading.Timer(10, os.kill, [owner, signal.SIGCONT])
        rescue.start()
        os.kill(owner, signal.SIGSTOP)
        for task in pathlib.Path(f"/proc/{owner}/task").iterdir():
            while rescue.is_alive() and "T (stopped)" not in (task / "status").read_text():
                time.sleep(0.01)
        descriptors = len(os.listdir("/proc/self/fd"))
        opener.start()
        while opener.is_alive() and len(os.listdir("/proc/self/fd")) == descriptors:
            time.sleep(0.01)
        base, size = c_void_p(), c_size_t()
        status = cu("cuMemGetAddressRange_v2", byref(base), byref(size), plain)
        was_rescued = not rescue.is_alive()
        rescue.cancel()
        os.kill(owner, signal.SIGCONT)
        opener.join()
        print(status, base.value == plain, was_rescued, statuses)
"""


def test_pointer_query_does_not_wait_for_a_handles_owner(fenced):
    run = succeeded(fenced(IPC + SHARING_WITH_STOPPED_OWNER))
    assert run.stdout == "0 True False [0]\n"


SHARING_WITH_LATE_PEER = """
    if len(sys.argv) == 1:
        data, handle = alloc(4096), Handle()
        assert cu("cuIpcGetMemHandle", byref(handle), data) == 0
        send(handle, "use")
        assert load(data) == 8
    else:
        status, data = receive(sys.argv[2])
        assert status == 0
        start(1)
        assert cu("cuCtxEnablePeerAccess", context, 0) == store(data, value=8) == 0
"""


def test_peer_access_that_is_enabled_later_covers_another_processs_buffer(fenced):
    run = fenced(IPC + SHARING_WITH_LATE_PEER, env={"FAKE_CUDA_DEVICES": 2})
    succeeded(run).assert_silent()


def test_kernels_that_wait_for_later_ones(fenced):
    run = fenced(
        """
        flag, on = Flag(), stream()
        stale = alloc_async(4000, on)
        flag.wait(on=on)
        free_async(stale, on)
        for _ in range(50):
            launch(kernel("fake_wait_flag"), "PIP", flag.address, 10_000, stale, on=on)
        store(alloc(4000), on=on)
        flag.set(on=stream())
        assert synchronize() == 0 and not flag.timed_out
        """,
        mode="record",
        wait_seconds=0.05,
    )
    succeeded(run).assert_silent()
