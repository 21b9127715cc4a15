"""Triton's callers and CuPy's source text, from stand-ins for their objects."""

import sys
from types import ModuleType

import pytest

from shim.preload.frameworks import kernel_source

KERNELS = """\
def pick(table, rows):
    return tl.load(table + rows)
def both(table, rows):
    return pick(table, rows)
def gather(out, table, rows):
    a = both(table, rows)
    b = both(table, rows + 1)
"""
LOAD = "\tld.global.b32 { %r1 }, [ %rd3 + 0 ];\n"
CUPY_FILE = f"/tmp/gone/{'3f' * 20}.cubin.cu"
CODE = "__global__ void raw(float *to)\n{\n    to[9] = 1;\n}"


def located(*lines):
    chain = " @[ ".join(f"kernels.py:{line}:4" for line in lines) + " ]" * (len(lines) - 1)
    return f"\t.loc\t1 {lines[0]} 4   // {chain}\n"


@pytest.fixture
def triton_frames(tmp_path, monkeypatch):
    class CompiledKernel:
        pass

    module, path = ModuleType("compiler"), tmp_path / "kernels.py"
    module.CompiledKernel = CompiledKernel
    monkeypatch.setitem(sys.modules, "triton.compiler.compiler", module)
    path.write_text(KERNELS)

    def ask(ptx):
        kernel = CompiledKernel()
        kernel.name, kernel.asm = "gather", {"ptx": f'{ptx}\t.file\t1 "{path}"\n'}
        frames = kernel_source.answer({"kernel": "gather", "file": str(path), "line": 2})["frames"]
        assert all(frame["file"] == str(path) for frame in frames)
        return [(frame["function"], frame["line"]) for frame in frames]

    return ask


def test_callers_are_those_of_the_access_and_not_of_other_code_on_its_line(triton_frames):
    ptx = located(2, 4, 7) + "\tadd.s64 %rd3, %rd6, %rd8;\n" + located(2, 4, 6) + LOAD
    assert triton_frames(ptx) == [("pick", 2), ("both", 4), ("gather", 6)]


def test_of_two_ways_to_a_line_only_the_common_callers_are_given(triton_frames):
    ptx = located(2, 4, 6) + LOAD + located(2, 4, 7) + LOAD
    assert triton_frames(ptx) == [("pick", 2), ("both", 4)]


@pytest.mark.parametrize(
    ("sources", "frames"),
    [
        ({CODE}, [{"file": "<CuPy source>", "line": 3, "text": "    to[9] = 1;"}]),
        ({CODE, CODE + "\n"}, []),
    ],
)
def test_cupys_line_is_quoted_if_one_source_has_the_kernel(monkeypatch, sources, frames):
    monkeypatch.setattr(kernel_source, "cupy_sources", lambda _: set(sources))
    assert kernel_source.answer({"kernel": "raw", "file": CUPY_FILE, "line": 3})["frames"] == frames


def test_cupys_line_is_placed_in_the_file_that_has_its_string(tmp_path, monkeypatch):
    path = tmp_path / "main.py"
    path.write_text(f'import cupy\nSOURCE = """{CODE}"""\n')
    frame = type("Frame", (), {"f_code": compile("", str(path), "exec")})
    monkeypatch.setattr(kernel_source, "cupy_sources", lambda _: {CODE})
    monkeypatch.setattr(kernel_source, "stacks", lambda: {1: [frame]})
    found = kernel_source.answer({"kernel": "raw", "file": CUPY_FILE, "line": 3})
    assert found["frames"] == [{"file": str(path), "line": 4}]
