"""Builds shim/preload/stack into a probe library, so these tests need nothing else of the shim."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.guarded import BUILD, emulated

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
FLAGS = [
    *("-std=c11", "-D_GNU_SOURCE", "-O2", "-g", "-fPIC", "-Wall", "-Wextra", "-Wshadow"),
    f"-I{ROOT}/shim",
    f"-I{BUILD}/deps/include",
]
WRAPPED = "malloc calloc mmap dl_iterate_phdr cg_loader_open_private cg_loader_find"
BASE = ("base/loaded.c", "base/map.c", "base/shortage.c", "base/text.c", "trace/stamp.c")
HOST = ("loader.c", "lock.c", "peek.c", "process.c")


def compile_c(output, *arguments, compiler=None):
    compiler = compiler or os.environ.get("CC", "cc")
    subprocess.run([compiler, *FLAGS, "-o", output, *arguments, "-ldl", "-lpthread"], check=True)
    return output


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probe")
    # Where the library looks first, for systems without libunwind.
    (folder / "cudaguard-libs").symlink_to(BUILD / "cudaguard-libs")
    return compile_c(
        folder / "libprobe.so",
        *("-shared", "-fvisibility=hidden", "-Wl,-z,defs"),
        *(f"-Wl,--wrap={name}" for name in WRAPPED.split()),
        *(ROOT / "shim" / name for name in BASE),
        *(ROOT / "shim/preload/host" / name for name in HOST),
        *sorted((ROOT / "shim/preload/stack").glob("*.c")),
        HERE / "probe.c",
    )


@pytest.fixture(scope="session")
def build(probe):
    """Compiles a source of this folder against the probe, keeping every call's frame."""

    def build(source, output, *flags, compiler=None):
        flags = ("-fno-optimize-sibling-calls", *flags)
        return compile_c(probe.parent / output, HERE / source, *flags, probe, compiler=compiler)

    return build


@pytest.fixture(scope="session")
def run():
    """Runs a command that must succeed in silence on stderr, and returns its output."""

    def run(*command, cwd=None, **environment):
        command, environment = emulated(command, {**os.environ, **environment})
        with subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output, errors = process.communicate(timeout=60)
            except subprocess.TimeoutExpired:
                # A child that hangs inside libunwind has every other signal blocked.
                os.killpg(process.pid, signal.SIGKILL)
                raise
        assert (process.returncode, errors) == (0, ""), errors
        return output

    return run


@pytest.fixture
def lock_free_loader():
    version = os.confstr("CS_GNU_LIBC_VERSION").split()[1]
    if [int(part) for part in version.split(".")[:2]] < [2, 35]:
        pytest.skip("before glibc 2.35, each capture asks the loader about unloads")
