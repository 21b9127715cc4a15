import os
import shutil
import textwrap
from pathlib import Path

import pytest

from support.native import compile_c
from support.programs import FAKES, run_python

COMPILER = os.environ.get("CXX", "g++")
SOURCE = Path(__file__).resolve().parent / "pool_stand_in.cpp"
BUILDS = {
    "usual": [],
    "silent": ["-DSILENT"],
    # As patchelf leaves it in wheels: far from its offset in the file.
    "moved build id": ["-Wl,--build-id,--section-start=.note.gnu.build-id=0x4000000"],
    "stripped": ["-s"],
    "old strings": ["-D_GLIBCXX_USE_CXX11_ABI=0"],
}

PRELUDE = """
from fence.prelude import *
pool = CDLL(os.environ["POOL"])
pool.tensor_new.restype = pool.tensor_from_checkpoint.restype = c_void_p
def tensor(size): return call(pool, "tensor_new", size)
def delete(data): call(pool, "tensor_delete", data)
"""


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    if not shutil.which(COMPILER):
        pytest.skip(f"needs {COMPILER}")
    root = tmp_path_factory.mktemp("pool")

    def compile_to(output, *flags):
        if not output.exists():
            output.parent.mkdir(exist_ok=True)
            options = ["-shared", "-fvisibility=hidden", f"-Wl,-soname,{output.name}"]
            compile_c(output, *options, SOURCE, *flags, compiler=COMPILER)
        return output

    def build(name):
        needs = [compile_to(root / "libc10.so", "-DPROFILER"), FAKES / "libcudart.so.13"]
        flags = [*BUILDS[name], *needs, f"-Wl,-rpath,{root}"]
        return compile_to(root / name / "libc10_cuda.so", *flags)

    return build


@pytest.fixture
def with_pool(tmp_path, stand_in):
    """Runs Python source that takes tensors from the stand-in, which is loaded RTLD_LOCAL."""

    def run(source, *args, build="usual", **options):
        env = {"POOL": stand_in(build)}
        return run_python(tmp_path, PRELUDE + textwrap.dedent(source), *args, env=env, **options)

    return run
