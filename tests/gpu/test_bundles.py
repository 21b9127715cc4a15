"""A bundle holds all that its launch depends on: after the process, it faults as before."""

import pytest

from gpu.programs import FAULTS
from support.bundles import unpack
from support.guarded import BUILD

SOURCE = FAULTS / "reachable_state.cu"
STATES = ["pointers", "variables", "variable-set-by-kernel", "managed-variable"]
MEMORY = ["pinned", "managed", "pool", "cache"]
LAUNCHES = ["cooperative", "cluster", "graph", "captured-variable", "added-variable", "tensor-map"]
LOADS = ["data-cubin", "data-ptx", "file-fatbin", "library-cubin", "linked-ptx", "crowded-ptx"]


def kept_bundle(programs, command):
    run = programs.run(command, bundle=1)
    assert "path" in run.trace["culprit"]["bundle"], run.explain("no bundle")
    return run.trace["culprit"]["bundle"]["path"]


def assert_faults_as_before(programs, path):
    replay = programs.run([BUILD / "cudaguard", "replay", path], guarded=False)
    assert replay.returncode == 86, replay.explain(replay.stdout)
    assert "the fault came back" in replay.stdout
    assert "address" not in unpack(path)["fault"] or "as before" in replay.stdout


@pytest.mark.parametrize("case", STATES + MEMORY + LAUNCHES)
def test_what_the_launch_depends_on_is_saved(programs, case):
    assert_faults_as_before(programs, kept_bundle(programs, [*programs.native(SOURCE), case]))


@pytest.mark.parametrize("case", LOADS)
def test_code_is_saved_however_it_was_loaded(programs, case):
    way, form = case.split("-")
    command = [*programs.native(SOURCE), way, *programs.native(SOURCE, form)]
    assert_faults_as_before(programs, kept_bundle(programs, command))


@pytest.mark.parametrize(
    ("program", "package"),
    [("index_assert", "torch"), ("triton_gather", "triton"), ("cupy_raw_kernel", "cupy")],
)
def test_a_frameworks_launch_is_saved(programs, program, package):
    path = kept_bundle(programs, programs.python(FAULTS / f"{program}.py", package))
    assert_faults_as_before(programs, path)
    assert unpack(path)["unsaved_bytes"] == 0
