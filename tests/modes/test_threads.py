"""Threads that end at awkward moments."""

import time
from pathlib import Path

from modes.blame import assert_exact, assert_healthy, program_line

from support.native import compile_c, run_native
from support.programs import FAKES


def test_cancelled_thread_still_writes_the_trace(tmp_path):
    source = Path(__file__).with_name("cancelled.c")
    run = run_native(tmp_path, compile_c(tmp_path / "cancelled", source, FAKES / "libcuda.so.1"))
    assert (run.returncode, run.stdout) == (0, "700\n"), run.explain("the launch did not return")
    assert_exact(run, "fake_fault")


def test_thread_that_keeps_launching_does_not_hold_up_the_exit(program):
    start = time.monotonic()
    run = program(
        """
        s = stream()
        delay(0.2, on=s)
        def keep_busy():
            cu("cuCtxSetCurrent", context)
            while True:
                delay(0.02, on=s)
                time.sleep(0.01)
        threading.Thread(target=keep_busy, daemon=True).start()
        CDLL(None).exit(0)
        """,
        mode="record",
        wait_seconds=20,
    )
    assert_healthy(run)
    assert time.monotonic() - start < 10


def test_failed_capture_leaves_no_origins_to_the_next(program, tmp_path):
    run = program("""
        s = stream()
        begin_capture(s)
        nop(on=s)  # abandoned
        assert cu("cuStreamSynchronize", s) != 0
        assert cu("cuStreamEndCapture", s, byref(c_void_p())) != 0
        begin_capture(s)
        bad(on=s)  # kept
        cu("cuGraphLaunch", instantiate(end_capture(s)), s)
    """)
    assert program_line(tmp_path, run.culprit["origin"]).endswith("# kept")


def test_memory_of_a_live_thread_is_as_the_manual_says(program):
    source = """
        function, has_launched, end = kernel("fake_nop"), threading.Semaphore(0), threading.Event()
        def work():
            cu("cuCtxSetCurrent", context), launch(function), has_launched.release(), end.wait()
        def kib_after(count):
            for _ in range(count):
                threading.Thread(target=work).start(), has_launched.acquire()
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE") >> 10
        before = kib_after(16)
        print((kib_after(64) - before) // 64), end.set()
    """
    cost = int(program(source).stdout) - int(program(source, guarded=False).stdout)
    assert 0 < cost < 320
