"""NVIDIA's own libraries, as far as they work without a GPU."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from gen import model
from gen.libraries import LIBRARIES
from support.native import run_native
from support.programs import real_library, run_python
from support.traces import only_call, succeeded

SWEEP = Path(__file__).resolve().parent / "programs" / "sweep.py"


@pytest.mark.parametrize("route", ["linked", "by handle"])
def test_cudnn_finds_its_parts_and_keeps_its_error_string(build, tmp_path, route):
    cudnn = real_library("libcudnn.so.9")
    # Only the program's RUNPATH leads to cuDNN, and only cuDNN's own to its parts.
    linking = cudnn if route == "linked" else "-DBY_HANDLE"
    program = build("real_cudnn.c", linking, f"-Wl,--enable-new-dtags,-rpath,{cudnn.parent}")
    headers = subprocess.check_output(["readelf", "-l", program], text=True)
    command = [re.search(r"interpreter: (.*)\]", headers)[1], "--inhibit-cache", program]
    options = {"env": {"LD_LIBRARY_PATH": ""}, "trace_at_exit": 1}

    plain = succeeded(run_native(tmp_path, *command, guarded=False, **options))
    run = run_native(tmp_path, *command, **options)
    assert re.fullmatch(r"2000\n.+\n\n", plain.stdout)
    assert run.stdout == plain.stdout
    only_call(run, "cudnnCreateTensorDescriptor")
    assert only_call(run, "cudnnSetTensor4dDescriptor")["status"] == "CUDNN_STATUS_BAD_PARAM"


def test_cudart_gives_the_same_answers(tmp_path):
    source = """
        runtime, version = CDLL("libcudart.so.13"), c_int()
        runtime.cudaGetErrorName.restype = c_char_p
        print(runtime.cudaRuntimeGetVersion(byref(version)), version, runtime.cudaGetErrorName(700))
        print(call(runtime, "cudaMalloc", byref(c_void_p()), 64), runtime.cudaGetLastError())
    """
    options = {"real": ["libcudart.so.13"], "trace_at_exit": 1}
    run = run_python(tmp_path, source, **options)
    assert run.stdout == run_python(tmp_path, source, guarded=False, **options).stdout
    assert only_call(run, "cudaRuntimeGetVersion")["args"] == {"runtimeVersion": 13050}
    assert only_call(run, "cudaMalloc")["args"]["size"] == 64
    assert run.trace["cudaguard"]["unwrapped"] == []


@pytest.mark.parametrize("filler", ["zeros", "wild"])
@pytest.mark.parametrize("name", ["cudart13", "cudnn9", "cublas13", "cublaslt13"])
def test_arguments_that_the_library_refuses_are_refused_alike(tmp_path, name, filler):
    (library,) = [library for library in LIBRARIES if library.name == name]
    declared = model.load(library.model_path)
    status_type = declared.resolve(library.api.status_type)
    functions = [
        name
        for name, function in declared.functions.items()
        if declared.resolve(function.returns) == status_type and not name.startswith("__")
    ]

    def sweep(names, guarded):
        arguments = (library.soname, filler, *names)
        options = {"real": [library.soname], "guarded": guarded}
        run = run_python(tmp_path, SWEEP.read_text(), *arguments, **options)
        return json.loads(succeeded(run).stdout)

    survived = sweep(functions, guarded=False)
    refused = {name: status for name, status in survived.items() if status}
    assert len(refused) >= 10
    assert sweep(refused, guarded=True) == refused


def test_valid_descriptors_with_bad_counts_and_pointers(tmp_path):
    source = """
        cudnn, lt = CDLL("libcudnn.so.9"), CDLL("libcublasLt.so.13")
        classic, backend = make(cudnn, "cudnnCreateTensorDescriptor"), c_void_p()
        call(cudnn, "cudnnBackendCreateDescriptor", 17, byref(backend))
        layout = make(lt, "cublasLtMatrixLayoutCreate", 2, 64, 32, 64)
        for count in (-1, -(2**63), 0, 1000, 2**31 - 1):
            for array in (None, 0x7654_7FFF_FFF8):
                print(
                    call(cudnn, "cudnnSetTensorNdDescriptor", classic, 0, count, None, array),
                    call(cudnn, "cudnnBackendSetAttribute", backend, 902, 777, count, array),
                    call(cudnn, "cudnnBackendSetAttribute", backend, -5, 15, count, array),
                    call(cudnn, "cudnnBackendGetAttribute", backend, 902, 15, count, array, array),
                    call(lt, "cublasLtMatrixLayoutSetAttribute", layout, 1, array, count),
                )
    """
    options = {"real": ["libcudnn.so.9", "libcublasLt.so.13"], "trace_at_exit": 1}
    plain = succeeded(run_python(tmp_path, source, guarded=False, **options))
    run = succeeded(run_python(tmp_path, source, **options))
    assert run.stdout == plain.stdout and run.trace["earlier_errors"]
