"""cuGetProcAddress has several ABIs under one name, and each must reach its own function."""

import json

import pytest

from support.programs import run_python
from support.traces import only_call, only_launch, succeeded

LOOK_UP = """
    def look_up(name, version, flags=0):
        found, outcome = c_void_p(), c_int(-1)
        status = cu("cuGetProcAddress_v2", name, byref(found), version, flags, byref(outcome))
        return status, outcome.value, found.value

    def function(*query):
        return CFUNCTYPE(c_int)(look_up(*query)[2])

    def calls(symbol):
        return driver.fake_call_count(symbol.encode())

    context = c_void_p(start())
"""


def run_lookups(folder, source, **options):
    return succeeded(run_python(folder, LOOK_UP + source, trace_at_exit=1, **options))


@pytest.mark.parametrize(
    ("name", "version", "flags", "arguments", "symbol"),
    [
        ("cuCtxSynchronize", 2000, 0, "", "cuCtxSynchronize"),
        ("cuCtxSynchronize", 12090, 2, "", "cuCtxSynchronize"),
        ("cuCtxSynchronize", 13000, 0, "context", "cuCtxSynchronize_v2"),
        ("cuStreamSynchronize", 7000, 0, "None", "cuStreamSynchronize"),
        ("cuStreamSynchronize", 7000, 1, "None", "cuStreamSynchronize"),
        ("cuStreamSynchronize", 7000, 2, "None", "cuStreamSynchronize_ptsz"),
        ("cuMemAlloc", 13000, 0, "byref(c_void_p()), c_size_t(1 << 32)", "cuMemAlloc_v2"),
    ],
)
def test_version_and_flags_choose_the_abi(tmp_path, name, version, flags, arguments, symbol):
    source = f"""
    before = calls({symbol!r})
    assert function({name.encode()}, {version}, {flags})({arguments}) == 0
    assert calls({symbol!r}) == before + 1
    """
    only_call(run_lookups(tmp_path, source), symbol)


def test_stream_0_of_a_per_thread_launch_is_the_threads_own(tmp_path):
    source = """
    launch = function(b"cuLaunchKernel", 7000, 2)
    assert launch(c_void_p(kernel("fake_nop")), 1, 1, 1, 1, 1, 1, 0, None, None, None) == 0
    """
    launch = only_launch(run_lookups(tmp_path, source))
    assert (launch["api"], launch["stream"]) == ("cuLaunchKernel_ptsz", "0x2")


def test_odd_queries_get_the_drivers_own_answers(tmp_path):
    source = """
    import json
    queries = [
        (b"", 0), (None, 12000), (b"cuUnheardOf", 12000), (b"cuLaunchKernelEx", 4000),
        (b"cuInit", 99000), (b"cuInit", 12000, 77), (b"cuMemAlloc_v2", 12000), (b"cu", 12000),
        (b"cuGetProcAddress", 11030), (b"cuGetProcAddress", 12000),
    ]
    answers = [look_up(*query) for query in queries]
    print(json.dumps([[status, outcome, bool(found)] for status, outcome, found in answers]))
    assert answers[-1] != answers[-2] and answers == [look_up(*query) for query in queries]
    assert cu("cuGetProcAddress_v2", b"cuInit", None, 12000, 0, None) == 1
    """
    plain = run_lookups(tmp_path, source, guarded=False)
    assert json.loads(run_lookups(tmp_path, source).stdout) == json.loads(plain.stdout)


def test_newer_driver_keeps_its_new_abi_and_the_rest_is_followed(tmp_path):
    source = """
    proof = c_int()
    assert function(b"cuCtxSynchronize", 14000)(context, byref(proof)) == 0
    assert proof.value == 42
    launch = function(b"cuLaunchKernel", 14000)
    assert launch(c_void_p(kernel("fake_nop")), 1, 1, 1, 1, 1, 1, 0, None, None, None) == 0
    """
    run = run_lookups(tmp_path, source, env={"FAKE_CUDA_VERSION": 14000})
    assert run.trace["cudaguard"]["unwrapped"] == ["cuCtxSynchronize"]
    only_launch(run)


def test_older_driver_is_followed_and_gains_no_functions(tmp_path):
    source = """
    assert look_up(b"cuLaunchKernelEx", 12020)[2] is None
    assert not hasattr(driver, "cuArrayDestroy")
    assert function(b"cuCtxSynchronize", 12020)() == 0
    """
    older = {"FAKE_CUDA_VERSION": 12020, "FAKE_CUDA_WITHOUT": "cuLaunchKernelEx"}
    only_call(run_lookups(tmp_path, source, env=older), "cuCtxSynchronize")


def test_driver_is_not_asked_for_a_version_beyond_its_own(tmp_path):
    source = """
    assert look_up(b"cuLaunchHostFunc", 13000, 2)[2]
    assert driver.fake_lookups_refused() == 0
    """
    run_lookups(tmp_path, source)
