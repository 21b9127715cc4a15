"""Reading a trace's culprit by kernel name."""

from support import traces
from support.guarded import needs_helper

MODES = ["block", "record"]


def name_of(call):
    return call.get("kernel", {}).get("name", call["api"])


def blamed(run):
    """The certainty, and the names in their order."""
    culprit = run.trace["culprit"]
    if len(culprit["calls"]) > 1:
        needs_helper()
    return culprit["certainty"], [name_of(call) for call in culprit["calls"]]


def assert_exact(run, name):
    assert blamed(run) == ("exact", [name]), run.explain(blamed(run))


def assert_healthy(run):
    assert run.returncode == 0, run.explain("the program failed")
    run.assert_silent()


def program_line(run_folder, stacks):
    """The text of the innermost line of the test's own program in these stacks."""
    lines = (run_folder / "program.py").read_text().split("\n")
    return lines[traces.program_line(stacks) - 1].strip()
