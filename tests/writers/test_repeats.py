"""How often the guilty line had launched its kernel, and what differed this time."""

import textwrap

import pytest

from support.native import compile_c, run_native
from support.programs import FAKES, run_python
from support.show import rows
from support.traces import verdict_rows

# fake_store(float *to, int index, float value) faults if the index leads out of the buffer.
PRELUDE = """
start()
store, buffer, FAR = kernel("fake_store"), alloc(4096), 1 << 28
def step(index=0, to=buffer, grid=(1, 1, 1)):
    values = params("Pif", to, index, 1)
    driver.cuLaunchKernel(c_void_p(store), *grid, 1, 1, 1, 0, None, values, None)
"""
LINE = "time that this line launched this kernel"


def when(folder, source, **options):
    source = PRELUDE + textwrap.dedent(source) + '\ncu("cuCtxSynchronize")'
    run = run_python(folder, source, **options)
    (row,) = rows(run.stderr, "when")
    return row


@pytest.mark.parametrize("mode", ["block", "record"])
def test_a_line_is_counted_by_whichever_way_it_is_reached(tmp_path, mode):
    source = """
        for _ in range(3):
            step()
            launch(store, "Pif", buffer, 0, 1)
        for i in range(34):
            step(FAR if i == 33 else i)
    """
    assert when(tmp_path, source, mode=mode) == (
        f"the 37th {LINE}; the 36 before passed. This time argument 1 is 268435456 (was 32)"
    )


def test_the_first_time_is_said(tmp_path):
    assert when(tmp_path, 'launch(store, "Pif", buffer, 0, 1); step(FAR)') == f"the first {LINE}"


@pytest.mark.parametrize(
    ("last", "change"),
    [
        ("step(1000, alloc(64))", "argument 0 has a block of 64 bytes (was 4096)"),
        ("cu('cuMemFree_v2', buffer); step(1000)", "argument 0 has been freed"),
        ("step(1000, buffer + (1 << 30))", "argument 0 points into no buffer"),
        ("step(FAR, grid=(2, 3, 1))", "argument 1 is 268435456 (was 1000), the grid is (2,3,1)"),
        ("step(1000, buffer + 4000)", "argument 0 starts at byte 4000 of its buffer (was 0)"),
    ],
)
def test_a_changed_buffer_or_grid_is_named(tmp_path, last, change):
    row = when(tmp_path, f"step(1000)\n{last}", fence=1)
    assert f"the 2nd {LINE}" in row and f". This time {change}" in row


def test_the_count_outlasts_the_record_of_work(tmp_path):
    source = """
        other = kernel("other_fake_shaped_0" + "_8" * 60)
        for round in range(11):
            scratch = alloc(64)
            step(0, scratch)
            cu("cuMemFree_v2", scratch)
            for i in range(500):
                launch(other, "P" * 60, *[buffer + round * 300 + i] * 60)
        step(FAR)
    """
    assert when(tmp_path, source, mode="record").startswith(
        f"the 12th {LINE}; the 11 before passed"
    )


@pytest.mark.parametrize(
    ("trial", "real", "said"),
    [(0, 1 << 28, "the 2nd"), (1 << 28, 0, "in a trial run of the autotuner, the first")],
)
def test_an_autotuners_trials_do_not_count(tmp_path, trial, real, said):
    source = f"""
        tuner = "def _bench(run): [run() for _ in range(9)]"
        exec(compile(tuner, "/x/triton/runtime/autotuner.py", "exec"))
        _bench(lambda: step({trial}))
        step()
        step({real})
    """
    assert when(tmp_path, source).startswith(f"{said} {LINE}")


def test_replays_of_a_graph_are_counted(tmp_path):
    source = """
        queue = stream()
        cu("cuStreamBeginCapture_v2", queue, 0)
        launch(store, "Pif", buffer, 0, 1, on=queue)
        graph = c_void_p()
        cu("cuStreamEndCapture", queue, byref(graph))
        ready = make(driver, "cuGraphInstantiateWithFlags", graph, 0)
        for i in range(22):
            if i == 21:
                cu("cuMemFree_v2", buffer)
            cu("cuGraphLaunch", ready, queue)
    """
    assert when(tmp_path, source) == (
        "the 22nd time that this graph was replayed; the 21 before passed. "
        "This time argument 0 has been freed"
    )


def test_a_native_line_is_counted_although_it_was_unrolled(tmp_path):
    (tmp_path / "loop.c").write_text(r"""
        #include "api/generated/driver.h"
        #define TWICE(call) call; index <<= 28; call
        int main(void) {
            CUcontext context; CUmodule module; CUfunction store; CUdeviceptr to;
            int index = 1; float value = 1; void *params[] = {&to, &index, &value};
            cuInit(0); cuDevicePrimaryCtxRetain(&context, 0); cuCtxSetCurrent(context);
            cuModuleLoadData(&module, ""); cuModuleGetFunction(&store, module, "fake_store");
            cuMemAlloc_v2(&to, 4096);
            cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, 0, params, 0);
            TWICE(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, 0, params, 0));
            return cuCtxSynchronize();
        }
    """)
    program = compile_c(tmp_path / "loop", tmp_path / "loop.c", FAKES / "libcuda.so.1", "-g")
    assert verdict_rows(run_native(tmp_path, program), "when")[0].startswith(f"the 2nd {LINE}")


UNRECORDED = {
    "given no address": """
        shaped = kernel("fake_gather")
        def gather(to, count):
            launch(shaped, "PPPqq", to, to, to, count, 0)
        gather(0, 0)
        gather(buffer + 4088, 1 << 28)
    """,
    "dropped from a long queue": """
        driver.fake_hold_gpu()
        for _ in range(16384 + 10):
            step()
        driver.fake_release_gpu()
        cu("cuCtxSynchronize")
        step(FAR)
    """,
    "lost with its context": """
        step(FAR)
        cu("cuCtxSynchronize")
        cu("cuDevicePrimaryCtxReset_v2", 0)
        start()
        store = kernel("fake_store")
        step(FAR, alloc(4096))
    """,
}


@pytest.mark.parametrize("case", UNRECORDED)
def test_nothing_is_claimed_of_a_launch_that_left_no_record(tmp_path, case):
    source = PRELUDE + textwrap.dedent(UNRECORDED[case]) + 'cu("cuCtxSynchronize")'
    run = run_python(tmp_path, source, mode="record")
    last = [run.trace, *run.trace.get("later_faults", [])][-1]
    assert last["culprit"]["repeats"].get("at_least"), run.messages[-1]
    assert "passed" not in run.messages[-1] and "the first time" not in run.messages[-1]
