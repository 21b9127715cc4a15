"""What a trace says about the machine and the process, and what it must keep to itself."""

import json
import platform
import re

import pytest

from support.guarded import ROOT
from support.programs import FAKES, real_library, run_python

FAULT = "start(); fault()"


def test_process_devices_and_driver(tmp_path):
    source = "start(1); print(os.getpid()); fault()"
    run = run_python(tmp_path, source, env={"FAKE_CUDA_DEVICES": 2})
    process = run.trace["process"]
    assert (process["pid"], process["directory"]) == (int(run.stdout), str(tmp_path))
    assert process["python"].startswith(platform.python_version())
    assert [device["memory_total"] for device in run.trace["devices"]] == [16 << 30] * 2
    assert run.trace["driver"]["cuda_version"] == "13.0"
    assert run.culprit["device"] == 1 and "on GPU 1" in run.verdict


def test_libraries_have_paths_and_versions(tmp_path):
    source = "start(); CDLL('libcudart.so.12'), CDLL('libcudnn.so.9'); fault()"
    libraries = run_python(tmp_path, source).trace["libraries"]
    assert {library["path"]: library.get("version") for library in libraries} == {
        str(FAKES / "libcuda.so.1"): None,
        str(FAKES / "libcudart.so.12"): "12.9",
        str(FAKES / "libcudnn.so.9"): "9.19.0",
    }


def test_versions_of_the_real_libraries(tmp_path):
    names = {"libcudnn.so.9": "cudnn", "libcublas.so.13": "cublas", "libcublasLt.so.13": "cublas"}
    run = run_python(tmp_path, f"start(); list(map(CDLL, {list(names)})); fault()", real=names)
    pins = (ROOT / "gen/requirements-cuda13.txt").read_text()
    found = {library["name"]: library for library in run.trace["libraries"]}
    for name, package in names.items():
        assert found[name]["path"] == str(real_library(name).resolve())
        assert found[name]["version"] == re.search(rf"{package}.*==(\d+\.\d+\.\d+)", pins)[1]


@pytest.mark.parametrize(
    ("variables", "rank"),
    [
        ({"RANK": "3", "SLURM_PROCID": "1"}, 3),
        ({"OMPI_COMM_WORLD_RANK": "0"}, 0),
        ({"RANK": "captain", "SLURM_PROCID": "5"}, 5),
        ({"RANK": "-1"}, None),
    ],
)
def test_rank(tmp_path, variables, rank):
    run = run_python(tmp_path, FAULT, env=variables)
    assert run.trace["process"].get("rank") == rank
    assert run.verdict.split("\n")[0].endswith("GPU 0" if rank is None else f"rank {rank}")


SLURM = {"SLURM_PROCID": "1", "SLURM_NTASKS": "2", "SLURM_JOB_ID": "77", "SLURM_STEP_ID": "0"}
TORCHRUN = {"RANK": "9", "WORLD_SIZE": "16"}


@pytest.mark.parametrize(
    ("variables", "place"),
    [
        (SLURM, (1, 2, "77.0")),
        (SLURM | TORCHRUN | {"TORCHELASTIC_RUN_ID": "none"}, (9, 16, "77.0")),
        (SLURM | TORCHRUN | {"TORCHELASTIC_RUN_ID": "tuesday"}, (9, 16, "tuesday")),
        (SLURM | {"RANK": "9"}, (9, None, "77.0")),
        (
            {"OMPI_COMM_WORLD_RANK": "2", "OMPI_COMM_WORLD_SIZE": "4", "PMIX_NAMESPACE": "a@1"},
            (2, 4, "a@1"),
        ),
    ],
)
def test_place_in_a_job(tmp_path, variables, place):
    process = run_python(tmp_path, FAULT, env=variables).trace["process"]
    assert (process["rank"], process.get("world_size"), process["job"]) == place


def test_only_listed_variables_are_kept(tmp_path):
    variables = {"CUDA_VISIBLE_DEVICES": "0", "HF_TOKEN": "hunter2", "CUDA_PRIVATE": "hunter2"}
    run = run_python(tmp_path, FAULT, env=variables, history=5)
    kept = run.trace["process"]["environment"]
    assert kept.items() >= {"CUDA_VISIBLE_DEVICES": "0", "CUDAGUARD_HISTORY": "5"}.items()
    assert "hunter2" not in json.dumps(run.trace) + run.stderr


def test_secrets_on_the_command_line_are_masked(tmp_path):
    shown = {
        "--api-key=hunter2": "--api-key=***",
        "--hf_token": "--hf_token",
        "hunter2": "***",
        "db.PASSWORD=hunter2": "db.PASSWORD=***",
        "--secret_access_key_id=hunter2": "--secret_access_key_id=***",
        "postgres://me:hunter2@db.invalid/runs": "postgres://***@db.invalid/runs",
        "https://data.invalid/a?sig=hunter2&part=1": "https://data.invalid/a?sig=***&part=1",
        '{"token": "hunter2", "lr": 1}': '{"token": "***", "lr": 1}',
        "Authorization: Bearer hunter2": "Authorization: ***",
        "hf_" + "x" * 30: "***",
        "--max-tokens=512": "--max-tokens=512",
        "--tokenizer": "--tokenizer",
        "gpt2": "gpt2",
    }
    command = run_python(tmp_path, FAULT, *shown).trace["process"]["command"]
    assert command[-len(shown) :] == list(shown.values())


def test_contents_of_copies_stay_out(tmp_path):
    source = """
        start()
        data = create_string_buffer(b"private!" * 8, 64)
        cu("cuMemcpyHtoDAsync_v2", alloc(64), data, 64, 0)
        call(CDLL("libcudart.so.13"), "cudaMemcpy", alloc(64), data, 64, 1)
        fault()
    """
    text = json.dumps(run_python(tmp_path, source).trace)
    assert "cuMemcpyHtoDAsync_v2" in text
    assert "private!" not in text and b"private!".hex() not in text


def test_a_healthy_exit_has_no_limits(tmp_path):
    run = run_python(tmp_path, 'start(); launch(kernel("fake_nop"))', trace_at_exit=1)
    assert run.trace["cudaguard"]["limits"] == []
