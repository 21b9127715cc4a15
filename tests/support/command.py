"""Runs the installed `cudaguard` over the fake driver, as a user would."""

import os
import subprocess
import sys
import textwrap
import xml.etree.ElementTree as ElementTree

from support.guarded import ROOT, run
from support.programs import FAKES

FAKE_ENVIRONMENT = {
    "LD_LIBRARY_PATH": str(FAKES),
    "PYTHONPATH": str(ROOT / "tests"),
    "CUDAGUARD_REPLAY": "off",
}

_PRELUDE = """\
import os, signal, subprocess, sys, time
from support.cuda import *
def work(launches=1):
    start()
    for _ in range(launches):
        assert launch(kernel("fake_nop")) == 0
def crash():
    start()
    fault()
def overrun():
    start()
    cu("cuMemsetD8_v2", alloc(64), 0, 65)
"""


def python(source):
    """The command for a program that has support.cuda and a few shorthands."""
    return [sys.executable, "-S", "-c", _PRELUDE + textwrap.dedent(source)]


def clean_environment():
    """For tools that must not take the settings of the make or the shim around the tests."""
    inherited = ("MAKE", "MFLAGS", "CUDAGUARD_", "_CUDAGUARD_", "LD_PRELOAD", "DESTDIR", "PREFIX")
    return {name: value for name, value in os.environ.items() if not name.startswith(inherited)}


def succeed(*command, cwd=ROOT, **variables):
    """Returns what the command printed."""
    result = subprocess.run(
        command, cwd=cwd, env=clean_environment() | variables, capture_output=True, text=True
    )
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
    return result.stdout + result.stderr


class Command:
    def __init__(self, path, folder):
        self.path = path
        self.folder = folder

    def __call__(self, *arguments, **variables):
        environment = FAKE_ENVIRONMENT | variables
        return run([self.path, *arguments], self.folder, guarded=False, env=environment)

    def run(self, source, *options, **variables):
        return self("run", *options, "--", *python(source), **variables)

    def start(self, source, *options, **how):
        return subprocess.Popen(
            [self.path, "run", *options, "--", *python(source)],
            cwd=self.folder,
            env=clean_environment() | FAKE_ENVIRONMENT,
            **how,
        )


def closing_line(result):
    return result.stderr.splitlines()[-1]


def assert_exits(result, status, *fragments):
    assert result.returncode == status, result.explain(f"expected status {status}")
    for fragment in fragments:
        assert fragment in result.stderr, result.explain(f"{fragment!r} was not said")


def junit_failures(path):
    """The <failure> elements, after checking the suite's own counts."""
    suite = ElementTree.parse(path).getroot().find("testsuite")
    failures = suite.findall("testcase/failure")
    assert int(suite.get("failures")) == len(failures)
    assert int(suite.get("tests")) == len({case.get("name") for case in suite.iter("testcase")})
    return failures
