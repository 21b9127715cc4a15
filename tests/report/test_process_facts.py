"""What a trace says about the machine and the process, and what it must keep to itself."""

import json
import platform
import random
import re
import string
import sys
import uuid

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


COMMAND_LINES = {
    "--api-key=hunter2 --hf_token hunter2": "--api-key=*** --hf_token ***",
    "--db-pass=a&b db.PASSWORD=train.py": "--db-pass=*** db.PASSWORD=***",
    "--opts WANDB.API_KEY 1234 --pin 1234": "--opts *** *** --pin ***",
    "postgres://me:a/b@db.invalid/runs.json": "***",
    "--url=https://data.invalid/a.py?x=hunter2&part=1": "--url=***",
    "-H Bearer swordfish -pswordfish -p swordfish": "-H *** *** *** -p ***",
    f"nvapi-{'x' * 40} AIza{'x' * 35} --{'x7' * 20}": "*** *** ***",
    "c3dvcmQ= sword== 4111111111111111": "*** *** ***",
    "--max-tokens=512 --lr 3e-4 -n -1 --gpus 0,1 opt.beta1=0.9": None,
    "--use-auth --dtype bfloat16 --device=cuda:0 --amp True": None,
    "-m pkg.train conf/base.yaml --out /dev/null": None,
}


def test_an_argument_is_kept_only_if_it_is_plainly_harmless(tmp_path):
    given = " ".join(COMMAND_LINES).split()
    command = run_python(tmp_path, FAULT, *given).trace["process"]["command"]
    assert command[0] == sys.executable
    assert command[-len(given) :] == " ".join(b or a for a, b in COMMAND_LINES.items()).split()


def test_no_random_key_gets_through_by_any_way(tmp_path):
    chance = random.Random(1)
    alphabets = [string.ascii_letters + string.digits, string.hexdigits[:16], string.ascii_letters]
    keys = ["".join(chance.choices(alphabet, k=20)) for alphabet in alphabets * 20]
    forms = ["{}", "--x={}", "-{}", "{}=1", "a://b:{}@c", '{{"a": "{}"}}']
    words = [chance.choice(forms).format(key) for key in keys]
    variables = {"XLA_FLAGS": " ".join(words[:25]), "TORCHELASTIC_RUN_ID": keys[0]}
    source = (
        f"start(); driver.cuMemsetD8_v2(c_void_p(alloc(8)), 0, 9); {words[25:27]}  # {keys[28]}"
    )
    run = run_python(tmp_path, source, *words, env=variables)
    assert "9); [" in run.verdict
    assert [key for key in keys if key in json.dumps(run.trace) + run.stderr] == []


def test_settings_stay_readable_and_jobs_stay_apart(tmp_path):
    def process(job):
        variables = {"TORCHELASTIC_RUN_ID": job, "PYTORCH_ALLOC_CONF": setting}
        return run_python(tmp_path, FAULT, env=variables).trace["process"]

    setting, job = "expandable_segments:True,max_split_size_mb:128", str(uuid.UUID(int=7**45))
    kept = process(job)
    assert (kept["job"], kept["environment"]["PYTORCH_ALLOC_CONF"]) == (job, setting)
    assert process("a" * 32)["job"] != process("a" * 31 + "b")["job"]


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
