"""The sanitized builds catch a broken lock order, and a race on a recycled block."""

import signal
import subprocess

import pytest

from support.guarded import BUILD, LIBRARY

PROGRAM = BUILD / "tsan/mistakes"

pytestmark = pytest.mark.skipif(
    not PROGRAM.exists(), reason="needs clang with its sanitizers, and `make stress-programs`"
)


def make(*words):
    environment = {"TSAN_OPTIONS": "atexit_sleep_ms=0"}
    return subprocess.run(
        [PROGRAM, *words], capture_output=True, text=True, timeout=60, env=environment, check=False
    )


@pytest.mark.parametrize("locks", ["r0fp", "u0f", "pr", "0t"])
def test_locks_in_order_pass(locks):
    run = make("lock", locks)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")


@pytest.mark.parametrize(
    ("locks", "taken", "held"),
    [
        ("fr", "REPORT", "FINDINGS"),
        ("f0", "LANE", "FINDINGS"),
        ("0r", "REPORT", "LANE"),
        ("01", "LANE", "LANE"),
        ("t0", "LANE", "FINDINGS"),
        ("0u", "REPORT", "LANE"),
    ],
)
def test_lock_out_of_order_aborts(locks, taken, held):
    run = make("lock", locks)
    assert run.returncode == -signal.SIGABRT
    assert f"{taken} is taken while {held} is held" in run.stderr


@pytest.mark.parametrize(("folder", "checks"), [("asan", True), ("tsan", True), (".", False)])
def test_only_sanitized_libraries_check_the_order(folder, checks):
    assert (b"lock order broken" in (BUILD / folder / LIBRARY.name).read_bytes()) == checks


def test_race_on_a_recycled_block_is_reported():
    run = make("recycle", "racing")
    assert run.stdout == "recycled\n"
    assert "data race" in run.stderr and "cg_pool_give" in run.stderr, run.stderr


def test_ordered_use_of_a_recycled_block_is_not():
    run = make("recycle", "ordered")
    assert (run.returncode, run.stdout, run.stderr) == (0, "recycled\n", "")
