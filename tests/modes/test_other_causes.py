"""Nothing is `exact` if the cause may lie outside the work that was seen, and only then."""

import os
from pathlib import Path

import pytest
from modes.blame import MODES, assert_exact, assert_healthy, blamed

from support.native import compile_c
from support.programs import FAKES
from support.traces import verdict_rows

DEEP, DEEP_LAZY = os.RTLD_DEEPBIND | os.RTLD_NOW, os.RTLD_DEEPBIND | os.RTLD_LAZY
HIDDEN_FAULT = """
    on, library = stream(), load(sys.argv[1], int(sys.argv[2]))
    hold(), nop(on=on)
    call(library, "run", kernel("fake_fault_guilty"), on, params("iI", 700, 0))
    nop("_innocent", on=on), release(), synchronize()
"""
FUTURE = {
    "dlsym": "future = driver.cuLaunchFuture",
    "cuGetProcAddress": "found = c_void_p(); "
    "cu('cuGetProcAddress_v2', b'cuLaunchFuture', byref(found), 13000, 0, None); "
    "future = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)(found.value)",
}


@pytest.fixture
def library(tmp_path):
    def build(kind, *flags, name="libunseen.so"):
        source = Path(__file__).with_name("unseen.c")
        needs = FAKES / "libcuda.so.1"
        return compile_c(
            tmp_path / name, "-shared", "-Wl,-z,lazy", f"-D{kind}", source, needs, *flags
        )

    return build


def assert_doubted(run, doubt, names):
    assert blamed(run) == ("candidates", names), run.explain(blamed(run))
    assert run.trace["culprit"]["doubt"] == doubt


@pytest.mark.parametrize(
    ("kind", "flags", "options"),
    [
        ("LINKED", DEEP, []),
        ("LINKED", DEEP_LAZY, []),
        ("LINKED", DEEP_LAZY, ["-fno-plt"]),
        ("LOOKED_UP", DEEP, []),
        ("NEWER", os.RTLD_LAZY, []),
    ],
)
def test_library_that_goes_round_the_shim(program, library, kind, flags, options):
    run = program(HIDDEN_FAULT, library(kind, *options), flags, mode="record")
    assert_doubted(run, "bypass", ["fake_nop_innocent"])
    assert "libunseen.so" in verdict_rows(run, "unguarded")[0]


@pytest.mark.parametrize("kind", ["LINKED", "LOOKED_UP"])
def test_ordinary_library_is_seen(program, library, kind):
    run = program(HIDDEN_FAULT, library(kind), os.RTLD_NOW, mode="record")
    assert_exact(run, "fake_fault_guilty")


def test_deep_bound_library_of_nvidias_is_seen(program, library):
    source = HIDDEN_FAULT.replace('"run"', '"cublasRun"')
    built = library("LOOKED_UP", "-Drun=cublasRun", name="libcublas.so.99")
    assert_exact(program(source, built, DEEP_LAZY, mode="record"), "fake_fault_guilty")


@pytest.mark.parametrize("flags", [os.RTLD_NOW, DEEP_LAZY, DEEP])
def test_real_runtime(program, flags):
    source = f"""
        call(load("libcudart.so.13", {flags}), "cudaMalloc", byref(c_void_p()), 64)
        assert driver.fake_call_count(b"cuGetProcAddress_v2") > 100
        bad()
    """
    run = program(source, real=["libcudart.so.13"])
    if flags == DEEP:
        assert_doubted(run, "bypass", ["fake_fault"])
    else:
        assert_exact(run, "fake_fault")


@pytest.mark.parametrize(("kind", "then"), [("LINKED", ""), ("HARMLESS", ".run()")])
def test_deep_bound_library_that_enqueued_nothing_costs_no_certainty(program, library, kind, then):
    run = program(f"load(sys.argv[1], {DEEP_LAZY}){then}; bad()", library(kind))
    assert_exact(run, "fake_fault")


@pytest.mark.parametrize("route", FUTURE)
def test_newer_function_counts_once_it_is_called(program, route):
    source = f"""
        {FUTURE[route]}
        hold(), nop()
        if sys.argv[1] == "called":
            assert future(c_void_p(kernel("fake_fault_guilty")), None, params("iI", 700, 0)) == 0
        bad("_later"), release(), synchronize()
    """
    assert_exact(program(source, "looked up", mode="record"), "fake_fault_later")
    run = program(source, "called", mode="record")
    assert_doubted(run, "bypass", ["fake_fault_later"])
    assert run.trace["culprit"]["bypass"] == "cuLaunchFuture"


def test_unseen_work_outweighs_an_overlap(program):
    source = (
        "hold(), delay(5, on=stream()), delay(5, on=stream()), bad_unseen(on=stream()), release()"
    )
    assert_doubted(program(source, mode="record"), "bypass", ["fake_delay"] * 2)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("code", "mps", "doubt", "words"),
    [(226, 0, "outside-error", "peer GPU"), (700, 1, "shared-gpu", "MPS")],
)
def test_bystander_of_an_error_from_outside(program, mode, code, mps, doubt, words):
    source = f"delay(5); driver.fake_kill_context({code}); synchronize()"
    run = program(source, mode=mode, wait_seconds=0.01, env={"FAKE_CUDA_MPS": mps})
    assert_doubted(run, doubt, ["fake_delay"])
    assert words in run.trace["culprit"]["note"]


def test_monitor_spares_a_capture_that_began_unseen(program, library):
    source = f"""
        on, flag = stream(blocking=True), Flag()
        flag.wait(on=stream())
        assert call(load(sys.argv[1], {DEEP}), "run", 0, on, 0) == 0
        time.sleep(0.5)
        assert nop(on=on) == 0
        end_capture(on)
        flag.words[0] = 1
    """
    assert_healthy(program(source, library("CAPTURING"), mode="record"))
