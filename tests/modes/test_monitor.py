"""Faults that no call notices, and hangs."""

import signal

import pytest
from modes.blame import MODES, assert_exact, assert_healthy, blamed

THREADS = "len(os.listdir('/proc/self/task'))"


@pytest.mark.parametrize("mode", MODES)
def test_trace_exists_without_a_further_call(program, mode):
    run = program(
        "bad(after=100_000); wait_for_trace(); os.kill(os.getpid(), 9)",
        mode=mode,
        wait_seconds=0.01,
    )
    assert run.returncode == -signal.SIGKILL
    assert_exact(run, "fake_fault")
    assert "noticed_by" not in run.trace["error"]


def test_first_call_to_return_the_error_is_added(program):
    run = program("bad(after=10_000); wait_for_trace(); synchronize()", mode="record")
    assert run.trace["error"]["noticed_by"]["api"] == "cuCtxSynchronize"


def test_program_that_exits_without_waiting_is_still_reported(program):
    run = program("bad(after=30_000)", mode="record")
    assert run.returncode == 0
    assert_exact(run, "fake_fault")


def test_reset_does_not_erase_a_fault_that_nobody_noticed(program):
    run = program("bad(after=30_000); print(cu('cuDevicePrimaryCtxReset_v2', 0))", mode="record")
    assert run.stdout == "0\n"
    assert_exact(run, "fake_fault")


def test_monitor_ends_when_idle_and_comes_back(program):
    run = program(
        f"""
        before = {THREADS}
        nop(), synchronize()
        assert {THREADS} == before + 1
        deadline = time.monotonic() + 10
        while {THREADS} > before:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert driver.fake_call_count(b"cuStreamQuery") == 0
        bad(after=10_000)
        wait_for_trace()
        """,
        mode="record",
    )
    assert run.returncode == 0, run.explain("the program failed")
    assert_exact(run, "fake_fault")


def test_monitor_blocks_every_signal(program):
    run = program(
        """
        hold(), nop()
        time.sleep(0.2)
        for task in os.listdir("/proc/self/task"):
            status = dict(line.split(":", 1) for line in open(f"/proc/self/task/{task}/status"))
            if status["Name"].strip() == "cudaguard":
                print(status["SigBlk"].strip())
        release()
        """,
        mode="record",
    )
    blocked = int(run.stdout, 16)
    assert all(
        blocked >> (number - 1) & 1 for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)
    )


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "env", [{}, {"CUDA_DEVICE_MAX_CONNECTIONS": 1}], ids=["plain", "one queue"]
)
def test_hang_blames_the_oldest_launch_of_each_stuck_stream(program, mode, env):
    run = program(
        """
        flag, a, b, healthy = Flag(), stream(), stream(), stream()
        nop(on=a), nop(on=healthy)
        flag.wait("_a", on=a), flag.wait("_b", on=b), nop(on=a)
        wait_for_trace()
        flag.words[0] = 1
        print(synchronize(), flag.timed_out)
        """,
        mode=mode,
        hang_seconds=0.6,
        wait_seconds=0.01,
        env=env,
    )
    assert run.stdout == "0 False\n"
    assert (run.trace["reason"], run.trace["error"]) == ("hang", None)
    assert blamed(run) == ("candidates", ["fake_wait_flag_a", "fake_wait_flag_b"])
    assert len(run.messages) == 1 and "hang" in run.verdict


def test_stream_that_only_waits_for_the_stuck_one_comes_second(program):
    run = program(
        """
        flag, a, b = Flag(), stream(), stream()
        flag.wait(on=a), join(b, a), nop(on=b)
        wait_for_trace()
        flag.words[0] = 1
        """,
        mode="record",
        hang_seconds=0.3,
    )
    assert blamed(run)[1] == ["fake_wait_flag", "fake_nop"]
    assert [call.get("waiting") for call in run.trace["culprit"]["calls"]] == [None, True]


def test_steady_progress_is_no_hang(program):
    source = "[delay(0.05) for _ in range(30)]; synchronize(); time.sleep(0.8)"
    assert_healthy(program(source, mode="record", hang_seconds=0.7))


def test_fault_replaces_the_hang(program):
    run = program("bad(after=900_000); synchronize()", mode="record", hang_seconds=0.2)
    assert run.trace["reason"] == "sticky-error"
    assert ["hang" in message.split("\n")[0] for message in run.messages] == [True, False]


def test_monitor_that_cannot_start_is_mentioned_and_the_exit_is_still_checked(program):
    source = """
        libc, attributes = CDLL(None), create_string_buffer(128)
        # No thread can have a stack of this size.
        libc.pthread_attr_init(attributes)
        call(libc, "pthread_attr_setstacksize", attributes, 1 << 60)
        libc.pthread_setattr_default_np(attributes)
        nop(), nop()
        call(libc, "pthread_attr_setstacksize", attributes, 1 << 20)
        libc.pthread_setattr_default_np(attributes)
        bad(after=30_000)
    """
    run = program(source, mode="record")
    assert run.stderr.count("thread could not be started") == 1
    assert any("monitor" in limit for limit in run.trace["cudaguard"]["limits"])
    assert_exact(run, "fake_fault")
