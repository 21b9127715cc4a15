"""is_active(), wait(), check() and the verdicts."""

import sys

import pytest

from support.guarded import LIBRARY
from support.package import installed_python, run_program
from support.programs import with_helper

CHECK = """
        import cudaguard, pickle
        def check(*timeout):
            try:
                cudaguard.check(*timeout)
                say("passed")
            except cudaguard.GpuError as error:
                verdict = pickle.loads(pickle.dumps(error)).verdict
                assert verdict == error.verdict and str(error) == verdict.text
                say([verdict.kind, verdict.code, verdict.text, str(verdict.trace)])
            except (TimeoutError, cudaguard.NotActiveError) as error:
                say(f"{type(error).__name__}: {error}")
"""


@pytest.mark.parametrize("mode", ["block", "record"])
def test_check_waits_for_a_fault_and_raises_its_verdict_each_time(tmp_path, mode):
    source = """
        say([cudaguard.is_active(), cudaguard.last_verdict()])
        check()
        start()
        nop("fine")
        check()
        late_fault(on=stream())
        check()
        check()
    """
    result, said = run_program(tmp_path, CHECK + source, mode=mode)
    [trace] = tmp_path.glob("cudaguard-*.json")
    raised = ["fault", 700, result.verdict, str(trace)]
    assert said == [[True, None], "passed", "passed", raised, raised]
    assert result.culprit["kernel"]["name"] == "fake_fault"


def test_a_finding_is_raised_once(tmp_path):
    source = """
        start()
        overrun()
        check()
        check()
        say([verdict.number for verdict in cudaguard.verdicts()] + cudaguard.verdicts(after=1))
    """
    result, [raised, *rest] = run_program(tmp_path, CHECK + source)
    assert raised[:3] == ["finding", None, result.verdict]
    assert rest == ["passed", [1]]


def test_check_sees_an_overrun_into_a_fences_slack(tmp_path):
    source = """
        start()
        launch(kernel("fake_store"), "QII", alloc(100) + 100, 1, 1)
        check()
    """
    result, [raised] = run_program(tmp_path, CHECK + source, mode="record", fence=1)
    assert raised[:3] == ["finding", None, result.verdict]


def test_work_that_goes_on_times_out_and_a_capture_survives(tmp_path):
    source = """
        start()
        flag, s = pinned(4), stream()
        launch(kernel("fake_wait_flag"), "QIQ", flag, 30000, 0, on=stream())
        check(0.01)
        cu("cuStreamBeginCapture_v2", s, 0)
        check()
        say([cudaguard.wait(), cu("cuStreamEndCapture", s, byref(c_void_p()))])
        ctypes.memset(flag, 1, 4)
        say(cudaguard.wait())
    """
    result, said = run_program(tmp_path, CHECK + source, mode="record")
    late = "TimeoutError: GPU work is still unfinished after 0.01 s"
    assert said == [late, "passed", [False, 0], True]
    result.assert_silent()


def test_without_the_helper_the_brief_verdict_is_raised(tmp_path):
    source = CHECK + "        start(); fault(); check()"
    result, [raised] = run_program(tmp_path, source, env=with_helper(tmp_path, None))
    assert raised[:3] == ["fault", 700, result.verdict]


UNGUARDED = """
        with cudaguard.label(step=1):
            cudaguard.label_process(job=2)
            say([cudaguard.is_active(), cudaguard.last_verdict(), cudaguard.verdicts()])
        check()
"""


@pytest.mark.parametrize("opening", ["", f"ctypes.CDLL('{LIBRARY}', ctypes.RTLD_GLOBAL)"], ids=len)
def test_a_program_that_loads_it_too_late_is_told_how_to_start_again(tmp_path, opening):
    source = f"\n        {opening}{CHECK}{UNGUARDED}"
    result, [state, refusal] = run_program(tmp_path, source, guarded=False)
    advice = f"too late. Start again with: {sys.executable} -m cudaguard -S {tmp_path}/program.py"
    assert state == [False, None, []]
    assert refusal.startswith("NotActiveError") and refusal.endswith(advice)
    assert result.stderr.startswith(f"{tmp_path}/program.py:")
    assert f"{advice}\n  import cudaguard" in result.stderr


def test_a_program_that_is_meant_to_be_unguarded_gets_no_warning(tmp_path):
    result, [state, refusal] = run_program(tmp_path, CHECK + UNGUARDED, mode="off")
    assert state == [False, None, []] and refusal.endswith("CUDAGUARD_MODE is off.")
    assert result.stderr == ""
    assert run_program(tmp_path, "import cudaguard", guarded=False, mode="off")[0].stderr == ""


@pytest.mark.parametrize("version", ["3.8", "3.14"])
def test_being_loaded_as_a_plugin_is_silent_even_on_an_older_python(tmp_path, version):
    source = "import importlib; importlib.import_module('cudaguard')"
    result, _ = run_program(tmp_path, source, python=installed_python(version), guarded=False)
    assert result.stderr == ""
