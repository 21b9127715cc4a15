"""Where the trace goes, when folders and stderr misbehave."""

import json
import os

import pytest

from support.guarded import load_trace
from support.programs import run_python
from support.traces import succeeded, verdict_rows

FAULT = "start(); print(fault(), cu('cuCtxSynchronize'))"


@pytest.fixture
def unwritable(tmp_path):
    """Under a regular file, since root may write anywhere else."""
    (tmp_path / "file").touch()
    return tmp_path / "file" / "folder"


def test_folder_is_made_on_demand_and_ignores_chdir(tmp_path):
    source = """
        start()
        assert not os.path.exists("runs")
        os.mkdir("elsewhere"), os.chdir("elsewhere")
        fault(), cu("cuCtxSynchronize")
    """
    process = succeeded(run_python(tmp_path, source, dir="runs/7/")).trace["process"]
    assert os.listdir(tmp_path / "runs/7") == [f"cudaguard-{process['host']}-{process['pid']}.json"]


def test_unwritable_folder_falls_back_to_the_temporary_one(tmp_path, unwritable):
    run = run_python(tmp_path, FAULT, dir=unwritable, env={"TMPDIR": tmp_path / "temporary"})
    (path,) = (tmp_path / "temporary").iterdir()
    assert verdict_rows(run, "trace") == [f"{path} (cannot write in {unwritable}: Not a directory)"]
    assert run.trace["later_errors"]


def test_last_resort_is_stderr_and_only_once(tmp_path, unwritable):
    run = succeeded(run_python(tmp_path, FAULT, dir=unwritable, env={"TMPDIR": unwritable}))
    (line,) = [line for line in run.stderr.split("\n") if line.startswith("{")]
    (tmp_path / "printed.json").write_text(line)
    assert load_trace(tmp_path / "printed.json")["error"]["code"] == 700
    assert verdict_rows(run, "trace")[0].startswith("printed on stderr")


def test_trace_on_stderr_has_no_control_characters(tmp_path, unwritable):
    source = r"start(); launch(kernel('fake_fault\x1b[2J\x9b2J\x7f\u202e'), 'iI', 700, 0)"
    run = run_python(tmp_path, source, dir=unwritable, env={"TMPDIR": unwritable})
    assert run.stderr.replace("\n", "").isprintable()
    (call,) = json.loads(run.stderr.split("\n")[0])["culprit"]["calls"]
    assert call["kernel"]["name"] == "fake_fault\x1b[2J\x9b2J\x7f\u202e"


def test_deleted_working_directory(tmp_path):
    source = f"os.mkdir('gone'), os.chdir('gone'), os.rmdir('../gone'); {FAULT}"
    run = run_python(tmp_path, source, env={"TMPDIR": tmp_path})
    assert succeeded(run).trace["error"]["code"] == 700


def test_full_disk_leaves_no_half_trace_and_kills_nobody(tmp_path):
    source = f"""
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        {FAULT}
    """
    run = succeeded(run_python(tmp_path, source, env={"TMPDIR": tmp_path}))
    assert (run.stdout, os.listdir(tmp_path)) == ("700 700\n", ["program.py"])


def test_namesakes_are_never_overwritten(tmp_path):
    source = f"""
        stem = f"cudaguard-{{os.uname().nodename}}-{{os.getpid()}}"
        os.link("theirs", stem + ".json")
        os.symlink("theirs", stem + "-2.json")
        {FAULT}
    """
    run_python(tmp_path, FAULT)
    theirs = next(tmp_path.glob("cudaguard-*.json")).rename(tmp_path / "theirs")
    before = theirs.read_bytes()
    run = run_python(tmp_path, source)
    (ours,) = [path for path in tmp_path.glob("cudaguard-*") if path.read_bytes() != before]
    assert ours.name.endswith("-3.json") and verdict_rows(run, "trace") == [str(ours)]
    assert theirs.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    ["os.close(2)", "os.close(0), os.close(2)", "r, w = os.pipe(); os.dup2(w, 2), os.close(r)"],
)
def test_broken_stderr_harms_neither_program_nor_trace(tmp_path, damage):
    source = f"import signal; signal.signal(signal.SIGPIPE, signal.SIG_DFL); {damage}; {FAULT}"
    run = succeeded(run_python(tmp_path, source, history="mistyped"))
    assert (run.stdout, run.trace["error"]["code"]) == ("700 700\n", 700)


def test_process_that_is_out_of_descriptors_still_gets_a_verdict(tmp_path):
    source = """
        import resource
        start()
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
        print(fault())
    """
    run = succeeded(run_python(tmp_path, source))
    assert run.stdout == "700\n" and "fake_fault" in verdict_rows(run, "kernel")[0]
    assert "Too many open files" in verdict_rows(run, "trace")[0]
