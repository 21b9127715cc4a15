"""One trace in the terminal."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest

from support.bundles import pack
from support.guarded import ROOT, load_trace
from support.native import compile_c, run_native
from support.programs import FAKES, run_python
from support.show import COMMAND, FORMATS, RELEASED, rows, sample, save, show

# What every later release must still say of the traces of earlier ones.
RELEASED_TRACES = {
    "v1-fault.json": ["CUDA error 700", "program.py:8", "1024 bytes into a block of 4096 bytes"],
    "v1-candidates.json": ["fake_delay_innocent", "(2 of 2)", "cuCtxSynchronize"],
    "v1-graph.json": ["program.py:7", "freed at program.py:9", "[graph-freed-memory]"],
    "v1-hang.json": ["possible hang", "fake_wait_flag"],
    "v1-finding.json": ["error [mem-overrun] in cublasSgemm_v2", "m=4  n=4  k=5"],
    "v1-exit.json": ["no fault", "fake_nop"],
}


@pytest.mark.parametrize("path", sorted(RELEASED.iterdir()), ids=lambda path: path.name)
def test_released_traces_still_open(path):
    load_trace(path)
    for flags in FORMATS.values():
        report = show(*flags, path).stdout
        for text in RELEASED_TRACES[path.name]:
            assert text in report


def test_verdict_is_the_one_that_the_process_printed(tmp_path):
    run = run_python(tmp_path, 'start(); launch(kernel("fake_store"), "Pif", alloc(64), 2**30, 1)')
    assert show(tmp_path).stdout.startswith(run.verdict + "\n\n")


def test_framework_frames_are_folded(tmp_path):
    trace = sample()
    trace["culprit"]["calls"][0]["python_stack"][:0] = [
        {"file": f"/v/site-packages/{package}/ops.py", "line": 1, "function": "inner"}
        for package in ("triton", "torch", "torch")
    ]
    path = save(trace, tmp_path)
    assert "    ... 3 frames in triton, torch\n    program.py:8 in" in show(path).stdout
    assert show("--all-frames", path).stdout.count("torch/ops.py:1 in inner") == 2


def test_recent_calls_stay_near_the_culprit_and_fold_repeats(tmp_path):
    source = """
        from modes.prelude import *
        same, others = kernel("fake_nop_same"), [kernel(f"fake_nop_{i}") for i in range(30)]
        guilty = kernel("fake_fault")
        hold()
        for _ in range(20): launch(same)
        launch(guilty, "iI", 700, 0)
        for other in others: launch(other)
        release(), synchronize()
    """
    run_python(tmp_path, source, mode="record")
    section = show("--calls=4", tmp_path).stdout.split("oldest first\n")[1].split("\n\n")[0]
    _, same, guilty, after, rest = section.split("\n")
    assert "fake_nop_same" in same and same.endswith("(20 times)")
    assert guilty.startswith("> culprit") and "fake_fault" in guilty
    assert "fake_nop_0" in after and rest.endswith("later calls")


def test_the_quoted_line_outlives_its_file_and_an_edited_file_is_not_opened(tmp_path):
    run_python(tmp_path, "start()\ndef inner():\n    fault()  # first\ninner()  # second")
    assert "# second" in show(tmp_path).stdout
    quoted = rows(show(tmp_path).stdout, "launched at")[0]
    assert ":  " in quoted
    (tmp_path / "program.py").write_text("innocent()\n" * 9)
    assert rows(show(tmp_path).stdout, "launched at") == [quoted]
    assert "innocent" not in show(tmp_path).stdout
    assert "innocent" in show(tmp_path, "--sources").stdout


@pytest.fixture
def stripped(tmp_path):
    """The trace of a program without debug information, and a copy of the program with it."""
    (tmp_path / "symbols").mkdir()
    sources = (ROOT / "tests/demo/bad_store.c", FAKES / "libcuda.so.1")
    full = compile_c(tmp_path / "symbols/program", *sources, '-DKERNEL="fake_store"')
    subprocess.run(["strip", "-g", full, "-o", tmp_path / "program"], check=True)
    assert "build with -g" in run_native(tmp_path, tmp_path / "program").verdict
    return full


def has_line(*arguments):
    place = rows(show(*arguments).stdout, "launched at")[0]
    return bool(re.search(r"bad_store\.c:\d+ in main:  CUresult launch =", place))


def test_native_frames_get_lines_from_a_folder_of_symbols(tmp_path, stripped):
    assert not has_line(tmp_path)
    assert has_line(tmp_path, "--symbols", stripped.parent)


def test_short_of_memory_the_report_is_whole_or_the_shortage_is_named(tmp_path, stripped):
    def within(kibibytes):
        limit = f'ulimit -v {kibibytes}; exec "$@"'
        command = ["sh", "-c", limit, "-", COMMAND, "show", "--symbols", stripped.parent, tmp_path]
        return subprocess.run(command, capture_output=True, text=True)

    [path] = tmp_path.glob("cudaguard-*.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"more": [[0] * 100] * 100}))
    whole, failures = within("unlimited").stdout, 0
    started = [result for result in map(within, range(4000, 16000, 60)) if result.returncode < 127]
    for result in started:
        if result.returncode > 0:
            failures += 1
            assert re.search("memory|failed to map", result.stderr), result.stderr
        elif result.returncode == 0:
            assert result.stdout == whole
    assert 0 < failures < len(started)


def test_module_rebuilt_since_the_fault_is_not_used(tmp_path, stripped):
    shutil.copy2(stripped, tmp_path / "program")
    assert has_line(tmp_path)
    sources = (ROOT / "tests/demo/bad_store.c", FAKES / "libcuda.so.1")
    compile_c(tmp_path / "program", *sources, '-DKERNEL="fake_stork"')
    assert not has_line(tmp_path)


def test_another_program_of_the_same_name_is_not_used(tmp_path, stripped):
    source = tmp_path / "other.c"
    source.write_text("volatile int x; void other(void) {" + "x++;" * 2000 + "} int main(void) {}")
    compile_c(stripped, source)
    assert "other.c" not in show(tmp_path, "--symbols", stripped.parent).stdout


@pytest.mark.parametrize(("no_colour", "is_coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(no_colour, is_coloured):
    ours, theirs = pty.openpty()
    command = [COMMAND, "show", "--calls=0", RELEASED / "v1-exit.json"]
    subprocess.run(command, stdout=theirs, env={"TERM": "xterm", "NO_COLOR": no_colour}, check=True)
    assert (b"\x1b[" in os.read(ours, 4096)) == is_coloured
    os.close(ours), os.close(theirs)


def test_standard_input_and_an_output_file(tmp_path):
    trace = (RELEASED / "v1-fault.json").read_text()
    assert show("-", "-o", tmp_path / "report", input=trace).stdout == ""
    assert "fake_store" in (tmp_path / "report").read_text()
    assert "cannot be written" in show("-", "-o", "/dev/full", input=trace, status=2).stderr


def test_a_trace_is_never_overwritten(tmp_path):
    first, second = (save(sample(), tmp_path, f"cudaguard-{n}.json") for n in (1, 2))
    assert "not overwritten" in show("-o", first, second, status=2).stderr
    assert first.read_text() == second.read_text()


def test_nor_is_a_bundle_which_a_glob_puts_first(tmp_path):
    bundle = tmp_path / "cudaguard-1.bundle"
    bundle.write_bytes(pack())
    assert "is a bundle, and" in show("-o", bundle, save(sample(), tmp_path), status=2).stderr
    assert bundle.read_bytes() == pack()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a trace"),
        (["--pdf", "x"], "'--pdf' is not an option"),
        (["x", "-o"], "-o needs a value"),
        (["--html", "--markdown", "x"], "choose one"),
        (["--calls", "many", "x"], "not 'many'"),
        (["--symbols", "/dev/null", "x"], "takes a folder"),
    ],
)
def test_usage_errors(arguments, message):
    assert message in show(*arguments, status=2).stderr
