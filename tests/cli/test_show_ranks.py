"""Traces from the many processes of a job."""

import sys

import pytest

from support.guarded import ROOT, run
from support.programs import FAKES, torch_python
from support.show import as_rank, rows, sample, save, show, torchrun_command

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"


def report_on(folder, *traces):
    for number, trace in enumerate(traces):
        save(trace, folder, f"cudaguard-{number}.json")
    return show(folder).stdout


def headline(report):
    return report.split("\n")[0].removeprefix("cudaguard: ")


def test_first_failure_leads_and_the_rest_are_grouped(tmp_path):
    report = report_on(
        tmp_path,
        *(as_rank(sample(), rank, 9 + rank) for rank in (0, 1, 2, 4)),
        as_rank(sample(), 3, 5, kernel="gather", world_size=10),
        as_rank(sample(), 5, 4, kernel=ALL_REDUCE, running=3, host="node2"),
        as_rank(sample("hang"), 6, 60, kernel=ALL_REDUCE, running=59),
        as_rank(sample("exit"), 7, 1),
    )
    assert headline(report) == "rank 3 on node1 failed first (8 traces of job 7)"
    assert rows(report, "also failed")[0].startswith("ranks 0-2, 4, 4.000 s later")
    assert rows(report, "followed")[0].startswith("rank 5 on node2, 1.000 s earlier")
    assert rows(report, "hung")[0].startswith("rank 6 on node1, 55.000 s later: probably waiting")
    assert rows(report, "healthy") == ["rank 7 on node1"]
    assert rows(report, "no trace")[0].startswith("ranks 8-9")
    assert [row.split("<")[0] for row in rows(report, "caused by")] == [
        "kernel gather",
        "kernel fake_store",
    ]


@pytest.mark.parametrize(
    ("second", "doubt"),
    [
        ({"seconds": 0.01}, None),
        ({"seconds": 0.5, "host": "node2"}, "different hosts"),
        ({"seconds": 1.5, "host": "node2"}, None),
        ({"seconds": 1.5, "running": 2}, "overlapped"),
    ],
)
def test_admits_when_clocks_cannot_tell(tmp_path, second, doubt):
    report = report_on(tmp_path, as_rank(sample(), 0, **second), as_rank(sample(), 1, 0))
    if doubt:
        assert headline(report).startswith("ranks 0-1 failed, and the clocks cannot tell")
        assert doubt in rows(report, "order")[0]
    else:
        assert headline(report).startswith("rank 1 on node1 failed first")
    assert "on GPU 0, rank 1\n" in report


def test_trace_without_a_time_is_not_ordered(tmp_path):
    timeless = as_rank(sample(), 0, 50)
    del timeless["process"]["time"]
    assert "cannot tell" in headline(report_on(tmp_path, timeless, as_rank(sample(), 1, 0)))


def test_collective_that_failed_well_before_the_rest_leads(tmp_path):
    traces = as_rank(sample(), 0, 10), as_rank(sample(), 1, 0, kernel=ALL_REDUCE)
    assert headline(report_on(tmp_path, *traces)).startswith("rank 1 on node1 failed first")


def test_fault_outranks_an_earlier_finding(tmp_path):
    report = report_on(tmp_path, as_rank(sample("finding"), 0, 0), as_rank(sample(), 1, 10))
    assert headline(report).startswith("rank 1")
    assert "10.000 s earlier error [mem-overrun]" in rows(report, "also failed")[0]


def test_hang_points_at_the_rank_that_the_others_wait_for(tmp_path):
    waiting = [as_rank(sample("hang"), n, 0, kernel=ALL_REDUCE, world_size=3) for n in (0, 2)]
    report = report_on(tmp_path, *waiting)
    assert headline(report).startswith("ranks 0, 2 hung waiting in a collective")
    assert rows(report, "no trace")[0].startswith("rank 1: look there first")
    report = report_on(tmp_path, *waiting, as_rank(sample("hang"), 1, 1))
    assert headline(report).startswith("rank 1 on node1 hung")


def test_jobs_that_share_a_folder_are_kept_apart(tmp_path):
    old = as_rank(sample(), 0, 0, job="old", kernel="yesterday")
    report = report_on(tmp_path, old, as_rank(sample(), 0, 99), as_rank(sample(), 1, 90))
    assert headline(report) == "rank 1 on node1 failed first (2 traces of job 7)"
    assert report.index("Other failures\n") < report.index("yesterday")
    assert "yesterday" in rows(show("--job", "old", tmp_path).stdout, "caused by")[0]
    assert "no trace is of job 'new'" in show("--job", "new", tmp_path, status=2).stderr


def test_rank_seen_twice_is_pointed_out_but_not_a_file_named_twice(tmp_path):
    report = report_on(tmp_path, as_rank(sample(), 0, 0), as_rank(sample(), 0, 99))
    assert "several runs" in rows(report, "note")[0]
    assert show(tmp_path, tmp_path / "cudaguard-0.json").stdout == report


# Rank 1 faults. Then rank 0 faults inside a collective, and rank 2 hangs in one.
RANK = """
from modes.prelude import *

def wait_for(count):
    deadline = time.monotonic() + 30
    while sum(name.startswith("cudaguard-") for name in os.listdir()) < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)

rank = int(os.environ["RANK"])
wait_for([1, 0, 2][rank])
if rank == 2:
    flag = Flag()
    flag.wait("_nccl")
    wait_for(3)
    flag.words[0] = 1
else:
    bad("_nccl" if rank == 0 else "_gather")
    synchronize()
wait_for(3)
"""

PLAIN_LAUNCHER = """
import os, subprocess, sys
job = {"WORLD_SIZE": "3", "SLURM_JOB_ID": "trial"}
ranks = [subprocess.Popen([sys.executable, "-S", "rank.py"], env={**os.environ, **job, "RANK": n})
         for n in "012"]
sys.exit(max(rank.wait() for rank in ranks))
"""


def torchrun():
    return torchrun_command(torch_python(), 3, "rank.py")


@pytest.mark.parametrize("launcher", ["plain", "torchrun"])
def test_real_processes(tmp_path, launcher):
    (tmp_path / "rank.py").write_text(RANK)
    command = torchrun() if launcher == "torchrun" else [sys.executable, "-c", PLAIN_LAUNCHER]
    env = {"LD_LIBRARY_PATH": FAKES, "PYTHONPATH": ROOT / "tests"}
    job = run(command, tmp_path, env=env, mode="record", hang_seconds=0.5)
    assert job.returncode == 0 and len(job.traces) == 3, job.explain("the job went wrong")
    report = show(tmp_path).stdout
    assert headline(report).startswith("rank 1 on ")
    assert headline(report).endswith("failed first (3 traces of job trial)")
    assert rows(report, "followed")[0].startswith("rank 0 on ")
    assert rows(report, "hung")[0].startswith("rank 2 on ")
    assert "fake_fault_gather" in rows(report, "caused by")[0]
