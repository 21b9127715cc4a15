"""`cudaguard replay` with a rebuilt kernel, and under NVIDIA's tools."""

import subprocess

import pytest

from gpu import machine
from gpu.programs import FAULTS, nvcc_command
from support.command import assert_exits
from support.guarded import BUILD

SOURCE = FAULTS / "bad_kernel.cu"
REPLAY = [BUILD / "cudaguard", "replay"]


@pytest.fixture
def bundle(programs):
    run = programs.run([*programs.native(SOURCE, "lines"), "bad_read"], bundle=1)
    return run.trace["culprit"]["bundle"]["path"]


def test_a_fix_is_told_from_no_fix(programs, bundle, tmp_path):
    fixed = tmp_path / "fixed.cu"
    fixed.write_text(SOURCE.read_text().replace("WILD_OFFSET", "2"))
    (tmp_path / "scaffold.cuh").symlink_to(FAULTS / "scaffold.cuh")

    for build in ("cubin", "ptx", "default"):
        image = tmp_path / build
        subprocess.run(nvcc_command(fixed, build, image), check=True)
        assert_exits(programs.run([*REPLAY, "--image", image, bundle], guarded=False), 0)
    unchanged = programs.native(SOURCE, "lines")
    assert_exits(programs.run([*REPLAY, "--image", *unchanged, bundle], guarded=False), 86)


@pytest.mark.parametrize(
    ("name", "options", "last"),
    [
        ("compute-sanitizer", [], []),
        ("cuda-gdb", ["-batch", "-ex", "run", "-ex", "bt"], ["--args"]),
    ],
)
def test_a_tool_names_the_line(programs, bundle, name, options, last):
    tool = machine.toolkit_program(name) or pytest.skip(f"needs {name}")

    inside = [*REPLAY, bundle, "--", tool, *options]
    around = [tool, *options, *last, *REPLAY, bundle]
    for command in inside, around:
        run = programs.run(command, guarded=False)
        assert f"{SOURCE.name}:13" in run.stdout, run.explain(run.stdout[-3000:])
