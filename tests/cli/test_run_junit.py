"""`cudaguard run --junit`."""

import os
import subprocess

import pytest

from support.command import assert_exits, junit_failures, python


def test_a_healthy_run_passes_in_a_new_folder(cudaguard, tmp_path):
    assert_exits(cudaguard.run("work(2)", "--junit", "reports/gpu/result.xml"), 0)
    report = tmp_path / "reports/gpu/result.xml"
    assert junit_failures(report) == []
    assert "guarded 1 process, 2 launches" in report.read_text()


def test_each_failed_process_has_its_verdict(cudaguard, tmp_path):
    result = cudaguard.run(f"overrun(); subprocess.run({python('crash()')})", "--junit=result.xml")
    fault, finding = junit_failures(tmp_path / "result.xml")
    assert (fault.get("type"), finding.get("type")) == ("sticky error", "error finding")
    assert "CUDA error 700" in fault.get("message")
    assert [finding.text.strip(), fault.text.strip()] == result.messages[:2]


@pytest.mark.parametrize(
    "command, message",
    [
        ("false", "the command exited with status 1"),
        ("true", "no CUDA call was seen"),
        ("no-such-command", "cannot run 'no-such-command': No such file or directory"),
    ],
)
def test_other_failures_fail_too(cudaguard, tmp_path, command, message):
    cudaguard("run", "--require-cuda", "--junit=result.xml", command)
    [failure] = junit_failures(tmp_path / "result.xml")
    assert failure.get("message") == message


def test_any_name_gives_valid_xml_without_secrets(cudaguard, tmp_path):
    name = os.fsdecode(b"<a b='&\">]]>\x1b[2J\x01\xff\xef\xbf\xbf\xed\xa0\x80\xc3\xa9")
    program = python("start(); launch(kernel('fake_fault<T&>\\x1b\\uffff'), 'iI', 700, 0)")
    command = ["env", "TOKEN=hunter2hunter2", f"X={name}", *program]
    assert_exits(cudaguard("run", "--junit=result.xml", "--dir", name, *command), 86)
    [failure] = junit_failures(tmp_path / "result.xml")
    assert "fake_fault" in failure.text
    assert "<a b='&\">]]>" in failure.text
    assert "hunter2" not in (tmp_path / "result.xml").read_text()


def test_a_file_that_cannot_be_finished_fails_the_run(cudaguard):
    assert_exits(cudaguard.run("work()", "--junit=/dev/full"), 125, "No space left")


def test_a_forgotten_file_name_does_not_cost_the_program(cudaguard, tmp_path):
    (tmp_path / "app").write_text("#!/bin/sh\n")
    assert_exits(cudaguard("run", "--junit", "./app", "true"), 2, "'./app' is no XML")
    assert (tmp_path / "app").read_text() == "#!/bin/sh\n"
    for _ in range(2):
        assert_exits(cudaguard("run", "--junit", "result", "true"), 0)


def test_the_file_may_be_standard_output(cudaguard):
    with cudaguard.start("work()", "--junit=/dev/stdout", stdout=subprocess.PIPE) as process:
        assert b'failures="0"' in process.stdout.read()
