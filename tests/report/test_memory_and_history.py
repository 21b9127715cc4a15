"""What a culprit's pointers lead to, and what else the trace remembers."""

import pytest

from support.guarded import marked_line
from support.programs import run_python
from support.traces import calls_of, program_line, verdict_rows

STORE = 'launch(kernel("_Z10fake_storePfif"), "Pif", address, 1 << 28, 1)'


@pytest.mark.parametrize(
    ("address", "memory", "told"),
    [
        ("alloc(4000)", "device", "starts a block of 4000 bytes"),
        ("alloc(4000) + 3996", "device", "is 4 bytes from the end of a block of 4000 bytes"),
        ("pinned(4096)", "pinned", "4096 bytes, pinned"),
        ("make(driver, 'cuMemAllocManaged', 1 << 20, 1)", "managed", "1.0 MiB, managed"),
        ("id(sys) & ~7", "host", "is ordinary host memory"),
        ("0", "null", "is a null pointer"),
        ("0x1234_5678_9000", "unmapped", "is not mapped"),
    ],
)
def test_what_a_pointer_leads_to(tmp_path, address, memory, told):
    run = run_python(tmp_path, f"start(); address = {address}; print(hex(address)); {STORE}")
    (buffer,) = run.culprit["buffers"]
    assert (buffer["argument"], buffer["memory"]) == (0, memory)
    assert buffer["address"] == run.stdout.strip()
    assert told in verdict_rows(run, "argument 0")[0]


def test_freed_buffer_has_both_its_stacks(tmp_path):
    source = f"""
        start()
        address = alloc(4000)  # MADE
        cu("cuMemFree_v2", address)  # FREED
        address += 400
        {STORE}
    """
    run = run_python(tmp_path, source)
    (buffer,) = run.culprit["buffers"]
    made, freed = (marked_line(tmp_path / "program.py", mark) for mark in ("MADE", "FREED"))
    assert (buffer["memory"], buffer["offset"], buffer["bytes_to_end"]) == ("freed", "0x190", 3600)
    assert program_line(buffer["allocation"]) == made
    assert program_line(buffer["allocation"]["freed"]) == freed
    assert "that was freed at" in verdict_rows(run, "argument 0")[0]


def test_pointers_inside_a_struct(tmp_path):
    source = """
        import struct
        start()
        live, freed = alloc(64), alloc(128)
        cu("cuMemFree_v2", freed)
        launch(kernel("fake_struct"), ["24s"], struct.pack("PlP", live, 1, freed))
    """
    run = run_python(tmp_path, source)
    found = [(buffer["field_offset"], buffer["memory"]) for buffer in run.culprit["buffers"]]
    assert found == [("0x0", "device"), ("0x10", "freed")]
    assert verdict_rows(run, "argument 0")[0].startswith("at byte 16: ")


def test_allocations_are_listed_with_their_stacks(tmp_path):
    source = """
        start()
        alloc(1000)  # KEPT
        cu("cuMemFree_v2", alloc(2000))
        call(CDLL("libcudart.so.13"), "cudaMalloc", byref(c_void_p()), 3000)
        fault()
    """
    trace = run_python(tmp_path, source).trace
    by_size = {allocation["size"]: allocation for allocation in trace["allocations"]}
    assert {size: "freed" in by_size[size] for size in by_size} == {1000: 0, 2000: 1, 3000: 0}
    assert program_line(by_size[1000]) == marked_line(tmp_path / "program.py", "KEPT")
    assert trace["devices"][0]["memory_allocated"] == 4000


def test_long_lists_are_cut_and_counted(tmp_path):
    source = """
        start()
        for size in range(1, 301):
            alloc(size), cu("cuMemFree_v2", alloc(8))
        fault()
    """
    trace = run_python(tmp_path, source).trace
    live = [allocation["size"] for allocation in trace["allocations"] if "freed" not in allocation]
    assert live == list(range(300, 100, -1))
    assert len(trace["allocations"]) <= 250
    assert trace["statistics"]["unlisted_allocations"] == 100


def test_history_keeps_the_newest_work_apart_from_other_calls(tmp_path):
    source = """
        start()
        delay = kernel("fake_delay")
        for microseconds in range(20):
            launch(delay, "I", microseconds)
        for size in range(1, 21):
            alloc(size)
    """
    run = run_python(tmp_path, source, history=3, trace_at_exit=1)
    launches, allocations = calls_of(run, "cuLaunchKernel"), calls_of(run, "cuMemAlloc_v2")
    assert [call["kernel"]["params"][0]["value"] for call in launches] == [17, 18, 19]
    assert [call["args"]["bytesize"] for call in allocations] == [18, 19, 20]
    assert run.trace["recent_calls"] == launches + allocations
    assert run.trace["statistics"]["unlisted_calls"] >= 34


def test_history_keeps_the_newest_calls_of_all_threads_together(tmp_path_factory):
    source = """
        import threading
        start()
        context, delay = make(driver, "cuCtxGetCurrent"), kernel("fake_delay")
        def launch_two(first):
            cu("cuCtxSetCurrent", context)
            launch(delay, "I", first), launch(delay, "I", first + 1)
        for first in range(0, 40, 2):
            thread = threading.Thread(target=launch_two, args=[first])
            thread.start(), thread.join()
    """
    short, whole = (
        run_python(tmp_path_factory.mktemp("run"), source, history=history, trace_at_exit=1)
        for history in (5, 1000)
    )
    launches = calls_of(short, "cuLaunchKernel")
    assert [call["kernel"]["params"][0]["value"] for call in launches] == [35, 36, 37, 38, 39]
    dropped = len(whole.trace["recent_calls"]) - len(short.trace["recent_calls"])
    assert short.trace["statistics"]["unlisted_calls"] == dropped


def test_shared_stacks_lead_to_the_right_lines(tmp_path):
    source = """
        start()
        nop = kernel("fake_nop")
        for _ in range(2):
            launch(nop)  # FIRST
            launch(nop)  # SECOND
    """
    run = run_python(tmp_path, source, trace_at_exit=1)
    launches = calls_of(run, "cuLaunchKernel")
    stacks, frames = run.trace["stacks"], run.trace["frames"]

    def resolved(call, kind):
        return [frames[index] for index in stacks[call[f"{kind}_stack_ref"]]]

    lines = [program_line({"python_stack": resolved(call, "python")}) for call in launches]
    assert lines == [marked_line(tmp_path / "program.py", mark) for mark in ("FIRST", "SECOND")] * 2
    assert launches[0]["python_stack_ref"] == launches[2]["python_stack_ref"]
    assert "ffi" in resolved(launches[0], "native")[0]["module"]
