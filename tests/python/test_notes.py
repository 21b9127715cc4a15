"""The verdict travels with the exception that the program sees."""

import pytest

from support.package import installed_python, run_program

CATCH = """
        import logging, pickle, traceback
        def told(work):
            try:
                work()
            except Exception as error:
                copy = pickle.loads(pickle.dumps(error))
                say("".join(traceback.format_exception_only(type(copy), copy)).rstrip())
        def throw(error):
            raise error
"""


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.11", "3.12", "3.14t", "3.15"])
def test_each_cuda_error_in_any_thread_has_the_verdict_once(tmp_path, version):
    source = """
        import cudaguard
        context, faulted = start(), threading.Event()
        def serve():
            cu("cuCtxSetCurrent", context)
            faulted.wait()
            told(lambda: synchronize())
        thread = threading.Thread(target=serve)
        thread.start()
        told(lambda: throw(RuntimeError("CUDA error: earlier")))
        late_fault()
        told(synchronize)
        faulted.set()
        thread.join()
        told(cudaguard.check)
        told(lambda: throw(ValueError("unrelated")))
        told(lambda: {}["cuda"])
        try:
            synchronize()
        except RuntimeError:
            logging.basicConfig(filename="log")
            logging.exception("failed")
    """
    python = installed_python(version)
    result, said = run_program(tmp_path, CATCH + source, python=python, mode="record")
    noted = f"RuntimeError: CUDA error: 700\n{result.verdict}"
    assert said[:3] == ["RuntimeError: CUDA error: earlier", noted, noted]
    assert said[3].endswith(f"GpuError: {result.verdict}")
    assert said[4:] == ["ValueError: unrelated", "KeyError: 'cuda'"]
    assert (tmp_path / "log").read_text().endswith(noted + "\n")


def test_the_note_survives_a_class_that_pickles_only_its_status(tmp_path):
    source = """
        class CUDADriverError(RuntimeError):
            def __reduce__(self):
                return type(self), self.args
        start()
        told(lambda: throw(CUDADriverError(fault())))
    """
    result, said = run_program(tmp_path, CATCH + source, notes="on")
    assert said == [f"CUDADriverError: 700\n{result.verdict}"]


def test_a_thread_that_holds_the_gil_gets_its_note(tmp_path):
    source = """
        def synchronize_with_gil():
            raise RuntimeError(ctypes.PyDLL("libcuda.so.1").cuCtxSynchronize())
        start()
        late_fault()
        told(synchronize_with_gil)
    """
    result, said = run_program(tmp_path, CATCH + source, mode="record", notes="on")
    assert said == [f"RuntimeError: 700\n{result.verdict}"]


@pytest.mark.parametrize(("setting", "imports"), [("auto", "os"), ("off", "cudaguard")])
def test_no_note_is_added_unasked(tmp_path, setting, imports):
    source = CATCH + f"        import {imports}; start(); fault(); told(synchronize)"
    assert run_program(tmp_path, source, notes=setting)[1] == ["RuntimeError: CUDA error: 700"]


def test_only_a_finding_whose_call_fails_becomes_a_note(tmp_path):
    source = """
        import cudaguard
        def too_many_threads():
            if cu("cuLaunchKernel", kernel("fake_nop"), 1, 1, 1, 4096, 1, 1, 0, 0, None, None):
                raise RuntimeError("CUDA error: invalid argument")
        start()
        nop("healthy")
        cudaguard.check()
        say([sys.gettrace(), [sys.monitoring.get_tool(tool) for tool in range(6)]])
        told(too_many_threads)
    """
    result, said = run_program(tmp_path, CATCH + source, python=installed_python("3.12"))
    assert said == [
        [None, [None] * 6],
        f"RuntimeError: CUDA error: invalid argument\n{result.verdict}",
    ]


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.11"])
@pytest.mark.parametrize("for_each_frame", ["debugger", "None"], ids=["stepping", "continuing"])
def test_a_debuggers_trace_function_stays(tmp_path, version, for_each_frame):
    source = f"""
        def debugger(frame, event, argument):
            return {for_each_frame}
        start()
        sys.settrace(debugger)
        fault()
        say(sys.gettrace() is debugger)
    """
    assert run_program(tmp_path, source, python=installed_python(version), notes="on")[1] == [True]
