"""Listening to libcuda, without harm to it or to anyone else."""

import errno
import subprocess
from pathlib import Path

import pytest

from support.guarded import LIBRARY, ROOT
from support.native import compile_c
from support.programs import run_python
from support.traces import succeeded

HERE = Path(__file__).parent


@pytest.mark.parametrize("linking", [["-Wl,-z,lazy"], ["-Wl,-z,now,-z,relro", "-fno-plt"]])
@pytest.mark.parametrize(("internals", "caller"), [(1, "libcudaguard.so"), (0, "libcuda.so.1")])
def test_only_libcudas_calls_are_watched_and_reach_another_interposer(
    tmp_path, linking, internals, caller
):
    compile_c(
        tmp_path / "libcuda.so.1",
        "-shared",
        "-Wl,-soname,libcuda.so.1",
        *linking,
        HERE / "stub_driver.c",
    )
    other = compile_c(tmp_path / "other.so", "-shared", HERE / "ioctl_interposer.c")
    source = """
        cu("cuInit", 0)
        CDLL(None).ioctl(-1, 0, 0)
    """
    env = {"LD_LIBRARY_PATH": tmp_path, "LD_PRELOAD": f"{LIBRARY}:{other}"}
    run = succeeded(run_python(tmp_path, source, env=env, internals=internals))
    *lines, own = [Path(line).name for line in run.stdout.splitlines()]
    assert lines == [caller, f"-1 {errno.EXDEV}"] * 2 and "cuda" not in own


def test_the_table_of_mappings_agrees_with_a_model(tmp_path):
    names = ["preload/driver/mappings", "preload/host/sorted", "preload/host/lock", "base/map"]
    sources = [HERE / "mappings_walk.c", *(ROOT / f"shim/{name}.c" for name in names)]
    subprocess.run([compile_c(tmp_path / "walk", "-O1", *sources)], check=True)
