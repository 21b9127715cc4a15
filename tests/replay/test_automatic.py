"""When a fault is replayed of its own accord, and what that may not cost."""

import json
import os
import shutil
import signal
import subprocess
import textwrap
import time

import pytest

from support.command import FAKE_ENVIRONMENT, Command, clean_environment, python
from support.guarded import BUILD, LIBRARY, load_trace, needs_helper
from support.programs import run_python

PROGRAM = "cudaguard-libs/cudaguard-replay"
STRAY_STORE = """
start()
launch(kernel("fake_store"), "Qif", alloc(64), 1 << 30, 1.0)
cu("cuCtxSynchronize")
"""


@pytest.fixture(autouse=True)
def helper():
    needs_helper()


def replay_of(trace):
    return trace["culprit"].get("replay", {})


def crash(folder, source=STRAY_STORE, replay="auto", **options):
    return run_python(folder, source, replay=replay, **options)


def with_program(folder, script):
    """The environment for a copy of the library whose replay program is this script, or missing."""
    home = folder / "home"
    shutil.copytree(BUILD / "cudaguard-libs", home / "cudaguard-libs")
    (home / PROGRAM).unlink()
    if script:
        (home / PROGRAM).write_text(f"#!/bin/sh\n{textwrap.dedent(script)}\n")
        (home / PROGRAM).chmod(0o755)
    return {"LD_PRELOAD": shutil.copy(LIBRARY, home), "CUDAGUARD_REPLAY": "auto"}


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_the_fault_comes_back_and_nothing_is_left(tmp_path):
    (tmp_path / "tmp").mkdir()

    result = crash(tmp_path, env={"TMPDIR": tmp_path / "tmp"})

    assert replay_of(result.trace)["outcome"] == "faulted"
    assert replay_of(result.trace)["match"] == "same-address"
    assert result.stderr == result.verdict + "\n"
    assert {path.suffix for path in tmp_path.rglob("*") if path.is_file()} == {".py", ".json"}


def test_the_assertions_of_a_replay_stay_off_stderr(tmp_path):
    source = """
        start()
        index = alloc(8)
        cu("cuMemsetD8_v2", index, 1, 8)
        launch(kernel("fake_gather"), "QQQqq", alloc(64), alloc(64), index, 1, 16)
    """

    result = crash(tmp_path, source)

    assert replay_of(result.trace)["code"] == 710
    assert result.stderr.count("thread: [0,0,0] Assertion") == 1


@pytest.mark.parametrize(
    ("replay", "mode", "is_shared", "outcome"),
    [
        ("off", "block", 0, None),
        ("auto", "record", 0, None),
        ("on", "record", 0, "faulted"),
        ("auto", "block", 1, "skipped"),
        ("on", "block", 1, "faulted"),
    ],
)
def test_the_setting(tmp_path, replay, mode, is_shared, outcome):
    result = crash(tmp_path, replay=replay, mode=mode, env={"FAKE_CUDA_MPS": is_shared})

    assert replay_of(result.trace).get("outcome") == outcome


@pytest.mark.parametrize("code", [214, 702])
def test_an_error_that_no_kernel_made_is_not_replayed(tmp_path, code):
    assert not replay_of(crash(tmp_path, f"start(); fault({code})", replay="on").trace)


def test_a_collective_is_not_replayed(tmp_path):
    source = 'start(); launch(kernel("nccl_fake_fault"), "iI", 700, 0); cu("cuCtxSynchronize")'

    replay = replay_of(crash(tmp_path, source, replay="on").trace)

    assert replay["outcome"] == "skipped" and replay["faults"] == 0


def test_the_replay_is_on_the_gpu_that_faulted_and_inherits_no_guard(tmp_path):
    environment = with_program(
        tmp_path, f"env >{tmp_path}/seen; cat /proc/self/fd/3 >>{tmp_path}/seen"
    )
    environment |= {"FAKE_CUDA_DEVICES": 2, "CUDA_COREDUMP_PIPE": "own"}

    result = crash(tmp_path, "start(1); fault()", env=environment)

    seen = (tmp_path / "seen").read_bytes()
    assert b"FAKE_CUDA_DEVICES=2" in seen
    assert result.trace["devices"][1]["pci_bus_id"].encode() in seen
    assert b"LD_PRELOAD" not in seen and b"COREDUMP_PIPE" not in seen


