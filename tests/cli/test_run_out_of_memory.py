"""What `cudaguard run` says of a command that runs out of GPU memory."""

import sys

import pytest

from support.command import assert_exits, closing_line, junit_failures
from support.show import rows

PROGRAM = """\
import os, sys
from support.cuda import *
def get(size, api="cuMemAlloc_v2"):
    return getattr(driver, api)(byref(c_void_p()), c_size_t(size), 0)
def grow():
    return driver.cuMemAlloc_v2(byref(c_void_p()), c_size_t(3 << 20))  # many
start()
cu("cuMemFree_v2", alloc(64 << 20))
get(8 << 20)
grow(), grow()
grow()
"""


def run(cudaguard, ending, *options):
    (cudaguard.folder / "train.py").write_text(PROGRAM + ending)
    return cudaguard("run", *options, "--", sys.executable, "-S", "train.py")


@pytest.mark.parametrize("fence", ["--fence=0", "--fence=1"])
@pytest.mark.parametrize(("death", "status"), [("sys.exit(3)", 3), ("os.abort()", -6)])
def test_the_size_and_the_holders_are_named(cudaguard, tmp_path, death, status, fence):
    result = run(cudaguard, f"get(20 << 30); {death}", "--junit=a.xml", fence)
    assert_exits(result, status, "cudaguard: out of memory (CUDA error 2) on GPU 0\n")
    assert rows(result.stderr, "asked for") == ["20.0 GiB by cuMemAlloc_v2"]
    assert rows(result.stderr, "called at")[0].startswith("train.py:4 in get:  return getattr")
    assert rows(result.stderr, "allocated")[0].startswith("17.0 MiB")
    [held] = rows(result.stderr, "held by")
    assert held.startswith("9.0 MiB from train.py:6 in grow:") and "# many 8.0 MiB from" in held
    assert "; out of memory in 1 process; the command " in closing_line(result)
    assert junit_failures(tmp_path / "a.xml")[0].text.strip() == result.verdict
    assert not result.traces


def test_pinned_memory_is_told_from_the_gpus(cudaguard):
    result = run(cudaguard, "pinned(1 << 20); sys.exit(get(1 << 50, 'cuMemHostAlloc'))")
    assert_exits(result, 2, "out of pinned host memory (CUDA error 2)\n", "1.0 PiB by")
    assert rows(result.stderr, "allocated")[0].startswith("1.0 MiB")


@pytest.mark.parametrize(
    ("then", "status"),
    [("pass", 0), ("get(64); sys.exit(1)", 1), ("launch(kernel('fake_nop')); sys.exit(1)", 1)],
)
def test_a_program_that_gets_over_it_hears_nothing(cudaguard, then, status):
    result = run(cudaguard, f"assert get(20 << 30) == 2; {then}")
    assert_exits(result, status)
    assert len(result.messages) == 1 and "memory" not in result.stderr
