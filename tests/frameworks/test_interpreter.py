"""Looking into the interpreter at a fault must not disturb the program, or cost the verdict."""

import textwrap

import pytest
from modes.blame import MODES

from support.guarded import needs_helper
from support.programs import run_python

PRELUDE = """
import gc, json, threading, types
from modes.prelude import *
sys.modules["vllm"] = types.ModuleType("vllm")
sys.modules["vllm"].__version__ = "1.2.3"
"""


@pytest.fixture
def faulting(tmp_path):
    needs_helper()

    def run(source, **options):
        ran = run_python(tmp_path, PRELUDE + textwrap.dedent(source), **options)
        assert ran.returncode == 0 and ran.culprit["kernel"]["name"] == "fake_fault", ran.stderr
        assert "fake_fault" in ran.stderr
        return ran

    return run


def packages(run):
    return run.trace["process"].get("packages")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("library", ["CDLL", "PyDLL"])
def test_versions_are_read_whether_or_not_the_failing_thread_has_the_gil(faulting, library, mode):
    source = f"""
        import support.cuda
        support.cuda.driver = {library}("libcuda.so.1")
        assert 700 in (bad(), synchronize())
    """
    assert packages(faulting(source, mode=mode)) == {"vllm": "1.2.3"}


def test_program_notices_nothing(faulting):
    run = faulting(
        """
        class Lazy(types.ModuleType):
            def __getattribute__(self, name):
                os._exit(3)
        class Garbage:
            def __del__(self):
                print("collected on", threading.current_thread().name)
        sys.modules["transformers"] = Lazy("transformers")
        sys.modules["transformers"]._objects = {"__version__": "5.0"}
        files = set()
        threading.settrace(lambda frame, *_: files.add(frame.f_code.co_filename))
        sys.settrace(lambda frame, *_: files.add(frame.f_code.co_filename))
        gc.collect()
        cycle = Garbage()
        cycle.itself = cycle
        del cycle
        try:
            raise KeyError("handled")
        except KeyError:
            bad()
            assert sys.exc_info()[0] is KeyError
        assert gc.isenabled() and threading.active_count() == 1
        assert "<frozen cudaguard>" not in files
        gc.collect()
        os._exit(0)
    """,
        env={"PYTHONUNBUFFERED": 1},
    )
    assert packages(run) == {"transformers": "5.0", "vllm": "1.2.3"}
    assert run.stdout == "collected on MainThread\n"


def test_verdict_comes_although_another_thread_keeps_the_gil(faulting):
    run = faulting(
        """
        bad(after=100_000)
        explained = "grep -qs fake_fault cudaguard-*.json && ! grep -q unexplained cudaguard-*.json"
        os.environ.pop("LD_PRELOAD")
        PyDLL(None).system(f"until {explained}; do sleep 0.1; done".encode())
        assert synchronize() == 700
        """,
        mode="record",
    )
    assert packages(run) is None


def test_fault_that_is_met_after_finalisation_is_still_explained(faulting):
    run = faulting("bad(after=500_000)", mode="record")
    assert "noticed by" in run.verdict


def test_python_that_was_busy_during_a_hang_is_asked_again_at_a_fault(faulting):
    run = faulting(
        """
        delay(2.2)
        assert PyDLL("libcuda.so.1").cuCtxSynchronize() == 0
        time.sleep(0.1)
        assert 700 in (bad(), synchronize())
        """,
        mode="record",
        hang_seconds=0.2,
    )
    assert packages(run) == {"vllm": "1.2.3"}


def test_slow_answers_leave_time_for_the_verdict(faulting):
    run = faulting(
        """
        def crawl(event, arguments):
            if event == "compile" and b"class Scripts" in arguments[0]:
                time.sleep(1.35)
        sys.addaudithook(crawl)
        bad()
        """
    )
    assert packages(run) is None


def test_a_hang_leaves_a_frozen_heap_frozen(tmp_path):
    needs_helper()
    source = """
        heap = [[] for _ in range(20_000)]
        gc.freeze()
        flag = Flag()
        flag.wait()
        os.environ.pop("LD_PRELOAD")
        os.system("until grep -qs 'vllm.:' cudaguard-*.json; do sleep 0.05; done")
        flag.words[0] = 1
        print(gc.get_freeze_count() > len(heap))
    """
    run = run_python(tmp_path, PRELUDE + textwrap.dedent(source), mode="record", hang_seconds=0.2)
    assert run.trace["reason"] == "hang" and run.stdout == "True\n"