def test_a_process_that_faults_again_and_again_has_one_cap(tmp_path):
    source = f"""
        for _ in range(5):
            exec({STRAY_STORE!r})
            cu("cuDevicePrimaryCtxReset_v2", 0)
    """

    trace = crash(tmp_path, source).trace

    faults = [replay_of(event)["faults"] for event in [trace, *trace["later_faults"]]]
    assert len(faults) == 5 and faults[0] and sum(faults) <= 6


@pytest.mark.parametrize(
    ("script", "problem"),
    [(None, "could not be started"), ("kill -SEGV $$", "killed by signal 11")],
)
def test_a_broken_replay_costs_only_its_own_rows(tmp_path, script, problem):
    result = crash(tmp_path, env=with_program(tmp_path, script))

    assert problem in replay_of(result.trace)["problem"]
    assert "fake_store" in result.verdict and "launched at" in result.verdict


def test_the_verdict_outlives_a_helper_that_is_killed_during_the_replay(tmp_path):
    result = crash(tmp_path, env=with_program(tmp_path, "kill -KILL $PPID"))

    assert len(result.messages) == 1
    assert "illegal" in result.verdict and "launched at" in result.verdict
    assert "unexplained" not in result.trace["culprit"]


def test_a_process_that_is_killed_meanwhile_gets_its_verdict_and_leaves_no_child(tmp_path):
    mark = tmp_path / "child"
    environment = with_program(
        tmp_path, f"sleep 60 & echo $! >{mark}.new; mv {mark}.new {mark}; wait"
    )
    process = subprocess.Popen(
        python(STRAY_STORE),
        cwd=tmp_path,
        env=clean_environment() | FAKE_ENVIRONMENT | environment,
        stderr=subprocess.PIPE,
        text=True,
    )
    wait_until(mark.exists)
    (path,) = tmp_path.glob("cudaguard-*.json")
    assert "unexplained" not in load_trace(path)["culprit"]

    process.send_signal(signal.SIGKILL)

    assert "launched at" in process.communicate()[1]
    assert replay_of(load_trace(path))["milliseconds"] < 8000
    wait_until(lambda: not is_running(int(mark.read_text())))


def rank(number, job="job"):
    return {"RANK": number, "WORLD_SIZE": 4, "TORCHELASTIC_RUN_ID": f"{job}{os.getpid()}"}


def test_only_the_first_rank_of_a_job_replays(tmp_path):
    ranks = [rank(2), rank(0), rank(1, job="other")]

    outcomes = [replay_of(crash(tmp_path, env=each).trace)["outcome"] for each in ranks]

    assert outcomes == ["faulted", "skipped", "faulted"]


def test_a_rank_does_not_replay_while_another_does(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir(), second.mkdir()
    environment = with_program(first, "touch started; sleep 60") | rank(0)
    process = subprocess.Popen(
        python(STRAY_STORE),
        cwd=first,
        env=clean_environment() | FAKE_ENVIRONMENT | {k: str(v) for k, v in environment.items()},
    )
    try:
        wait_until((first / "started").exists)
        assert "earlier rank" in replay_of(crash(second, env=rank(1)).trace)["problem"]
    finally:
        process.kill()
        process.wait()


def test_run_replays_once_the_process_has_let_go_of_the_gpu(tmp_path):
    (tmp_path / "gpu").touch()
    exclusive = {"FAKE_CUDA_EXCLUSIVE": tmp_path / "gpu"}
    source = STRAY_STORE + "import glob; print(open(*glob.glob(f'*-{os.getpid()}.json')).read())"
    alone = replay_of(crash(tmp_path, env=exclusive).trace)
    assert alone["outcome"] == "gpu-taken" and "cudaguard run" in alone["problem"]

    result = Command(BUILD / "cudaguard", tmp_path).run(source, "--replay", "auto", **exclusive)

    assert replay_of(json.loads(result.stdout))["outcome"] == "deferred"
    assert replay_of(result.trace)["outcome"] == "faulted"
    first, last = (each for each in result.messages if "launched at" in each)
    assert first != last
    assert result.returncode == 86
