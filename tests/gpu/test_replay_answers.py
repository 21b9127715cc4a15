"""What an automatic replay tells on a real GPU."""

import pytest
from scoreboard.tools import path_with_sanitizer

from gpu.programs import FAULTS
from support.guarded import marked_line

NATIVE, JIT = FAULTS / "one_bad_thread.cu", FAULTS / "one_bad_lane.py"


@pytest.fixture
def replayed(programs):
    def run(command, sanitizer=False):
        path = f"PATH={path_with_sanitizer(sanitizer)}"
        return programs.run(["env", path, *command], replay="auto")

    return run


def assert_located(run, source, way, *, has_caller=False):
    place = run.trace["culprit"]["replay"].get("place", {})
    assert (place.get("block"), place.get("thread")) == ([2, 0, 0], [37, 0, 0]), run.explain(place)
    assert (place["file"], place["line"]) == (str(source), marked_line(source, f"AT-{way}"))
    assert f"AT-{way}" in run.verdict
    if has_caller:
        assert place["callers"][-1]["line"] == marked_line(source, f"BY-{way}")


@pytest.mark.parametrize("way", ["read", "call", "write", "atomic"])
def test_the_driver_alone_gives_thread_line_and_address(programs, replayed, way):
    run = replayed([*programs.native(NATIVE, "lines"), way])
    assert_located(run, NATIVE, way, has_caller=way in ("read", "call"))
    assert run.trace["error"]["access"]["address"] == run.stdout.split()[way in ("read", "call")]
    assert "confirmed by replay" in run.verdict


@pytest.mark.parametrize("way", ["misaligned", "shared", "assert", "scrambled"])
def test_without_a_suspect_value_the_buffer_is_named(programs, replayed, way):
    run = replayed([*programs.native(NATIVE, "lines"), way])
    assert_located(run, NATIVE, way, has_caller=way == "assert")
    assert run.trace["culprit"]["replay"]["depends_on"] == [{"argument": 2}]


@pytest.mark.parametrize("sanitizer", [False, True])
def test_a_grid_that_fills_the_gpu(programs, replayed, sanitizer):
    run = replayed([*programs.native(NATIVE, "lines"), "read", "--full"], sanitizer)
    assert_located(run, NATIVE, "read")


@pytest.mark.parametrize("framework", ["triton", "cupy"])
def test_a_kernel_that_was_compiled_from_python(programs, replayed, framework):
    run = replayed([*programs.python(JIT, framework), framework])
    assert_located(run, JIT, framework, has_caller=True)
