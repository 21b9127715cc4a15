"""`cudaguard run`: which processes count, the exit status and the closing line."""

import os
import re
import select
import shutil
import subprocess

import pytest

from gen.definitions import options
from support.command import Command, assert_exits, closing_line, python
from support.programs import FAKES


def test_a_healthy_run_says_one_line_and_leaves_nothing(cudaguard, tmp_path):
    source = "work(3); print(os.listdir(os.environ['TMPDIR'])[0])"
    result = cudaguard.run(source, "--require-cuda", TMPDIR=tmp_path)
    assert_exits(result, 0)
    assert re.fullmatch(
        r"cudaguard: guarded 1 process, 3 launches, [1-9]\d* calls checked; no GPU errors\n",
        result.stderr,
    )
    assert result.stdout.startswith("cudaguard-run-")
    assert not list(tmp_path.iterdir())


def test_the_counts_are_the_traces_own(cudaguard):
    result = cudaguard.run("work(5); cu('cuMemsetD8_v2', alloc(8), 0, 8)", "--trace-at-exit")
    checked = result.trace["statistics"]["checked"]
    calls = sum(checked.values()) - checked["buffers"]
    assert_exits(result, 0, f"5 launches, {calls} calls checked; no GPU errors")


def test_the_commands_status_is_kept(cudaguard):
    assert_exits(cudaguard.run("work(); sys.exit(3)"), 3, "the command exited with status 3")


@pytest.mark.parametrize("mistake", ["crash()", "overrun()"])
@pytest.mark.parametrize(
    "ending", ["pass", "sys.exit(1)", "os._exit(0)", "os.kill(os.getpid(), 9)"]
)
def test_an_error_gives_86_however_the_program_ends(cudaguard, tmp_path, mistake, ending):
    result = cudaguard.run(f"work(2); {mistake}; {ending}")
    [trace] = tmp_path.glob("cudaguard-*.json")
    assert_exits(result, 86, f"; trace: {trace}\n")
    assert "FAILED: errors in 1 process" in closing_line(result)


def test_a_fault_that_only_the_monitor_meets_counts(cudaguard):
    source = "crash()\nwhile not os.listdir(): time.sleep(0.01)\nos._exit(0)"
    assert_exits(cudaguard.run(source, "--mode=record"), 86)


@pytest.mark.parametrize("parent", ["pass", "cu('cuDriverGetVersion', byref(c_size_t()))"])
def test_forked_workers_count_on_their_own(cudaguard, parent):
    result = cudaguard.run(f"""
        {parent}
        for job in (lambda: work(2), crash, lambda: None):
            if not os.fork():
                job()
                os.kill(os.getpid(), 9)
            os.wait()
        work(4)
    """)
    assert_exits(result, 86, "guarded 3 processes, 7 launches", "errors in 1 process;")


def test_a_fork_that_leaves_cuda_alone_neither_counts_nor_clears_the_counts(cudaguard):
    result = cudaguard.run("work(2)\nif os.fork(): os.wait(); work()")
    assert_exits(result, 0, "guarded 1 process, 3 launches")


@pytest.mark.parametrize("given", ["flag", "variable"])
def test_a_relative_folder_is_the_same_for_all_processes(cudaguard, tmp_path, given):
    (tmp_path / "elsewhere").mkdir()
    source = f"subprocess.run({python('crash()')}, cwd='elsewhere')"
    if given == "flag":
        result = cudaguard.run(source, "--dir", "traces")
    else:
        result = cudaguard.run(source, CUDAGUARD_DIR="traces")
    assert_exits(result, 86, "guarded 1 process,", f"; trace: {tmp_path}/traces/cudaguard-")


def test_a_command_may_choose_another_folder(cudaguard, tmp_path):
    result = cudaguard.run("os.environ['CUDAGUARD_DIR'] = 'own'; crash()", "--dir=unused")
    assert_exits(result, 86, f"; trace: {tmp_path}/own/cudaguard-")


@pytest.mark.parametrize(
    "clear", ["os.environ.clear()", "__import__('ctypes').CDLL(None).clearenv()"]
)
def test_a_cleared_environment_loses_nothing_and_takes_new_settings(cudaguard, tmp_path, clear):
    source = f"{clear}; os.putenv('CUDAGUARD_MODE', 'block'); crash()"
    result = cudaguard.run(source, "--dir=traces", "--mode=off")
    assert_exits(result, 86, f"; trace: {tmp_path}/traces/cudaguard-")


def test_a_command_may_unset_one_setting(cudaguard):
    assert_exits(cudaguard.run("del os.environ['CUDAGUARD_MODE']; crash()", "--mode=off"), 86)


