"""Mistakes that are silent without fences."""

import signal

import pytest
from gpu.checks import has_line

from support.guarded import needs_helper
from support.rules import assert_breaks, assert_keeps
from support.traces import succeeded, verdict_rows

both_modes = pytest.mark.parametrize("mode", ["block", "record"])

NEIGHBOURS = """
    small = alloc(1024)  # MADE
    neighbour = alloc(1024)
    store(neighbour, name="_innocent")
    store(small, 256, name="_guilty")  # GUILTY
    store(neighbour, name="_innocent")
    synchronize()
"""


def test_overrun_into_a_neighbour_is_silent_without_fences(fenced):
    succeeded(fenced(NEIGHBOURS + "    assert load(neighbour) == 1", fence=0)).assert_silent()


@both_modes
def test_overrun_faults(fenced, tmp_path, mode):
    run = fenced(NEIGHBOURS, mode=mode)

    assert run.trace["error"]["code"] == 700
    assert run.culprit["kernel"]["name"] == "fake_store_guilty"
    assert has_line(run.culprit, tmp_path / "program.py", "GUILTY")
    allocation = run.culprit["buffers"][0]["allocation"]
    assert (allocation["size"], allocation["fenced"]) == (1024, True)
    assert has_line(allocation, tmp_path / "program.py", "MADE")
    assert (
        "starts a fenced buffer of 1024 bytes, allocated at" in verdict_rows(run, "argument 0")[0]
    )


@pytest.mark.parametrize(
    "allocation",
    [
        "alloc_async(4096, 0)",
        "make(driver, 'cuMemAllocPitch_v2', byref(c_size_t()), 500, 8, 4)",
        "alloc(6 * MIB + 4096) + 6 * MIB",
    ],
)
def test_every_kind_of_device_memory_is_fenced(fenced, allocation):
    run = fenced(f"at = {allocation}\nassert store(at, 1023) == 0\nstore(at, 1024, name='_guilty')")
    assert run.culprit["kernel"]["name"] == "fake_store_guilty"


def test_fence_at_the_start_catches_an_underrun(fenced):
    source = "at = alloc(4000)\nassert store(at, 0) == 0\nprint(store(at, -1))"
    assert fenced(source).stdout == "0\n"
    assert fenced(source, fence_side="start").stdout == "700\n"


@pytest.mark.parametrize(("align", "remainder"), [("auto", 0), (256, 0), (16, 96), (4, 100)])
def test_alignment(fenced, align, remainder):
    run = fenced("print(alloc(3996) % 512)", fence_align=align)
    assert succeeded(run).stdout == f"{remainder}\n"


SLACK = """
    on = stream()
    data = alloc(4000)  # MADE
    delay(0.05, on=on)
    store(data, 999, name="_before", on=on)
    store(data, int(sys.argv[1]), name="_guilty", on=on)  # GUILTY
    store(data, 0, name="_after", on=on)
    print("launched", flush=True)
    assert synchronize() == 0
    print("done", flush=True)
"""


@both_modes
def test_one_element_into_the_slack(fenced, tmp_path, mode):
    run = succeeded(fenced(SLACK, 1000, mode=mode))

    finding = assert_breaks(run, "fence-overrun", "fake_store_guilty", "bytes 4000 to 4003")
    assert finding["count"] == 1
    assert_keeps(run, "fence-overrun-earlier", "canaries", also=["fence-overrun"])
    assert run.culprit["kernel"]["name"] == "fake_store_guilty"
    assert has_line(run.culprit, tmp_path / "program.py", "GUILTY")
    assert has_line(finding["allocation"], tmp_path / "program.py", "MADE")


@both_modes
def test_last_element_is_no_overrun(fenced, mode):
    run = fenced(SLACK, 999, mode=mode, trace_at_exit=1)
    assert_keeps(run, "fence-overrun", "canaries")


@pytest.mark.parametrize(("mode", "never"), [("block", "launched"), ("record", "done")])
def test_abort_comes_before_the_program_can_use_the_result(fenced, mode, never):
    run = fenced(SLACK, 1000, mode=mode, on_finding="abort")
    assert run.returncode == -signal.SIGABRT and never not in run.stdout


@pytest.mark.parametrize("then", ["store(data, name='_innocent')", "free(data)", "pass"])
def test_write_by_a_graph_blames_no_kernel(fenced, tmp_path, then):
    run = fenced(f"""
        on = stream()
        data = alloc(4000)  # MADE
        begin_capture(on)
        store(data, 1001, on=on)
        assert cu("cuGraphLaunch", instantiate(end_capture(on)), on) == 0
        synchronize()
        {then}
    """)

    finding = assert_breaks(succeeded(run), "fence-overrun-earlier", "bytes 4004 to 4007")
    assert has_line(finding["allocation"], tmp_path / "program.py", "MADE")
    needs_helper()
    assert run.trace["culprit"] == {"certainty": "unknown", "calls": []}


@both_modes
@pytest.mark.parametrize("release", ["free(data)", "free_async(data, on)"])
def test_use_after_free_faults_although_the_size_is_asked_for_again(
    fenced, tmp_path, mode, release
):
    run = fenced(
        f"""
        on = stream()
        data = alloc_async(1024, on)
        delay(0.05, on=on)
        store(data, name="_innocent", on=on)
        {release}  # FREED
        alloc_async(1024, on)
        store(data, name="_guilty", on=on)
        synchronize()
        """,
        mode=mode,
    )

    assert run.culprit["kernel"]["name"] == "fake_store_guilty"
    buffer = run.culprit["buffers"][0]
    assert buffer["memory"] == "freed"
    assert has_line(buffer["allocation"]["freed"], tmp_path / "program.py", "FREED")


def test_rules_know_freed_fenced_buffers(fenced):
    source = "data = alloc(64)\nfree(data)\n"
    assert_breaks(fenced(source + "assert cu('cuMemFree_v2', data) == 1"), "mem-double-free")
    assert_breaks(fenced(source + "cu('cuMemsetD8_v2', data, 0, 8)"), "mem-use-after-free")
