"""Native stacks. The cases are in native_cases.c, which makes some checks of its own."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import pytest

SOURCE = Path(__file__).resolve().with_name("native_cases.c")

needs_addr2line = pytest.mark.skipif(not shutil.which("addr2line"), reason="no addr2line")

# glibc has _dl_find_object only from 2.35.
on_each_system = pytest.mark.parametrize(
    "lacking", ["nothing", "libunwind.so.8", "_dl_find_object"]
)


class Frame(NamedTuple):
    module: str
    offset: int
    function: str
    file: str
    line: int


def parse(output):
    stacks = [[]]
    for text in output.splitlines():
        if text:
            module, offset, function, file, line = text.split("\t")
            stacks[-1].append(Frame(module, int(offset), function, file, int(line)))
        else:
            stacks.append([])
    return stacks[:-1]


def functions(stack):
    return [frame.function for frame in stack]


def line_marked(mark):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if f"/* line: {mark} */" in text)


@pytest.fixture(scope="module")
def program(build):
    return build(SOURCE, "native_cases")


def build_plugin(build, name, frame_bytes):
    return build(
        "plugin.c",
        f"libplugin_{name}.so",
        *("-shared", "-fno-toplevel-reorder", "-Wl,--build-id"),
        *(f"-DINNER=inner_{name}", f"-DFRAME_BYTES={frame_bytes}"),
    )


@pytest.fixture(scope="module")
def plugins(build):
    """Two libraries with the same return addresses, but different names and frame sizes."""
    return [build_plugin(build, "a", 256), build_plugin(build, "b", 1024)]


def fake_addr2line(folder, script):
    """Returns a PATH on which addr2line is this shell script."""
    tool = folder / "addr2line"
    tool.write_text(f"#!/bin/sh\n{script}\n")
    tool.chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


@on_each_system
def test_static_functions_are_named_and_own_frames_dropped(run, program, tmp_path, lacking):
    link = tmp_path / "link"
    link.symlink_to(program)
    [stack] = parse(run(link, "nested", PROBE_WITHOUT=lacking))
    assert functions(stack)[:3] == ["leaf", "nested", "main"]
    assert {frame.module for frame in stack[:3]} == {str(program.resolve())}


def test_only_a_missing_libunwind_is_a_problem(run, program):
    assert run(program, "problems") == ""
    assert "libunwind.so.8" in run(program, "problems", PROBE_WITHOUT="libunwind.so.8")


def test_warm_capture_neither_allocates_nor_calls_the_loader(run, program, lock_free_loader):
    run(program, "warm")


def test_deep_stack_keeps_its_innermost_frames(run, program):
    [stack] = parse(run(program, "deep"))
    assert functions(stack) == ["leaf", *["descend", "left"] * 64][:128]


def test_full_storage_drops_old_stacks_and_keeps_new_ones(run, program):
    stacks = parse(run(program, "overflow"))
    turns = [[name for name in functions(stack) if name in ("left", "right")] for stack in stacks]
    routes = [int("".join("01"[turn == "right"] for turn in route), 2) for route in turns]
    assert routes == [56000, 59999]


def test_unloaded_library_loaded_by_a_relative_path(run, program, plugins):
    library = plugins[0]
    [stack] = parse(run(program, "plugin", f"./{library.name}", cwd=library.parent))
    assert functions(stack)[:2] == ["inner_a", "plugin_entry"]
    assert stack[0].module == str(library.resolve())


def test_stripped_function_is_nameless_and_starts_no_addr2line(run, program, plugins, tmp_path):
    library = tmp_path / "libplugin.so"
    subprocess.run(["strip", "-o", library, plugins[0]], check=True)
    path = fake_addr2line(tmp_path, f'echo "$@" >>{tmp_path}/log')
    [stack] = parse(run(program, "plugin", library, PATH=path))
    assert functions(stack)[:2] == ["", "plugin_entry"]
    asked = (tmp_path / "log").read_text()
    assert program.name in asked
    assert library.name not in asked


@on_each_system
def test_reused_address_is_told_apart(run, program, plugins, lacking):
    first, second = parse(run(program, "reload", *plugins, PROBE_WITHOUT=lacking))
    assert first[0].offset == second[0].offset
    assert (first[0].module, first[0].function) == (str(plugins[0]), "inner_a")
    assert (second[0].module, second[0].function) == (str(plugins[1]), "inner_b")
    assert functions(first)[1:] == functions(second)[1:]


@on_each_system
def test_stack_that_looks_the_same_in_another_library(run, build, program, plugins, lacking):
    twin = build_plugin(build, "c", 256)
    _, second = parse(run(program, "reload", plugins[0], twin, PROBE_WITHOUT=lacking))
    assert (second[0].module, second[0].function) == (str(twin), "inner_c")


@on_each_system
def test_rebuilt_library_does_not_name_the_old_frames(run, program, plugins, tmp_path, lacking):
    copies = [shutil.copy(library, tmp_path) for library in plugins]
    first, second = parse(run(program, "reload", *copies, "rename", PROBE_WITHOUT=lacking))
    assert (first[0].module, first[0].function) == (copies[0], "")
    assert (second[0].module, second[0].function) == (copies[0], "inner_b")


@needs_addr2line
@pytest.mark.parametrize("arguments", [[], ["ignore SIGCHLD"]])
def test_source_lines_and_inlined_calls(run, program, arguments):
    stack, again, without_lines = parse(run(program, "lines", *arguments))
    assert [(frame.function, frame.file, frame.line) for frame in stack[:3]] == [
        (name, str(SOURCE), line_marked(name)) for name in ("inlined", "leaf", "lines")
    ]
    assert stack[0][:2] == stack[1][:2]
    assert again == stack
    assert without_lines[0] == stack[1]._replace(file="", line=0)


def test_inlined_call_does_not_take_the_name_around_it(run, program, tmp_path):
    answer = r"0x1\nf() [clone .isra.0]\na.h:4 (discriminator 2)\nf()\na.cpp:9\n"
    script = f"shift 6; for address; do printf '{answer}'; done"
    stack, _, _ = parse(run(program, "lines", PATH=fake_addr2line(tmp_path, script)))
    assert [frame[2:] for frame in stack[:2]] == [("", "a.h", 4), ("leaf", "a.cpp", 9)]


@needs_addr2line
def test_addr2line_runs_once_and_without_the_preload(run, program, probe, tmp_path):
    log = f'echo "preload=$LD_PRELOAD $*" >>{tmp_path}/log'
    path = fake_addr2line(tmp_path, f'{log}; exec {shutil.which("addr2line")} "$@"')
    run(program, "lines", PATH=path, LD_PRELOAD=str(probe))
    [call] = [text for text in (tmp_path / "log").read_text().splitlines() if program.name in text]
    assert call.startswith("preload= ")


@needs_addr2line
def test_the_programs_own_child_is_not_reaped(run, program):
    [stack] = parse(run(program, "other_child"))
    assert stack[0].line == line_marked("inlined")


@pytest.mark.parametrize("script", [None, "exec sleep 30", "echo nonsense", "exec yes 0x1"])
def test_missing_or_broken_addr2line_costs_only_the_lines(run, program, tmp_path, script):
    path = fake_addr2line(tmp_path, script) if script else str(tmp_path)
    start = time.monotonic()
    stack, _, without_lines = parse(run(program, "lines", PATH=path))
    assert time.monotonic() - start < 3.9
    assert stack == without_lines
    assert stack[0].function == "leaf"


def test_naming_and_demangling_fit_a_small_stack(run, program):
    names = {
        "_ZN2at6native6kernelIfEEvPT_": "void at::native::kernel<float>(float*)",
        "_Z1f" + "i" * 1000: f"f({', '.join(['int'] * 1000)})",
        "f": "f",
        "_Znonsense": "_Znonsense",
    }
    frames, demangled = run(program, "small_stack", *names).split("\n\n")
    assert "work_on_small_stack" in frames
    assert demangled.splitlines() == list(names.values())


@on_each_system
def test_fork_during_unwinds(run, program, lacking):
    run(program, "forks", PROBE_WITHOUT=lacking)


@needs_addr2line
def test_any_one_allocation_may_fail(run, program):
    run(program, "no_memory")
