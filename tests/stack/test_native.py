"""Native stacks. The cases are in native_cases.c, which makes some checks of its own."""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from support.explain import explain
from support.guarded import AARCH64_ROOT

SOURCE = Path(__file__).resolve().with_name("native_cases.c")

# glibc has _dl_find_object only from 2.35.
on_each_system = pytest.mark.parametrize(
    "lacking", ["nothing", "libunwind.so.8", "_dl_find_object"]
)

needs_own_tools = pytest.mark.skipif(bool(AARCH64_ROOT), reason="needs this machine's own tools")
reuses_addresses = pytest.mark.skipif(bool(AARCH64_ROOT), reason="qemu-user reuses no addresses")


class Frame(NamedTuple):
    module: str
    offset: int
    function: str
    file: str
    line: int


def named(lines):
    """The stack as the helper completes it."""
    modules, stack = [], []
    for module, offset, stamp, build_id in (line.split("\t") for line in lines):
        identity = {"stamp": stamp} | ({"build_id": build_id} if build_id else {})
        modules += [identity] * (identity not in modules)
        module_id = modules.index(identity) + 1
        stack.append({"module": module, "module_id": module_id, "offset": hex(int(offset))})
    return [
        Frame(
            f["module"],
            int(f["offset"], 16),
            f.get("function", ""),
            f.get("file", ""),
            f.get("line", 0),
        )
        for f in explain({"modules": modules, "native_stack": stack}).trace["native_stack"]
    ]


def parse(output, inlined=False):
    stacks = [named(text.splitlines()) for text in output.split("\n\n")[:-1]]
    return [[f for f in stack if inlined or f.function != "inlined"] for stack in stacks]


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


@needs_own_tools
def test_stripped_function_is_nameless(run, program, plugins, tmp_path):
    library = tmp_path / "libplugin.so"
    subprocess.run(["strip", "-o", library, plugins[0]], check=True)
    [stack] = parse(run(program, "plugin", library))
    assert functions(stack)[:2] == ["", "plugin_entry"]


@on_each_system
@reuses_addresses
def test_reused_address_is_told_apart(run, program, plugins, lacking):
    first, second = parse(run(program, "reload", *plugins, PROBE_WITHOUT=lacking))
    assert first[0].offset == second[0].offset
    assert (first[0].module, first[0].function) == (str(plugins[0]), "inner_a")
    assert (second[0].module, second[0].function) == (str(plugins[1]), "inner_b")
    assert functions(first)[1:] == functions(second)[1:]


@on_each_system
@reuses_addresses
def test_stack_that_looks_the_same_in_another_library(run, build, program, plugins, lacking):
    twin = build_plugin(build, "c", 256)
    _, second = parse(run(program, "reload", plugins[0], twin, PROBE_WITHOUT=lacking))
    assert (second[0].module, second[0].function) == (str(twin), "inner_c")


@on_each_system
@reuses_addresses
def test_rebuilt_library_does_not_name_the_old_frames(run, program, plugins, tmp_path, lacking):
    copies = [shutil.copy(library, tmp_path) for library in plugins]
    first, second = parse(run(program, "reload", *copies, "rename", PROBE_WITHOUT=lacking))
    assert (first[0].module, first[0].function) == (copies[0], "")
    assert (second[0].module, second[0].function) == (copies[0], "inner_b")


def assert_has_lines(output):
    [stack] = parse(output, inlined=True)
    assert [(frame.function, frame.file, frame.line) for frame in stack[:3]] == [
        (name, str(SOURCE), line_marked(name)) for name in ("inlined", "leaf", "lines")
    ]
    assert stack[0][:2] == stack[1][:2]


@pytest.mark.parametrize(
    "flags",
    [
        "-gdwarf-4",
        "-gdwarf-5",
        "-gz",
        "-no-pie",
        "-Wl,--build-id=none",
        "-Wl,--build-id=0x" + "ab" * 40,
    ],
)
def test_source_lines_and_inlined_calls(run, build, flags):
    assert_has_lines(run(build(SOURCE, f"lines{flags[:20]}", flags), "lines"))


@pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")
@needs_own_tools
def test_source_lines_from_clang(run, build):
    assert_has_lines(run(build(SOURCE, "lines-clang", compiler="clang"), "lines"))


@needs_own_tools
def test_source_lines_from_a_separate_debug_file(run, program, tmp_path):
    stripped, debug = tmp_path / "program", tmp_path / "symbols.dbg"
    subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
    subprocess.run(["objcopy", "-S", f"--add-gnu-debuglink={debug}", program, stripped], check=True)
    assert_has_lines(run(stripped, "lines"))


def test_a_rebuilt_program_without_a_build_id_names_nothing(run, build):
    output = run(build(SOURCE, "no-id", "-Wl,--build-id=none"), "lines")
    build(SOURCE, "no-id", "-Wl,--build-id=none", "-O0")
    assert functions(parse(output)[0])[:2] == ["", ""]


def test_listing_fits_a_small_stack(run, program):
    assert "work_on_small_stack" in functions(parse(run(program, "small_stack"))[0])


@on_each_system
def test_fork_during_unwinds(run, program, lacking):
    run(program, "forks", PROBE_WITHOUT=lacking)


def test_any_one_allocation_may_fail(run, program):
    run(program, "no_memory")