@pytest.mark.parametrize("name", ["$LIB", "a${ORIGIN}b"])
def test_a_path_that_the_loader_would_expand(installation, tmp_path, name):
    shutil.copytree(installation, tmp_path / name)
    moved = Command(tmp_path / name / "bin/cudaguard", tmp_path)
    result = moved.run("crash()", TMPDIR=tmp_path / name)
    assert_exits(result, 86, "fake_fault<<<")
    assert result.trace["cudaguard"]["limits"] == []
    assert_exits(moved("doctor"), 0)


def test_a_pipe_closes_when_the_command_closes_it(cudaguard):
    source = "os.close(1); sys.stdin.read()"
    with cudaguard.start(source, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert select.select([process.stdout], [], [], 20)[0] and process.stdout.read() == b""
        assert process.poll() is None


def test_a_child_built_for_musl_runs_and_its_own_children_are_guarded(cudaguard, tmp_path):
    if not shutil.which("musl-gcc"):
        pytest.skip("needs musl-gcc")
    (tmp_path / "a.c").write_text(
        "#include <unistd.h>\nint main(int n, char **v) { execv(v[1], v + 1); }"
    )
    subprocess.run(["musl-gcc", "a.c"], cwd=tmp_path, check=True)
    result = cudaguard("run", "./a.out", *python("work()"))
    assert_exits(result, 0)
    assert result.stderr.startswith("cudaguard: guarded 1 process, 1 launch")


@pytest.mark.parametrize("temporary, words", [(".", "./cudaguard-"), ("file/no", "printed on")])
def test_a_trace_that_fell_back_counts(cudaguard, tmp_path, temporary, words):
    (tmp_path / "file").touch()
    result = cudaguard.run("crash()", "--dir=file/no", TMPDIR=temporary)
    assert_exits(result, 86, f"; trace: {words}")


def test_other_runs_traces_do_not_count(cudaguard, tmp_path):
    assert_exits(cudaguard.run("crash()"), 86)
    source = "work(); print(flush=True); sys.stdin.read()"
    with cudaguard.start(source, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as healthy:
        healthy.stdout.readline()
        assert_exits(cudaguard.run("crash()"), 86, "guarded 1 process,")
    assert healthy.returncode == 0
    assert len(list(tmp_path.glob("cudaguard-*.json"))) == 2


def test_a_nested_run_counts_for_both(cudaguard):
    inner = [str(cudaguard.path), "run", "--"]
    result = cudaguard.run(f"""
        work()
        print(subprocess.call({inner + python("crash()")}), flush=True)
        print(subprocess.call({inner + python("work(); print(os.environ['LD_PRELOAD'])")}))
    """)
    first, preload, second = result.stdout.split()
    assert (first, second) == ("86", "0")
    assert preload.count("libcudaguard") == 1
    assert_exits(result, 86, "guarded 3 processes, 3 launches")


HANG = """
    driver.fake_hold_gpu()
    work()
    while not any('"hang"' in open(name).read() for name in os.listdir() if name[0] != "."):
        time.sleep(0.02)
    driver.fake_release_gpu()
"""


@pytest.mark.parametrize("before, status", [("start()", 0), ("overrun()", 86)])
def test_a_hang_neither_fails_the_run_nor_hides_a_finding(cudaguard, before, status):
    result = cudaguard.run(f"    {before}{HANG}", "--mode", "record", "--hang-seconds", "0.1")
    assert result.trace["reason"] == "hang"
    assert_exits(result, status, "FAILED" if status else "a possible hang in 1 process")


def test_a_suppressed_finding_does_not_count(cudaguard):
    assert_exits(cudaguard.run("overrun()", "--suppress", "mem-*"), 0)


@pytest.mark.parametrize(
    "source, flags, words",
    [
        ("pass", [], "no CUDA call was seen"),
        ("start()", [], "CUDA was called, but no GPU work was seen"),
        ("work()", ["--mode=off"], "no CUDA call was seen, since the mode is off"),
    ],
)
def test_a_run_without_gpu_work_is_not_green_by_accident(cudaguard, source, flags, words):
    assert_exits(cudaguard.run(source, *flags), 0, f"warning: {words}\n")
    assert_exits(cudaguard.run(source, *flags, "--require-cuda"), 87, f"FAILED: {words}\n")


def test_lost_logs_are_not_taken_for_success(cudaguard, tmp_path):
    (tmp_path / "temporary").mkdir()
    source = "crash(); import shutil; shutil.rmtree('temporary')"
    assert_exits(cudaguard.run(source, TMPDIR=tmp_path / "temporary"), 125, "were lost")


def test_an_existing_preload_stays_first(cudaguard, installation):
    result = cudaguard(
        "run", "printenv", "LD_PRELOAD", LD_PRELOAD=f"libm.so.6 {FAKES}/libcuda.so.1"
    )
    library = installation / "lib/cudaguard/libcudaguard.so"
    # With musl installed, the path starts with a detour.
    preload = result.stdout.replace("/${LIB}/../../..", "")
    assert preload == f"libm.so.6:{FAKES}/libcuda.so.1:{library}\n"


@pytest.mark.parametrize("option", options(), ids=lambda option: option.name)
def test_each_setting_has_a_flag_that_overrides_its_variable(cudaguard, option):
    flag = "--" + option.name.lower().replace("_", "-")
    variable = f"CUDAGUARD_{option.name}"
    value = option.default or {"DIR": "/traces", "SUPPRESS": "*"}.get(option.name, "text")
    result = cudaguard("run", f"{flag}={value}", "env", **{variable.lower(): "other"})
    lines = [line for line in result.stdout.split("\n") if line.upper().startswith(f"{variable}=")]
    assert lines == [f"{variable}={value}"]
    assert f"\n  {flag}" in cudaguard("run", "--help").stdout


def test_flags_end_at_the_command(cudaguard):
    flags = ["--warnings", "--mode", "record", "--dir=/--odd", "--trace-at-exit=0"]
    script = 'echo $CUDAGUARD_WARNINGS $CUDAGUARD_MODE $CUDAGUARD_DIR $CUDAGUARD_TRACE_AT_EXIT "$@"'
    result = cudaguard("run", *flags, "sh", "-c", script, "sh", "--mode=off", "--", "-h")
    assert result.stdout == "1 record /--odd 0 --mode=off -- -h\n"


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("", "no command"),
        ("--warnings --", "no command"),
        ("--fast touch ran", "'--fast' is not an option"),
        ("--mode fast touch ran", "--mode cannot be 'fast'. Valid: block, record, off"),
        ("--history=0 touch ran", "a whole number from 1"),
        ("--hang-seconds= touch ran", "a number of seconds"),
        ("--warnings=2 touch ran", "0 or 1"),
        ("--values 0 touch ran", "write that as --values=0"),
        ("--junit -- touch ran", "--junit needs a value"),
        ("--mode", "--mode needs a value"),
        ("--dir --warnings touch ran", "--dir needs a value"),
        ("-xy touch ran", "'-xy' is not an option"),
        ("--require-cuda=0 touch ran", "'--require-cuda=0' is not an option"),
        ("--suppress mem-*,typo touch ran", "'typo' matches none"),
        ("--junit . touch ran", "cannot write the JUnit file '.'"),
    ],
)
def test_a_wrong_command_line_runs_nothing(cudaguard, tmp_path, arguments, words):
    assert_exits(cudaguard("run", *arguments.split()), 2, words)
    assert not (tmp_path / "ran").exists()


