"""Assertions on a run's trace and verdict. `kernel` is always a regular expression."""

import re
from pathlib import Path

from support.guarded import marked_line

ILLEGAL_ADDRESS = 700
DEVICE_ASSERT = 710
ILLEGAL_INSTRUCTION = 715
MISALIGNED_ADDRESS = 716
INVALID_ADDRESS_SPACE = 717
LAUNCH_FAILED = 719

MAX_VERDICT_LINES = 14


def expect(run, condition, problem):
    assert condition, run.explain(problem)


def kernel_name(call):
    return call.get("kernel", {}).get("name", "")


def listed_calls(run, kernel):
    return [call for call in run.trace["culprit"]["calls"] if re.search(kernel, kernel_name(call))]


def has_line(stacks, source, marker):
    """Whether the marked line is in the stacks of a call, an origin or an allocation."""
    frames = stacks.get("python_stack" if source.suffix == ".py" else "native_stack", [])
    places = {(Path(frame.get("file", "")).name, frame.get("line")) for frame in frames}
    return (source.name, marked_line(source, marker)) in places


def fault_verdict(run):
    """The message about the fault. Findings made before the fault come earlier."""
    code = run.trace["error"]["code"]
    verdicts = [message for message in run.messages if f"CUDA error {code}" in message]
    expect(run, len(verdicts) == 1, f"expected one verdict on error {code}, got {len(verdicts)}")
    return verdicts[0]


def assert_line(run, stacks, source, marker):
    expect(run, has_line(stacks, source, marker), f"no {marker} line in {str(stacks)[:3000]}")


def assert_fault(run, *codes):
    expect(run, run.returncode != 0, "the program should have failed")
    expect(run, run.trace["reason"] == "sticky-error", f"the reason is {run.trace['reason']}")
    code = run.trace["error"]["code"]
    # On a busy GPU, the driver at times gives a failed assertion the code of a bare trap.
    if code in (ILLEGAL_INSTRUCTION, LAUNCH_FAILED) and "assertion" in run.trace["error"]:
        code = DEVICE_ASSERT
    expect(run, code in codes, f"expected an error among {codes}, got {code}")
    lines = len(fault_verdict(run).splitlines())
    expect(run, lines <= MAX_VERDICT_LINES, f"the verdict has {lines} lines")


def assert_verdict_line(run, source, marker):
    place = f"{source.name}:{marked_line(source, marker)}"
    expect(run, re.search(rf"{re.escape(place)}\b", fault_verdict(run)), f"verdict lacks {place}")


def assert_traceback_line(run, source, marker):
    frame = f'{source.name}", line {marked_line(source, marker)},'
    expect(run, frame in run.stderr, f"the program's traceback lacks the {marker} line")


def assert_exact(run, kernel, source, marker="GUILTY"):
    """The kernel alone is blamed, at its line, in both the trace and the verdict."""
    name = kernel_name(run.culprit)
    expect(run, re.search(kernel, name), f"expected {kernel}, but {name!r} was blamed")
    expect(run, "exact" in fault_verdict(run), "the verdict does not say exact")
    assert_line(run, run.culprit, source, marker)
    assert_verdict_line(run, source, marker)


def assert_listed(run, kernel):
    """The kernel is among the suspects, and the only one if they are exact. Returns its calls."""
    culprit = run.trace["culprit"]
    calls = listed_calls(run, kernel)
    names = [kernel_name(call)[:80] for call in culprit["calls"]]
    expect(run, calls, f"{kernel} is not among the {culprit['certainty']} calls {names}")
    expect(run, culprit["certainty"] != "exact" or len(names) == 1, f"all called exact: {names}")
    return calls


def assert_hint(run, kind, words):
    hints = run.trace["culprit"].get("hints", [])
    has_it = any(hint["kind"] == kind and words in hint["message"] for hint in hints)
    expect(run, has_it, f"no {kind} hint with {words!r} among {hints}")
    # A hint gives way to what is known.
    if "cause" not in run.trace["culprit"]:
        assert_says(run, words)


def assert_says(run, *parts):
    for words in parts:
        expect(run, words in " ".join(fault_verdict(run).split()), f"the verdict lacks {words!r}")


def assert_healthy(run):
    expect(run, run.returncode == 0, "the program should have succeeded")
    run.assert_silent()


def assert_unchanged(run, unguarded):
    expect(unguarded, unguarded.returncode == 0, "the program fails without the shim")
    expect(unguarded, unguarded.stdout, "the program prints nothing to compare")
    assert_healthy(run)
    expect(run, run.stdout == unguarded.stdout, f"{run.stdout}\ndiffers from\n{unguarded.stdout}")
