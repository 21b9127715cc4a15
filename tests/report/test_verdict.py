"""The few lines on stderr."""

import re
import textwrap

import pytest

from support.guarded import ROOT, marked_line
from support.native import compile_c, run_native
from support.programs import FAKES, run_python
from support.traces import verdict_rows

# Launches from the caller's own frame: support.cuda is not installed, so it counts as the user's.
LAUNCH = 'driver.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, params("iI", 700, 0), None)'


def test_the_packages_line_comes_with_the_users(tmp_path):
    package = tmp_path / "venv/site-packages"
    package.mkdir(parents=True)
    framework = f"""
        from support.cuda import *
        def linear():
            function = ctypes.c_void_p(kernel("fake_fault"))
            {LAUNCH}
    """
    (package / "framework.py").write_text(textwrap.dedent(framework))
    source = """
        sys.path.append(sys.argv[1])
        import framework
        def forward():
            framework.linear()  # GUILTY
        start()
        forward()
    """
    run = run_python(tmp_path, source, package)
    line = marked_line(tmp_path / "program.py")
    assert run.verdict.split("\n")[:4] == [
        "cudaguard: illegal memory access (CUDA error 700) on GPU 0",
        f"  launched at framework.py:5 in linear:  {LAUNCH}",
        f"  your code   program.py:{line} in forward:  framework.linear()  # GUILTY",
        "  caused by   kernel fake_fault<<<(1,1,1),(1,1,1)>>>  (exact)",
    ]
    frames = run.culprit["python_stack"]
    assert [frame["function"] for frame in frames] == ["linear", "forward", "<module>"]
    assert verdict_rows(run, "trace") == [str(next(tmp_path.glob("cudaguard-*.json")))]


@pytest.mark.parametrize(
    ("debug", "told"),
    [("-g", r"bad_store\.c:\d+ in main:  CUresult launch ="), ("-g0", r"in main \(build with -g")],
)
def test_native_program(tmp_path, debug, told):
    sources = (ROOT / "tests/demo/bad_store.c", FAKES / "libcuda.so.1")
    program = compile_c(tmp_path / "program", *sources, debug, '-DKERNEL="fake_store"')
    run = run_native(tmp_path, program)
    assert re.search(told, verdict_rows(run, "launched at")[0])
    assert run.culprit["native_stack"][0]["module"] == str(program)


@pytest.mark.parametrize("mode", ["block", "record"])
def test_verdict_stays_short_with_much_to_say(tmp_path, mode):
    source = """
        import struct
        start()
        launch(kernel("fake_no_image"))
        name = "fake_struct" + "_and_more" * 500
        freed = alloc(64), alloc(64)
        for address in freed:
            cu("cuMemFree_v2", address)
        function, queues = kernel(name), [stream() for _ in range(10)]
        driver.fake_hold_gpu()
        for queue in queues:
            launch(function, ["24s"], struct.pack("PPP", freed[0], freed[1], freed[1]), on=queue)
        driver.fake_release_gpu()
        cu("cuCtxSynchronize")
    """
    run = run_python(tmp_path, source, mode=mode, wait_seconds=0.01)
    (verdict,) = [message for message in run.messages if "(CUDA error" in message]
    rows = verdict.split("\n")
    assert len(rows) <= 14
    assert max(map(len, rows)) < 300


def test_hostile_names_and_paths_stay_text(tmp_path):
    source = rf"""
        start()
        folder = os.fsdecode(b"a\x1b[2J\xff\n\xc2\x9b")
        os.mkdir(folder), os.chdir(folder)
        function = c_void_p(kernel("fake_fault\x1b]0;title\x07\r%n%s\u202e"))
        text = '{LAUNCH}  # \x1b[31m'
        path = os.path.abspath(os.fsdecode(b"\xff\x1b[1m.py"))
        open(path, "w").write(text)
        exec(compile(text, path, "exec"))
    """
    run = run_python(tmp_path, source)
    assert re.fullmatch(r"[ -~\n]*", run.stderr)
    assert run.stderr == run.verdict + "\n"
    assert r"fake_fault\x1b]0;title\x07\x0d%n%s\u202e" in run.verdict
    assert verdict_rows(run, "launched at")[0].startswith(r"\xff\x1b[1m.py:1 ")
    assert run.culprit["python_stack"][0]["file"].endswith("/\\xff\x1b[1m.py")


@pytest.mark.parametrize(
    ("library", "words"),
    [
        ("libc10_cuda.so", "starts a pool segment of 4096 bytes\n"),
        ("libmine.so", "starts a block of 4096 bytes, allocated at program.py:"),
    ],
)
def test_a_frameworks_pool_is_not_passed_off_as_the_tensor(tmp_path, library, words):
    (tmp_path / "allocator.c").write_text(
        '#include "api/generated/driver.h"\n'
        "int allocate(CUdeviceptr *address) { return cuMemAlloc_v2(address, 4096); }\n"
    )
    compile_c(tmp_path / library, "-shared", tmp_path / "allocator.c", FAKES / "libcuda.so.1")
    source = """
        start()
        address = c_void_p()
        CDLL(sys.argv[1]).allocate(byref(address))
        launch(kernel("fake_store"), "Pif", address.value, 1 << 28, 0.0)
    """
    assert words in run_python(tmp_path, source, tmp_path / library).verdict
