"""Correct programs must not notice the shim."""

import pytest

from gpu import checks
from gpu.programs import HEALTHY, MODES

PACKAGES = {
    "torch_compile": ["torch", "triton"],
    "compiled_graphs": ["torch"],
    "resnet_training": ["torch", "torchvision"],
    "transformer_training": ["torch"],
    "cuda_graphs": ["torch"],
    "dataloader_workers": ["torch"],
    "one_rank_nccl": ["torch"],
    "training_features": ["torch"],
    "caught_out_of_memory": ["torch"],
    "jax_gradient": ["jax"],
    "cupy_arrays": ["cupy"],
    "cupy_graph": ["cupy"],
    "allocator_features": ["torch"],
    "shared_tensors": ["torch"],
}
SETTINGS = {
    **{mode: {"mode": mode} for mode in MODES},
    **{f"{mode}-fence": {"mode": mode, "fence": 1} for mode in MODES},
}


# Settings vary slowest, so that two workers seldom wait for the same unguarded run.
@pytest.mark.parametrize("name", PACKAGES)
@pytest.mark.parametrize("settings", SETTINGS)
def test_output_is_unchanged(programs, name, settings):
    command = programs.python(HEALTHY / f"{name}.py", *PACKAGES[name])
    checks.assert_unchanged(
        programs.run(command, **SETTINGS[settings]), programs.unguarded(command)
    )


@pytest.mark.parametrize("feature", ["ipc", "texture", "pitch", "async", "capture", "reset"])
@pytest.mark.parametrize("mode", MODES)
def test_uses_of_native_memory_survive_fences(programs, mode, feature):
    command = [*programs.native(HEALTHY / "memory_features.cu"), feature]
    checks.assert_unchanged(programs.run(command, mode=mode, fence=1), programs.unguarded(command))


@pytest.mark.parametrize("settings", SETTINGS)
def test_rarer_uses_of_the_runtime_are_unchanged(programs, settings):
    command = programs.native(HEALTHY / "runtime_features.cu")
    checks.assert_unchanged(
        programs.run(command, **SETTINGS[settings]), programs.unguarded(command)
    )


@pytest.mark.parametrize("feature", ["attributes", "contexts"])
@pytest.mark.parametrize("settings", SETTINGS)
def test_uses_of_the_driver_are_unchanged(programs, settings, feature):
    command = [*programs.native(HEALTHY / "driver_features.cu"), feature]
    checks.assert_unchanged(
        programs.run(command, **SETTINGS[settings]), programs.unguarded(command)
    )


@pytest.mark.parametrize("settings", SETTINGS)
def test_memory_outlives_a_green_context(programs, settings):
    command = [*programs.native(HEALTHY / "driver_features.cu"), "green"]
    run = programs.run(command, **SETTINGS[settings])

    assert (run.returncode, run.stdout, run.traces) == (0, programs.unguarded(command).stdout, [])
    notice = "cudaguard: Nothing is fenced in a green context."
    assert run.messages == ([notice] if "fence" in settings else [])


@pytest.mark.parametrize("mode", ["record"])
def test_marks_inside_a_graph_change_nothing(programs, mode):
    command = programs.python(HEALTHY / "cuda_graphs.py", "torch")
    run = programs.run(command, mode=mode, graph_marks="nodes")
    checks.assert_unchanged(run, programs.unguarded(command))


@pytest.mark.parametrize("mode", MODES)
def test_shim_sees_as_many_kernels_as_the_profiler(programs, mode):
    command = programs.python(HEALTHY / "resnet_kernel_count.py", "torch", "torchvision")
    run = programs.run(command, mode=mode)

    checks.assert_healthy(run)
    by_shim, by_profiler = map(int, run.stdout.splitlines()[-1].split())
    assert by_profiler > 300
    assert by_shim == by_profiler
