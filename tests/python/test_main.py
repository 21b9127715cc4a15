"""`python -m cudaguard`."""

import json
import signal
import sys

import pytest

from support.command import assert_exits, closing_line
from support.guarded import run
from support.package import PACKAGE_ENVIRONMENT, write_program

DESCRIBE = """
    import cudaguard, signal
    env = {k: v for k, v in os.environ.items() if k.startswith("CUDAGUARD_")}
    say([cudaguard.is_active(), __name__, sys.argv[1:], sys.flags.optimize, sys._xoptions, env])
    sys.exit(3)
"""


@pytest.fixture
def python(tmp_path):
    def python(*words, **variables):
        environment = PACKAGE_ENVIRONMENT | variables
        return run([sys.executable, "-S", *words], tmp_path, guarded=False, env=environment)

    return python


def test_a_fault_ends_with_86_and_its_traceback_has_the_verdict(python, tmp_path):
    # Neither cudaguard nor any framework is imported.
    source = "from support.cuda import *\nstart()\nraise RuntimeError(f'CUDA error {fault()}')"
    (tmp_path / "train.py").write_text(source)
    result = python("-m", "cudaguard", "train.py")
    assert_exits(result, 86, f"RuntimeError: CUDA error 700\n{result.verdict}\n")
    assert "fake_fault" in result.verdict and closing_line(result).startswith("cudaguard:")


@pytest.mark.parametrize(
    ("flags", "program"),
    [
        (["-OO", "-X", "a=b", "-m", "cudaguard"], ["program.py"]),
        (["-Xa=b", "-OOm", "cudaguard"], ["-m", "program"]),
        (["-OO", "-Xa=b", "-mcudaguard"], ["--", "program.py"]),
    ],
)
def test_each_word_goes_to_whom_it_belongs(python, tmp_path, flags, program):
    write_program(tmp_path, DESCRIBE)
    options = ["--mode", "record", "--warnings", "--hist", "9", "--values=0"]
    arguments = ["--mode", "", "-m", "--", "a b"]
    result = python(*flags, *options, *program, *arguments)
    assert_exits(result, 3)
    settings = {"MODE": "record", "WARNINGS": "1", "HISTORY": "9", "VALUES": "0", "NOTES": "on"}
    settings = {f"CUDAGUARD_{name}": value for name, value in settings.items()}
    *facts, variables = json.loads(result.stdout)
    assert facts == [True, "__main__", arguments, 2, {"a": "b"}]
    assert variables.items() >= settings.items()


@pytest.mark.parametrize(("given", "notes"), [("", "on"), ("off", "off")])
def test_notes_are_on_unless_the_variable_has_a_value(python, given, notes):
    source = "import os; print(os.environ['CUDAGUARD_NOTES'])"
    assert python("-m", "cudaguard", "-c", source, CUDAGUARD_NOTES=given).stdout == f"{notes}\n"


def test_a_death_by_signal_is_passed_on(python):
    result = python("-m", "cudaguard", "-c", "import os; os.kill(os.getpid(), 15)")
    assert result.returncode == -signal.SIGTERM


def test_subcommands_are_the_commands_unless_a_script_has_the_name(python, tmp_path):
    assert "mem-overrun" in python("-m", "cudaguard", "rules").stdout
    (tmp_path / "rules").write_text("print('mine')")
    assert python("-m", "cudaguard", "rules").stdout == "mine\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "there is no program to run"),
        (["--mode", "fast", "a.py"], "--mode cannot be 'fast'"),
        (["--nothing", "a.py"], "'--nothing' is not an option"),
        (["--mode", "a.py"], "--mode cannot be 'a.py'"),
        (["--mode"], "--mode needs a value"),
        (["--fence", "env", "a b"], "-m cudaguard run --fence -- env 'a b'"),
        (["missing.py"], "can't open file"),
        (["install-kernel", "--mode", "fast"], "--mode cannot be 'fast'"),
        (["install-kernel", "--name", "../up"], "must be letters"),
        (["install-kernel"], "-m pip install ipykernel"),
    ],
)
def test_wrong_usage_is_named(python, words, message):
    assert_exits(python("-m", "cudaguard", *words), 2, message)
