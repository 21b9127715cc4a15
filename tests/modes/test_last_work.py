"""Work that is unfinished when a program ends is checked, or is said to be unchecked."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from modes.blame import MODES, assert_exact, assert_healthy

from support.command import Command, assert_exits, closing_line
from support.guarded import BUILD
from support.native import compile_c, run_native
from support.programs import FAKES
from support.rules import assert_breaks

UNCHECKED = "but the last GPU work of 1 process went unchecked"
STATUSES = {
    **dict.fromkeys(["_exit", "_Exit", "quick_exit", "execv", "execvp", "execl", "execlp"], 3),
    **dict.fromkeys(["execve", "execvpe", "fexecve", "execle"], 4),
}


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    source = Path(__file__).with_name("endings.c")
    return compile_c(tmp_path_factory.mktemp("built") / "endings", source, FAKES / "libcuda.so.1")


@pytest.fixture
def command(tmp_path):
    return Command(BUILD / "cudaguard", tmp_path)


@pytest.mark.parametrize("way", STATUSES)
def test_fault_is_found_without_exit_handlers(endings, tmp_path, way):
    run = run_native(tmp_path, endings, way, "fault", mode="record")
    assert run.returncode == STATUSES[way]
    assert_exact(run, "fake_fault")
    assert "fake_fault" in run.verdict


@pytest.mark.parametrize("way", ["_exit", "execv"])
def test_child_of_vfork_does_not_wait_for_its_parents_work(endings, tmp_path, way):
    run = run_native(tmp_path, endings, way, "vfork", mode="record", wait_seconds=20, timeout=10)
    assert run.stdout == "3\n"
    run.assert_silent()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("way", ["exit", "_exit"])
def test_signal_handler_may_end_the_program_anywhere(endings, tmp_path, way, mode):
    def status_after(delay):
        options = {"mode": mode, "wait_seconds": 0.05, "timeout": 10}
        return run_native(tmp_path, endings, way, delay, **options).returncode

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(status_after, random.Random(1).sample(range(50, 3000), 16))) == {3}


def test_worker_of_multiprocessing_fails_the_run(command):
    source = """
        import multiprocessing
        def late_fault():
            start(), launch(kernel("fake_fault"), "iI", 700, 30_000)
        worker = multiprocessing.get_context("fork").Process(target=late_fault)
        worker.start(), worker.join()
    """
    result = command.run(source, "--mode", "record")
    assert_exits(result, 86)
    assert_exact(result, "fake_fault")


def test_silent_overrun_is_found_at_a_sudden_end(program):
    source = """
        data = alloc(4000)
        delay(0.05), launch(kernel("fake_store"), "Pif", data, 1000, 1)
        os._exit(0)
    """
    assert_breaks(program(source, mode="record", fence=1), "fence-overrun")


def test_finished_work_holds_up_no_end(program):
    began = time.monotonic()
    assert_healthy(program("delay(0.05); os._exit(0)", mode="record", wait_seconds=30))
    assert time.monotonic() - began < 15


def test_monitor_goes_on_after_a_failed_exec(program):
    source = """
        nop()
        try:
            os.execv("/", ["x"])
        except PermissionError:
            bad(after=10_000), wait_for_trace()
    """
    run = program(source, mode="record")
    assert run.returncode == 0, run.explain("the program failed")
    assert_exact(run, "fake_fault")


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)", "os.kill(os.getpid(), 9)"])
def test_work_that_outlasts_its_process_is_reported_as_unchecked(command, ending):
    source = f"""
        if not os.fork():
            start(), launch(kernel("fake_delay"), "I", 20_000_000)
            {ending}
        else:
            os.wait()
    """
    result = command.run(source, "--mode", "record", "--wait-seconds", "0.05")
    assert_exits(result, 0)
    assert UNCHECKED in closing_line(result)
    assert result.stderr.count("not seen to finish") == ("kill" not in ending)


def test_killed_process_whose_work_was_seen_to_finish_is_not_reported(command):
    result = command.run("work(); time.sleep(1); os.kill(os.getpid(), 9)", "--mode", "record")
    assert "1 launch" in closing_line(result) and "unchecked" not in result.stderr