def test_a_command_that_cannot_start_gets_the_shells_statuses(cudaguard):
    assert_exits(cudaguard("run", "no-such-command"), 127, "cannot run 'no-such-command'")
    assert_exits(cudaguard("run", os.devnull), 126, "Permission denied")


@pytest.mark.parametrize(("name", "advice"), [("train.py", "'python'"), ("a.out", "'./'")])
def test_a_file_that_is_no_command_gets_advice(cudaguard, tmp_path, name, advice):
    (tmp_path / name).touch()
    assert_exits(cudaguard("run", name), 127, f"put {advice} before it")


def test_own_code_may_be_repeated_and_replaces_the_variable(cudaguard):
    words = ["--own-code", "a", "--own-code=b,c", "printenv", "CUDAGUARD_OWN_CODE"]
    assert cudaguard("run", *words, CUDAGUARD_OWN_CODE="old").stdout == "a,b,c\n"


def test_verdicts_that_the_command_captured_are_repeated_before_the_closing_line(cudaguard):
    children = [python("overrun(); crash()"), python("start(); fault(716)")]
    result = cudaguard.run(f"for child in {children}: subprocess.run(child, capture_output=True)")
    verdicts = [message for message in result.messages if "\n  trace " in message]
    for words in ("cuMemsetD8", "CUDA error 700", "CUDA error 716"):
        assert any(words in verdict for verdict in verdicts), result.explain(f"no {words}")
    assert len(verdicts) == 3
    assert closing_line(result).startswith("cudaguard: guarded 2 processes")


def test_a_repeated_verdict_is_the_same_as_the_first(cudaguard):
    first, again = cudaguard.run("crash()").messages[:2]
    assert "fake_fault" in first and again == first
