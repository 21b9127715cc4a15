"""Forks, exits, signals, and programs that never use CUDA."""

import os
import signal

import pytest

from support.guarded import run
from support.native import compile_c, run_native
from support.programs import FAKES, run_python
from support.traces import only_launch, succeeded

MODES = pytest.mark.parametrize("mode", ["block", "record"])


@MODES
def test_fork_during_launches(build, tmp_path, mode):
    program = build("threads.c", FAKES / "libcuda.so.1")
    succeeded(run_native(tmp_path, program, "fork", mode=mode, timeout=30)).assert_silent()


def test_fork_during_the_loading_of_a_module_leaves_the_childs_loader_usable(build, tmp_path):
    program = build("fork_during_load.c", FAKES / "libcuda.so.1")
    succeeded(run_native(tmp_path, program, timeout=30)).assert_silent()


@pytest.mark.parametrize("mode", ["block", "off"])
def test_fork_before_any_cuda_call_leaves_the_public_functions_usable(build, tmp_path, mode):
    program = build("fork_during_labels.c")
    succeeded(run_native(tmp_path, program, mode=mode, timeout=30)).assert_silent()


def test_child_of_a_failed_process_leaves_its_trace_alone(tmp_path):
    source = """
        start()
        fault()
        if os.fork():
            print(os.getpid(), os.wait()[1])
        else:
            cu("cuCtxSynchronize")
    """
    result = run_python(tmp_path, source, trace_at_exit=1)
    assert result.stdout == f"{result.trace['process']['pid']} 0\n"
    assert len(result.messages) == 1 and result.trace["later_errors"] == []


def test_child_that_starts_cuda_itself_has_its_own_trace_and_history(tmp_path):
    source = """
        cu("cuDriverGetVersion", byref(c_int()))
        cu("cuMemFree_v2", 0x1234)
        child = os.fork()
        if not child:
            start()
            os._exit(fault() == 700)
        print(child, os.waitstatus_to_exitcode(os.wait()[1]))
    """
    result = run_python(tmp_path, source)
    child = result.trace["process"]["pid"]
    assert result.stdout == f"{child} 1\n"
    assert result.culprit["thread"] == child
    assert "cuMemFree_v2" not in [call["api"] for call in result.trace["recent_calls"]]
    assert result.trace["earlier_errors"] == []


@MODES
@pytest.mark.parametrize(("ending", "status"), [("_exit", 42), ("abort", -signal.SIGABRT)])
def test_trace_is_whole_before_any_thread_is_told(build, tmp_path, ending, status, mode):
    program = build("threads.c", FAKES / "libcuda.so.1")
    result = run_native(tmp_path, program, ending, mode=mode)
    assert result.returncode == status
    assert "fake_fault" in [call["kernel"]["name"] for call in result.trace["culprit"]["calls"]]
    assert result.verdict.endswith(".json")


def test_signal_dispositions_and_mask_are_untouched(tmp_path):
    source = """
        import signal, threading
        # A shell starts its background jobs with SIGINT ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        # glibc installs a handler of its own with the first thread.
        threading.Thread().start()
        start()
        launch(kernel("fake_nop")), fault(), cu("cuCtxSynchronize")
        fields = ("SigBlk", "SigIgn", "SigCgt", "SigPnd", "ShdPnd")
        print([line for line in open("/proc/thread-self/status") if line.startswith(fields)])
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            print("interrupted")
    """
    plain, guarded = (run_python(tmp_path, source, guarded=on) for on in (False, True))
    assert "interrupted" in plain.stdout and guarded.traces
    assert guarded.stdout == plain.stdout


def test_faulthandler_reports_as_usual(tmp_path):
    source = """
        import faulthandler
        faulthandler.enable(all_threads=False)
        start()
        launch(kernel("fake_nop"))
        string_at(1)
    """
    plain, guarded = (run_python(tmp_path, source, guarded=on) for on in (False, True))
    assert "Segmentation fault" in plain.stderr
    assert (guarded.returncode, guarded.stderr) == (plain.returncode, plain.stderr)


def test_shell_and_compiler_are_left_alone(tmp_path):
    script = """
        echo 'int main(void) { return 0; }' | ${CC:-cc} -x c - && ./a.out
        ls /proc/$$/task | wc -l
        grep -c -e libunwind -e libcjson /proc/$$/maps
        grep -q libcudaguard /proc/$$/maps
    """
    result = run(["sh", "-c", script], tmp_path, trace_at_exit=1, mode="mistyped", dir="traces")
    assert (succeeded(result).stdout.split(), result.stderr) == (["1", "0"], "")
    assert os.listdir(tmp_path) == ["a.out"]


def test_loading_a_library_with_kernels_is_not_using_cuda(build, tmp_path):
    plugin = build("runtime_routes.c", "-shared", FAKES / "libcudart.so.13", name="plugin.so")
    source = """
        CDLL(sys.argv[1]), CDLL("libcudnn.so.9").cudnnCreate, driver.cuInit
        assert len(os.listdir("/proc/self/task")) == 1
        assert "libcjson" not in open("/proc/self/maps").read()
    """
    succeeded(run_python(tmp_path, source, plugin, trace_at_exit=1, mode="typo")).assert_silent()


