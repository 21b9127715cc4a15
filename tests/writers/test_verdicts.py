"""Who wrote the bad value, from the program to the verdict, over the fake driver."""

import pytest
from modes.blame import MODES

from support.guarded import marked_line
from support.programs import run_python

PRELUDE = """
from modes.prelude import *
FAR = 123_456_789
table, ids, spare, s = alloc(4096), alloc(64), alloc(64), stream(blocking=True)
def upload(to, *values):
    staging = pinned(64)
    (c_long * len(values)).from_address(staging)[:] = values
    assert cu("cuMemcpyHtoDAsync_v2", to, staging, 8 * len(values), s) == 0
def gather():
    function = kernel("_Z11fake_gatherPfPKfPKlll")
    launch(function, "PPPqq", table, table, ids, 8, 0, on=s)
"""


@pytest.fixture
def writer(tmp_path):
    """Gives the run and the writer, whose steps must come from the marked lines."""

    def run(source, *marks, **options):
        lines = "\n".join(line.removeprefix(" " * 8) for line in source.split("\n"))
        ran = run_python(tmp_path, PRELUDE + lines + "\nsynchronize()", **options)
        found = ran.trace["culprit"]["cause"]["writer"]
        steps = [found, *found.get("trail", [])]
        calls = [step["call"].get("origin", step["call"]) for step in steps]
        wanted = [marked_line(tmp_path / "program.py", mark) for mark in marks]
        assert [call["python_stack"][-1]["line"] for call in calls] == wanted, ran.explain(
            "wrong writers"
        )
        return ran, found

    return run


@pytest.mark.parametrize("mode", MODES)
def test_value_is_followed_through_a_copy_to_the_host(writer, mode):
    run, found = writer(
        """
        upload(spare, 0, 1, 2, FAR, 4, 5, 6, 7)  # UPLOADED
        cu("cuMemcpyDtoDAsync_v2", ids, spare, 64, s)  # COPIED
        upload(ids, 1, 1)
        gather()
        """,
        "COPIED",
        "UPLOADED",
        mode=mode,
    )
    assert (found["end"], found["inferred"]) == ("host", False)
    assert "\n  written by  a copy at " in run.verdict
    assert "\n  came from   a copy from the host at " in run.verdict


def test_writes_queued_behind_the_fault_are_not_named(writer):
    writer(
        """
        hold()
        upload(ids, FAR, *range(7))  # BAD
        for _ in range(50):
            gather()
            upload(ids, *range(8))
        release()
        """,
        "BAD",
        mode="record",
    )


@pytest.mark.parametrize("mode", MODES)
def test_node_of_an_earlier_graph_is_named(writer, mode):
    run, _ = writer(
        """
        upload(spare, FAR, *range(7))  # UPLOADED
        begin_capture(s)
        cu("cuMemcpyDtoDAsync_v2", ids, spare, 64, s)  # COPIED
        cu("cuGraphLaunch", instantiate(end_capture(s)), s)
        gather()
        """,
        "COPIED",
        "UPLOADED",
        mode=mode,
    )
    assert "a copy captured at " in run.verdict


def test_set_is_blamed_for_its_own_value(writer):
    run, _ = writer(
        """
        upload(ids, *range(8))
        cu("cuMemsetD32Async", ids + 16, FAR, 1, s)  # SET
        gather()
        """,
        "SET",
    )
    assert "\n  written by  a memset at " in run.verdict
