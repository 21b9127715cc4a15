"""The helper that explains a trace, and what happens without it."""

import json
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest

from support.guarded import BUILD, ROOT, marked_line
from support.programs import FAKES, HELPER, run_python, with_helper
from support.show import COMMAND, rows, show
from support.traces import succeeded, verdict_rows

LAUNCH = 'driver.cuLaunchKernel(k, 1, 1, 1, 1, 1, 1, 0, None, params("iI", 700, 0), None)'
FAULT = f"""
start()
k = c_void_p(kernel("fake_fault"))
print(dict(token="hunter2", status={LAUNCH})["status"])  # GUILTY
"""
EMPTY_LAUNCH = "driver.cuLaunchKernel(k, 0, 1, 1, 1, 1, 1, 0, None, None, None)\n"
WARNINGS = "start(); k = c_void_p(kernel('fake_nop'))\n" + EMPTY_LAUNCH * 12


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        (None, "is missing"),
        ("", "could not be started"),
        ("kill -KILL $$", "ended early"),
        ("echo nonsense and more >&3", "ended early"),
        ("exec /bin/sleep 60", "took too long"),
    ],
)
def test_without_the_helper_the_facts_are_told_and_show_explains_them(tmp_path, script, problem):
    whole = run_python(tmp_path, FAULT, dir="whole").verdict
    source = FAULT + "cu('cuCtxSynchronize')"
    run = succeeded(run_python(tmp_path, source, env=with_helper(tmp_path, script), dir="bare"))
    assert run.stdout == "700\n" and len(run.messages) == 1
    assert run.verdict.startswith("cudaguard: CUDA_ERROR_ILLEGAL_ADDRESS (CUDA error 700)\n")
    assert verdict_rows(run, "kernel") == ["fake_fault  (exact)"]
    line = marked_line(tmp_path / "program.py")
    assert verdict_rows(run, "python") == [f"{tmp_path}/program.py:{line} in <module>"]
    assert problem in verdict_rows(run, "note")[0]
    report = show(tmp_path / verdict_rows(run, "trace")[0]).stdout
    assert report.startswith(whole[: whole.index("  trace ")])


def test_a_finding_is_told_without_the_helper(tmp_path):
    source = "start(); cu('cuMemsetD8_v2', alloc(16), 0, 4096)"
    run = run_python(tmp_path, source, env=with_helper(tmp_path, None))
    assert run.verdict.startswith("cudaguard: error [mem-overrun]\n  problem ")
    assert rows(show(tmp_path).stdout, "called at")


def test_the_facts_are_on_disk_and_masked_before_the_helper_starts(tmp_path):
    script = (
        f"/bin/cat {tmp_path}/cudaguard-*.json > {tmp_path}/seen; /usr/bin/env > {tmp_path}/env"
    )
    run_python(tmp_path, FAULT, "--token=hunter2", env=with_helper(tmp_path, script))
    seen = (tmp_path / "seen").read_text()
    assert json.loads(seen)["culprit"]["calls"][0]["kernel"]["name"] == "fake_fault"
    assert "hunter2" not in seen
    assert "LD_" not in (tmp_path / "env").read_text()


@pytest.mark.parametrize(
    "setup",
    ["", "CDLL(None).prctl(36, 1, 0, 0, 0)", "signal.signal(signal.SIGCHLD, signal.SIG_IGN)"],
    ids=["plain", "subreaper", "ignoring"],
)
@pytest.mark.parametrize(
    "script", [f"exec {BUILD / HELPER}", "kill -KILL $$"], ids=["real", "killed"]
)
def test_the_program_sees_no_signal_child_or_descriptor(tmp_path, setup, script):
    source = f"""
import glob, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
{setup}
start(); launch(kernel("fake_nop"))
before = os.listdir("/proc/self/fd")
fault()
children = [open(path).read() for path in glob.glob(f"/proc/self/task/{{os.getpid()}}/children")]
print(signal.sigpending(), "".join(children), os.listdir("/proc/self/fd") == before)
try:
    os.waitpid(-1, os.WNOHANG | 0x40000000)  # clones too
except ChildProcessError:
    print("no child")
"""
    run = succeeded(run_python(tmp_path, source, env=with_helper(tmp_path, script)))
    assert run.stdout == "set()  True\nno child\n" and run.messages


def test_the_programs_own_child_is_left_to_it(tmp_path):
    source = """
        child = os.fork() or os._exit(7)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        start(); fault()
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert succeeded(run_python(tmp_path, source)).stdout == "7\n"


def test_a_program_without_standard_streams_still_gets_an_explained_trace(tmp_path):
    run = run_python(tmp_path, "start(); launch(kernel('fake_nop')); os.closerange(0, 3); fault()")
    assert run.culprit and "unexplained" not in run.trace["culprit"]


def test_rewrites_keep_what_the_helper_added_and_later_errors_are_named_too(tmp_path):
    trace = succeeded(
        run_python(tmp_path, FAULT + "for _ in range(3): cu('cuCtxSynchronize')")
    ).trace
    (later,) = trace["later_errors"]
    assert later["count"] == 3
    for call in (trace["culprit"]["calls"][0], later):
        assert any(frame.get("function") == "ffi_call" for frame in call["native_stack"])
    assert "# GUILTY" not in json.dumps(later)
    assert 'token="***"' in trace["culprit"]["calls"][0]["python_stack"][0]["source"]


def test_source_can_be_kept_out_of_the_trace_and_still_be_printed(tmp_path):
    run = run_python(tmp_path, FAULT, env={"CUDAGUARD_SOURCE": "0"})
    assert "print(dict(" in run.verdict and "print(dict(" not in json.dumps(run.trace)


def test_every_output_masks_the_same_line(tmp_path):
    verdict = run_python(tmp_path, FAULT).verdict
    environment = {"LD_LIBRARY_PATH": str(FAKES), "PYTHONPATH": str(ROOT / "tests")}
    command = [COMMAND, "run", "--junit=out.xml", "--dir=run", "--", sys.executable, "program.py"]
    subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
    junit = ET.parse(tmp_path / "out.xml").find(".//failure").text
    reports = [show(*form, tmp_path).stdout for form in ([], ["--markdown"], ["--html"])]
    for output in [verdict, junit, *reports]:
        assert "***" in output and "hunter2" not in output


@pytest.mark.parametrize("ending", ["", "import time; time.sleep(3); os._exit(0)"])
def test_warnings_that_come_together_share_a_process(tmp_path, ending):
    script = f"echo >> {tmp_path}/starts; exec {BUILD / HELPER}"
    run = run_python(tmp_path, WARNINGS + ending, env=with_helper(tmp_path, script), warnings=1)
    assert len(run.messages) == 12 and all("called at" in text for text in run.messages)
    assert len((tmp_path / "starts").read_text()) <= 4
    assert not run.traces


def test_a_healthy_run_starts_no_helper(tmp_path):
    environment = with_helper(tmp_path, f"echo > {tmp_path}/started")
    succeeded(
        run_python(tmp_path, "start(); launch(kernel('fake_nop'))", env=environment)
    ).assert_silent()
    assert not (tmp_path / "started").exists()


def test_a_thread_with_a_small_stack_survives_its_fault(tmp_path):
    source = """
        import threading
        threading.stack_size(32 << 10)
        threading.Thread(target=lambda: (start(), print(fault()))).start()
    """
    run = succeeded(run_python(tmp_path, source, "--key=a.b"))
    assert run.stdout == "700\n" and verdict_rows(run, "caused by")