def test_mode_off_does_nothing(tmp_path):
    source = """
        start()
        found = c_void_p()
        cu("cuGetProcAddress_v2", b"cuLaunchKernel", byref(found), 12000, 0, None)
        for address in (found.value, cast(driver.cuLaunchKernel, c_void_p).value):
            print(address - cast(driver.fake_hold_gpu, c_void_p).value)
        print(fault(), cu("cuCtxSynchronize"), len(os.listdir("/proc/self/task")))
    """
    result = succeeded(run_python(tmp_path, source, mode=" OFF ", trace_at_exit=1))
    assert result.stdout == run_python(tmp_path, source, guarded=False).stdout
    result.assert_silent()


def test_mode_off_passes_linked_calls_on(build, tmp_path):
    program = build("runtime_routes.c", FAKES / "libcudart.so.13")
    result = run_native(tmp_path, program, "cudaLaunchKernel", mode="off", trace_at_exit=1)
    succeeded(result).assert_silent()


def test_program_may_use_cuda_in_its_exit_handlers(tmp_path):
    source = """
        import atexit
        start()
        atexit.register(launch, kernel("fake_nop"))
    """
    only_launch(run_python(tmp_path, source, trace_at_exit=1))


def test_runtimes_last_error_is_not_consumed(tmp_path):
    source = """
        runtime = CDLL("libcudart.so.13")
        print(call(runtime, "cudaMalloc", byref(c_void_p()), 1 << 50))
        launch(kernel("fake_nop"))
        print(runtime.cudaPeekAtLastError(), runtime.cudaGetLastError(), runtime.cudaGetLastError())
    """
    assert run_python(tmp_path, source).stdout.split() == ["2", "2", "2", "0"]


def test_fault_on_a_thread_with_a_small_stack(tmp_path):
    source = """
        import threading
        context = start()
        threading.stack_size(64 << 10)
        name = "_ZN3ops10fake_storeILi4EEEvPfif"
        work = lambda: print(cu("cuCtxSetCurrent", context), launch(kernel(name), "Pif", 8, 0, 0))
        threading.Thread(target=work).start()
    """
    result = succeeded(run_python(tmp_path, source))
    assert result.stdout == "0 700\n"
    assert result.culprit["thread"] != result.trace["process"]["pid"]


def test_reporting_leaves_no_descriptor_or_child_behind(build, tmp_path):
    plugin = build("runtime_routes.c", "-shared", FAKES / "libcudart.so.13", name="plugin.so")
    source = """
        start()
        # libunwind opens a pipe of its own for the first stack.
        alloc(64)
        before = os.listdir("/proc/self/fd")
        driver.fake_kill_context(700)
        CDLL(sys.argv[1]).launch_by(b"cudaLaunchKernel")
        print(len(os.listdir("/proc/self/fd")) - len(before))
        try:
            os.wait()
        except ChildProcessError:
            print("no child")
    """
    result = run_python(tmp_path, source, plugin)
    assert result.trace["error"]["code"] == 700
    assert result.stdout == "0\nno child\n"


def test_files_that_take_over_closed_descriptors_are_left_alone(tmp_path):
    source = """
        start(), launch(kernel("fake_nop"))
        os.closerange(3, 100)
        files = [os.open(f"file{i}", os.O_RDWR | os.O_CREAT) for i in range(20)]
        for file in files:
            os.pwrite(file, b"precious", 0)
        import threading
        thread = threading.Thread(target=lambda: start() and fault())  # a stack not seen before
        thread.start(), thread.join()
        print({(os.lseek(file, 0, os.SEEK_CUR), os.pread(file, 99, 0)) for file in files})
    """
    run = run_python(tmp_path, source)

    assert run.stdout == "{(0, b'precious')}\n"
    assert len(run.culprit["native_stack"]) > 5


def test_filter_that_kills_for_reading_memory(tmp_path):
    source = """
        import platform, struct
        start(), launch(kernel("fake_nop"))
        number = {"x86_64": 310, "aarch64": 270}[platform.machine()]  # process_vm_readv
        kill, allow = 0x8000_0000, 0x7FFF_0000
        steps = [(0x20, 0, 0, 0), (0x15, 0, 1, number), (6, 0, 0, kill), (6, 0, 0, allow)]
        code = create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        no_new_privileges, set_filter = (38, 1, 0), (22, 2, struct.pack("HP", 4, addressof(code)))
        for arguments in no_new_privileges, set_filter:
            assert call(CDLL(None), "prctl", *arguments, 0, 0) == 0
        host = create_string_buffer(8)
        launch(kernel("fake_store"), "Pif", addressof(host), 0, 0)
    """
    result = succeeded(run_python(tmp_path, source))
    assert result.culprit["buffers"][0]["memory"] == "host"


def test_python_that_cannot_be_read_is_mentioned_once(tmp_path):
    (tmp_path / "future.c").write_text(
        """
        int cuInit(int flags);
        const char *Py_GetVersion(void) { return "3.99.0 (main)"; }
        int main(void) { return cuInit(0); }
        """
    )
    program = compile_c(
        tmp_path / "future", tmp_path / "future.c", "-rdynamic", FAKES / "libcuda.so.1"
    )
    result = succeeded(run_native(tmp_path, program, trace_at_exit=1))
    (limit,) = result.trace["cudaguard"]["limits"]
    assert "this is Python 3.99.0" in limit and result.messages == [f"cudaguard: {limit}"]
