"""Mistakes that are silent without the shim are blamed on their kernel and line with fences."""

import re

import pytest

from gpu import checks
from gpu.programs import FAULTS

TRITON = FAULTS / "triton_overrun.py"
CUPY = FAULTS / "cupy_overrun.py"
NATIVE = FAULTS / "silent_mistakes.cu"
KERNELS = {TRITON: "copy_tile", CUPY: "raw_store", NATIVE: "touch_element"}

# The program, its argument, and the comment on the line that made or freed the guilty buffer.
REPEATED = [
    (TRITON, "write", "TARGET"),
    (TRITON, "read", "SOURCE"),
    (TRITON, "element", "TARGET"),
    (NATIVE, "freed", "FREED"),
]
OTHERS = [
    (CUPY, "write", "MADE"),
    (CUPY, "element", "FIRST"),
    (CUPY, "freed", "MADE"),
    (NATIVE, "freed_async", "FREED-ASYNC"),
    (NATIVE, "read", None),
    (NATIVE, "element", None),
    (NATIVE, "underrun", None),
]
# Without a wait the answer could depend on timing, so once is not enough.
RUNS = [
    *((*case, "record", number) for case in REPEATED for number in range(10)),
    *((*case, "record", 0) for case in OTHERS),
    *((*case, "block", 0) for case in REPEATED + OTHERS),
]


def name_of(value):
    return getattr(value, "stem", None)


def command_for(programs, source, *arguments):
    if source == NATIVE:
        return [*programs.native(source), *arguments]
    packages = ["cupy"] if source == CUPY else ["torch", "triton"]
    return [*programs.python(source, *packages), *arguments]


@pytest.mark.parametrize(("source", "mistake", "marker", "mode", "number"), RUNS, ids=name_of)
def test_blamed(programs, source, mistake, marker, mode, number):
    side = "start" if mistake == "underrun" else "end"
    run = programs.run(command_for(programs, source, mistake), mode=mode, fence=1, fence_side=side)

    if mistake == "element":
        (finding,) = run.trace["findings"]
        assert finding["rule"] == "fence-overrun" and "bytes 4000 to 4003" in finding["message"]
        assert re.search(KERNELS[source], checks.kernel_name(run.culprit))
        checks.assert_line(run, run.culprit, source, "GUILTY")
        buffers = [finding["allocation"]]
    else:
        checks.assert_fault(run, checks.ILLEGAL_ADDRESS)
        checks.assert_exact(run, KERNELS[source], source)
        is_alive = source != NATIVE and mistake != "freed"
        checks.assert_says(run, "float32[1000]" if is_alive else "fenced buffer of 4000 bytes")
        buffers = [item["allocation"] for item in run.culprit["buffers"] if "allocation" in item]
    places = buffers + [buffer["freed"] for buffer in buffers if "freed" in buffer]
    assert not marker or any(checks.has_line(place, source, marker) for place in places)


@pytest.mark.parametrize(("source", "mistake", "marker"), REPEATED + OTHERS, ids=name_of)
def test_silent_without_the_shim(programs, source, mistake, marker):
    run = programs.run(command_for(programs, source, mistake), guarded=False)

    checks.assert_healthy(run)
    assert ("neighbour changed" in run.stdout) == (source == TRITON and mistake == "write")


@pytest.mark.parametrize("source", KERNELS, ids=name_of)
def test_repaired_twin(programs, source):
    command = command_for(programs, source, "element", "--repaired")
    checks.assert_healthy(programs.run(command, mode="record", fence=1))
