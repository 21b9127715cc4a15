"""The shim's own calls never invalidate a stream capture, nor end up in the graph."""

import pytest
from modes.blame import MODES, assert_exact, assert_healthy


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("capture_mode", ["GLOBAL", "THREAD_LOCAL", "RELAXED"])
@pytest.mark.parametrize("blocking", [True, False])
def test_capture_survives_joined_streams_other_threads_and_the_monitor(
    program, mode, capture_mode, blocking
):
    run = program(
        f"""
        origin, side, other, stuck = stream({blocking}), stream({blocking}), stream(), stream()
        flag = Flag()
        flag.wait(on=stuck)  # keeps the monitor asking
        statuses, done = [], threading.Event()
        function = kernel("fake_nop")
        def keep_busy():
            cu("cuCtxSetCurrent", context)
            while not done.is_set():
                statuses.append(launch(function, on=other))
                time.sleep(0.001)
        thread = threading.Thread(target=keep_busy)
        thread.start()

        begin_capture(origin, {capture_mode})
        assert nop(on=origin) == 0
        join(side, origin)
        assert nop(on=side) == 0 and launch(function, on=other) == 0
        time.sleep(0.25)
        join(origin, side)
        assert nop(on=origin) == 0
        graph = end_capture(origin)

        done.set()
        thread.join()
        flag.words[0] = 1
        assert statuses and not any(statuses)
        assert len(shape_of(graph)[0]) == 3
        assert cu("cuGraphLaunch", instantiate(graph), origin) == 0 and synchronize() == 0
        """,
        mode=mode,
        wait_seconds=0.01,
    )
    assert_healthy(run)


def test_captures_race_with_blocking_launches(program):
    assert_healthy(
        program("""
            done, function = threading.Event(), kernel("fake_delay")
            def keep_busy():
                cu("cuCtxSetCurrent", context)
                s = stream()
                while not done.is_set():
                    launch(function, "I", 400, on=s), time.sleep(0.0004)
                cu("cuStreamSynchronize", s)
            thread = threading.Thread(target=keep_busy)
            thread.start()
            s = stream(blocking=True)
            try:
                for _ in range(300):
                    begin_capture(s)
                    assert launch(function, "I", 0, on=s) == 0
                    cu("cuGraphDestroy", end_capture(s))
                    time.sleep(0.0003)
            finally:
                done.set()
        """)
    )


@pytest.mark.parametrize(
    "ending",
    [
        "end_capture(s)",
        "cu('cuStreamSynchronize', s); assert cu('cuStreamEndCapture', s, byref(c_void_p()))",
        "assert cu('cuStreamBeginCapture_v2', s, 0); end_capture(s)",
        "cu('cuStreamDestroy_v2', s)",
    ],
    ids=["ended", "invalidated", "begun twice", "stream destroyed"],
)
def test_blocking_resumes_however_the_capture_ends(program, ending):
    run = program(f"""
        s, other = stream(), stream()
        begin_capture(s)
        assert bad("_captured", on=s) == 0
        {ending}
        print(bad(after=20_000, on=other))
    """)
    assert run.stdout == "700\n"
    assert_exact(run, "fake_fault")
    assert [call["kernel"]["name"] for call in run.trace["recent_calls"] if "captured" in call] == [
        "fake_fault_captured"
    ]


def test_end_from_the_wrong_thread_gives_the_same_statuses(program):
    source = """
        s = stream(blocking=True)
        begin_capture(s)
        def end():
            cu("cuCtxSetCurrent", context)
            print(cu("cuStreamEndCapture", s, byref(c_void_p())))
        thread = threading.Thread(target=end)
        thread.start()
        thread.join()
        print(nop(on=stream()), nop(on=s), nop(), cu("cuStreamEndCapture", s, byref(c_void_p())))
    """
    assert program(source).stdout == program(source, guarded=False).stdout


def test_fault_on_another_stream_during_a_capture_is_exact(program):
    run = program("""
        s, other = stream(), stream()
        begin_capture(s, RELAXED)
        hold(), bad(on=other), nop(on=other), release()
        print(cu("cuStreamSynchronize", other))
    """)
    assert run.stdout == "700\n"
    assert_exact(run, "fake_fault")
