import textwrap

import pytest

from support.guarded import run
from support.programs import FAKES
from support.pytest_run import PLUGIN_ENVIRONMENT, PYTEST

# In record mode crash() returns before its kernel faults.
GPU = """\
import logging, os, signal, subprocess, sys, time, unittest, warnings
import pytest
from support.cuda import *
def work():
    start()
    assert launch(kernel("fake_nop")) == 0 == cu("cuCtxSynchronize")
def crash():
    start()
    return launch(kernel("fake_fault"), "iI", 700, 20_000)
def overrun():
    start()
    cu("cuMemsetD8_v2", alloc(64), 0, 65)
def note(word):
    with open("notes", "a") as notes:
        print(word, file=notes)
"""


class Project:
    environment = PLUGIN_ENVIRONMENT | {"LD_LIBRARY_PATH": str(FAKES), "PYTEST_XDIST_WORKER": ""}

    def __init__(self, folder):
        self.folder = folder
        (folder / "pytest.ini").write_text("[pytest]\n")
        (folder / "gpu_work.py").write_text(GPU)

    def write(self, **files):
        for name, source in files.items():
            text = "from gpu_work import *\n" + textwrap.dedent(source)
            (self.folder / f"{name}.py").write_text(text)

    def run(self, *arguments, command=PYTEST, **variables):
        environment = self.environment | variables
        return run([*command, *arguments], self.folder, guarded=False, env=environment)

    def guard(self, *arguments, **how):
        return self.run("--cudaguard", *arguments, **how)

    @property
    def notes(self):
        return (self.folder / "notes").read_text().split()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
