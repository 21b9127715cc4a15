"""The small subcommands, the help and the man page."""

import re
import shutil
import subprocess

import pytest

from gen.definitions import rules
from support.command import Command, assert_exits
from support.guarded import ROOT


def test_version_and_usage(cudaguard):
    assert re.fullmatch(r"cudaguard \d+\.\d+\.\d+\n", cudaguard("--version").stdout)
    assert_exits(cudaguard(), 2, "Usage:")
    assert_exits(cudaguard("ran\x1b"), 2, "is not a subcommand")
    assert_exits(cudaguard("python", "train.py"), 2, "start with 'cudaguard run'")
    assert_exits(cudaguard("install-kernel"), 2, "python -m cudaguard install-kernel")
    assert "On unless --values=0" in " ".join(cudaguard("run", "--help").stdout.split())
    assert_exits(cudaguard("doctor", "now"), 2, "'now'")


@pytest.mark.parametrize("subcommand", ["run", "show", "replay", "doctor", "rules"])
def test_the_manuals_have_every_option_in_the_help(cudaguard, installation, subcommand):
    assert f"  {subcommand} " in cudaguard("--help").stdout
    result = cudaguard(subcommand, "--help")
    assert result.returncode == 0 and result.stdout.startswith(f"Usage: cudaguard {subcommand}")
    page = (installation / "share/man/man1/cudaguard.1").read_text().replace("\\-", "-")
    for flag in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", result.stdout, re.MULTILINE):
        assert flag in page


def test_rules_lists_and_explains_the_catalogue(cudaguard):
    listed = [line.split() for line in cudaguard("rules").stdout.splitlines()]
    assert listed == [[rule.id, rule.severity, rule.family] for rule in rules()]
    rule = rules()[0]
    explained = cudaguard("rules", rule.id.upper()).stdout.split()
    assert explained == [rule.id, rule.severity, rule.family, *rule.text.split()]
    assert_exits(cudaguard("rules", "typo"), 2, "'typo' matches no rule")


def test_doctor_lists_gpus_and_libraries(cudaguard, tmp_path):
    wheel = tmp_path / "site[1]/nvidia/cudnn/lib/libcudnn.so.8"
    wheel.parent.mkdir(parents=True)
    wheel.touch()
    result = cudaguard(
        "doctor", FAKE_CUDA_DEVICES=2, PYTHONPATH=tmp_path / "site[1]", CUDAGUARD_TRACE_AT_EXIT=1
    )
    assert result.returncode == 0, result.stdout
    result.assert_silent()
    for row in (
        "ok +preload +/.*/moved/lib/cudaguard/libcudaguard.so",
        "ok +driver +CUDA 13.0",
        "ok +GPU +1: Fake GPU, 16.0 GiB",
        "ok +launches",
        f"ok +cuBLAS +{re.escape(str(ROOT))}/build/fake/libcublas.so.13",
        f"note +cuDNN +{re.escape(str(wheel))}; only the kernels",
    ):
        assert re.search(f"^{row}", result.stdout, re.MULTILINE), result.stdout


@pytest.mark.parametrize(
    "variables, row",
    [
        ({"FAKE_CUDA_DEVICES": 0}, "GPU +none is usable.*NO_DEVICE"),
        ({"FAKE_CUDA_VERSION": 11080}, "driver +CUDA 11.8"),
        ({"CUDAGUARD_MODE": "off"}, "mode"),
    ],
)
def test_doctor_names_a_problem(cudaguard, variables, row):
    result = cudaguard("doctor", **variables)
    assert result.returncode == 1
    assert re.search(f"^PROBLEM +{row}", result.stdout, re.MULTILINE), result.stdout


@pytest.mark.parametrize(
    "options, variables, row",
    [
        ([], {"FAKE_CUDA_REPLIES": "refused"}, "ok +internals +known.*--use-gpu"),
        ([], {"FAKE_CUDA_BRANCH": 999}, "note +internals .*driver 999"),
        (["--use-gpu"], {}, "ok +internals +the kernel driver answers"),
        (["--use-gpu"], {"CUDAGUARD_INTERNALS": 0}, "note +internals .*INTERNALS=0"),
        (["--use-gpu"], {"FAKE_CUDA_REPLIES": "forbidden"}, "note +internals .*refused"),
        (["--use-gpu"], {"FAKE_CUDA_WITHOUT": "cuMemAlloc"}, "note +internals +not tried"),
    ],
)
def test_doctor_says_what_a_fault_would_tell(cudaguard, options, variables, row):
    result = cudaguard("doctor", *options, **variables)
    assert result.returncode == 0
    assert re.search(f"^{row}", result.stdout, re.MULTILINE), result.stdout


def test_a_broken_installation_is_noticed(installation, tmp_path):
    copy = shutil.copytree(installation, tmp_path / "copy")
    cudaguard = Command(copy / "bin/cudaguard", tmp_path)
    library = copy / "lib/cudaguard/libcudaguard.so"
    library.write_text("not a library")
    result = cudaguard("doctor")
    assert result.returncode == 1 and "the loader did not load" in result.stdout
    library.unlink()
    assert_exits(cudaguard("run", "true"), 125, "libcudaguard.so is neither in")


@pytest.mark.parametrize("ignores_the_signal", [False, True])
def test_doctor_says_nothing_when_its_reader_leaves(cudaguard, ignores_the_signal):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [cudaguard.path, "doctor"]
    with subprocess.Popen(command, restore_signals=not ignores_the_signal, **pipes) as doctor:
        doctor.stdout.readline()
        doctor.stdout.close()
        assert doctor.stderr.read() == b""
