"""The lines of kernels written in Python. Small classes stand in for those of Triton and JAX."""

import json

import pytest

from support.explain import Process, explain, facts, launch
from support.guarded import ROOT, marked_line, needs_helper
from support.programs import run_python

PRELUDE = """
import collections, json, types
from modes.prelude import *
class JITFunction:
    def __init__(self, fn):
        self.fn = fn
DebugInfo = collections.namedtuple("DebugInfo", "traced_for func_src_info")
for name, kind in ("triton.runtime.jit", JITFunction), ("jax._src.linear_util", DebugInfo):
    sys.modules[name] = types.ModuleType(name)
    setattr(sys.modules[name], kind.__name__, kind)
"""
TRITON = """
@JITFunction
def fake_fault(table, ids, out):  # DEFINITION
    row = tl.load(ids + tl.program_id(0))  # IDS
    pointers = table + row * 128
    pointers += tl.arange(0, 128)[None, :]
    values = tl.load(pointers, mask=row >= 0)  # TABLE
    tl.store(out + row, values)  # OUT
"""
PALLAS = """
def fake_fault(ids, table, out):
    row = ids[0]  # IDS
    out[...] = 2 * (  # OUT
        table[row, :]  # TABLE
    )
place = f"fake_fault at {__file__}:{fake_fault.__code__.co_firstlineno}"
traced = DebugInfo("pallas_call kernel", place), DebugInfo("jit", "fake_fault at other.py:1")
"""
ASK = """
sys.path.append(os.environ["ROOT"])
from shim.preload.frameworks.kernel_lines import answer
print(json.dumps([answer({"kernel": "fake_fault", "parameters": 3} | q) for q in QUESTIONS]))
"""


def buffer(parameter=None, argument=0, remote=0, known=True):
    return {"parameter": parameter, "argument": argument, "remote": remote, "known": known}


@pytest.fixture
def ask(tmp_path):
    """For each question, the markers of the lines that are given."""

    def run(kernel, *questions):
        source = PRELUDE + kernel + ASK.replace("QUESTIONS", repr(questions))
        ran = run_python(tmp_path, source, env={"ROOT": ROOT}, guarded=False)
        lines = ["", *(tmp_path / "program.py").read_text().splitlines()]
        assert ran.returncode == 0, ran.stderr
        places = [answer and answer["place"] for answer in json.loads(ran.stdout)]
        frames = [[place, *place.get("alternatives", [])] if place else [] for place in places]
        return [[lines[frame["line"]].partition("# ")[2] for frame in each] for each in frames]

    return run


def test_triton_access_is_followed_from_its_parameter(ask):
    assert ask(
        TRITON,
        {"access": "read", "buffers": [buffer("table")]},
        {"access": "read", "buffers": [buffer("ids")]},
        {"access": "write"},
        {"access": "read"},
        {"access": "write", "buffers": [buffer("ids")]},
        {},
    ) == [["TABLE"], ["IDS"], ["OUT"], ["IDS", "TABLE"], ["DEFINITION"], ["DEFINITION"]]


def test_the_line_of_the_nearest_buffer_comes_first(ask):
    distances = {"ids": 9, "table": 5, "out": 1}
    buffers = [buffer(name, remote=remote, known=False) for name, remote in distances.items()]
    assert ask(TRITON, {"access": "read", "buffers": buffers}) == [["TABLE", "IDS"]]


def test_pallas_access_is_followed_from_its_position(ask):
    read = {"access": "read", "buffers": [buffer(argument=1)]}
    assert ask(PALLAS, read, {"access": "write", "kernel": "fake_fault_2"}) == [["TABLE"], ["OUT"]]


def test_namesakes_give_no_line(ask):
    assert ask(TRITON + "first = fake_fault\n" + TRITON, {}) == [[]]


def test_verdict_quotes_the_kernel(tmp_path):
    needs_helper()
    run = run_python(tmp_path, PRELUDE + TRITON + "bad()\nsynchronize()")
    line = marked_line(tmp_path / "program.py", "DEFINITION")
    assert f"defined at  program.py:{line} in fake_fault:  def fake_fault(table," in run.verdict


@pytest.mark.parametrize(("space", "access"), [("global", "read"), ("shared", None)])
def test_an_exception_in_global_memory_is_an_access_too(space, access):
    asked = []
    exception = {"kind": "invalid-address-space", "space": space, "operation": "read"}
    process = Process({}, {"kernel_lines": lambda question: asked.append(question) or {}})
    explain(facts(launch("lookup"), exception=exception), process)
    assert [question.get("access") for question in asked] == [access]
