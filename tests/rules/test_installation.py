"""Mixed libraries, an old driver, a late change of the environment, and a damaged GPU."""

import subprocess

import pytest

from support.programs import FAKES, real_library, run_python
from support.rules import assert_breaks, assert_keeps

NVML = """
#include <string.h>
int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char *id, void **device)
{ *device = 0; return strcmp(id, "0000:02:00.0") != 0; }
int nvmlDeviceGetTotalEccErrors(void *device, int type, int counter, unsigned long long *count)
{ *count = type != 1 ? 0 : counter ? 7 : 3; return 0; }
"""

USE_CUDNN = """
start()
cudnn = CDLL("libcudnn.so.9")
for path in sys.argv[1:]:
    CDLL(path)
make(cudnn, "cudnnCreateTensorDescriptor")
"""


def library(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", path]
    subprocess.run(command, input=source, text=True, check=True)
    return path


def cudnn_part(folder, minor, name="libcudnn_adv.so.9"):
    source = f"const unsigned char cudnn_adv_infer_version[] = {{0, {minor}, 9}};"
    return library(folder / name, source)


def test_mixed_cudnn(tmp_path):
    part = cudnn_part(tmp_path / "system", 10)
    result = run_python(tmp_path, USE_CUDNN, part)
    words = [f"{FAKES}/libcudnn.so.9 is from cuDNN 9.19.0", f"{part} is from 9.10.0"]
    assert_breaks(result, "install-cudnn-mixed", *words)


def test_mixed_cudnn_is_reported_before_the_call(tmp_path):
    result = run_python(
        tmp_path, USE_CUDNN, cudnn_part(tmp_path, 10), real=["libcudnn.so.9"], on_finding="abort"
    )
    real = str(real_library("libcudnn.so.9").resolve())
    finding = assert_breaks(result, "install-cudnn-mixed", real, "9.29.0", "9.10.0")
    assert "status" not in finding["call"]


def test_cudnn_parts_that_belong_together(tmp_path):
    renamed = cudnn_part(tmp_path, 10, "libcudnn_adv-1a2b.so.9")
    shadowed = cudnn_part(tmp_path / "second", 10)
    parts = [cudnn_part(tmp_path, 19), renamed, shadowed]
    result = run_python(tmp_path, USE_CUDNN, *parts, trace_at_exit=1)
    assert_keeps(result, "install-cudnn-mixed", "installation")
    assert result.trace["statistics"]["checked"]["installation"] > 1


def test_real_cudnn_belongs_together(tmp_path):
    parts = [real_library(f"libcudnn_{name}.so.9") for name in ("graph", "ops", "cnn", "adv")]
    result = run_python(tmp_path, USE_CUDNN, *parts, real=["libcudnn.so.9"], trace_at_exit=1)
    assert_keeps(result, "install-cudnn-mixed", "installation")
    assert result.trace["statistics"]["checked"]["installation"] > 1


def test_wheel_whose_files_were_overwritten(tmp_path):
    packages = tmp_path / "site-packages"
    folder = packages / "nvidia/cudnn/lib"
    parts = [cudnn_part(folder, 19), library(folder / "libcudnn_cnn.so.9", "")]
    (folder / "libcudnn.so.9").write_bytes((FAKES / "libcudnn.so.9").read_bytes())
    record = packages / "nvidia_cudnn_cu12-9.10.2.21.dist-info/RECORD"
    record.parent.mkdir()
    record.write_text("nvidia/cudnn/lib/libcudnn_cnn.so.9,,\n")
    env = {"LD_LIBRARY_PATH": f"{folder}:{FAKES}"}
    result = run_python(tmp_path, USE_CUDNN, *parts, env=env, trace_at_exit=1)
    assert_keeps(result, "install-cudnn-mixed", "installation")


COUNT_DEVICES = 'print(CDLL("libcudart.so.{}").cudaGetDeviceCount(byref(c_int())))'


@pytest.mark.parametrize("real", [[], ["libcudart.so.13"]], ids=["fake", "real"])
def test_driver_too_old(tmp_path, real):
    env = {"FAKE_CUDA_VERSION": 12040}
    result = run_python(tmp_path, COUNT_DEVICES.format(13), env=env, real=real)
    assert_breaks(result, "install-driver-too-old", "CUDA 12.4", "libcudart.so.13 needs 13.0")


def test_driver_of_an_earlier_minor_version(tmp_path):
    env = {"FAKE_CUDA_VERSION": 12040}
    result = run_python(tmp_path, COUNT_DEVICES.format(12), env=env, trace_at_exit=1)
    assert result.stdout == "0\n" and not result.trace["findings"]


def test_a_driver_that_is_refused_for_another_reason_than_its_age(tmp_path):
    env = {"FAKE_CUDA_VERSION": 12040, "FAKE_CUDA_WITHOUT": "cuGetProcAddress"}
    source = f"start(); {COUNT_DEVICES.format(12)}"
    result = run_python(tmp_path, source, env=env, trace_at_exit=1)
    assert result.stdout == "35\n"
    assert_keeps(result, "install-driver-too-old", "installation")


@pytest.mark.parametrize(
    ("env", "status"),
    [({"FAKE_CUDA_DEVICES": 0}, 100), ({"FAKE_CUDA_WITHOUT": "cuDriverGetVersion"}, 35)],
    ids=["no GPU", "no usable driver"],
)
def test_falling_back_to_the_cpu(tmp_path, env, status):
    result = run_python(tmp_path, COUNT_DEVICES.format(13), env=env)
    assert int(result.stdout) == status
    result.assert_silent()


def test_visible_devices_changed_late(tmp_path):
    source = 'cu("cuInit", 0); os.environ["CUDA_VISIBLE_DEVICES"] = "3"; start()'
    result = run_python(tmp_path, source, env={"CUDA_VISIBLE_DEVICES": "0"}, trace_at_exit=1)
    assert_breaks(result, "install-visible-devices", 'from "0" to "3"')
    assert not result.messages


def test_visible_devices_set_in_time(tmp_path):
    source = 'os.environ["CUDA_VISIBLE_DEVICES"] = "0"; start(); fault()'
    assert_keeps(run_python(tmp_path, source), "install-visible-devices", "installation")


def run_with_nvml(folder, source, nvml=NVML):
    library(folder / "libnvidia-ml.so.1", nvml)
    env = {"LD_LIBRARY_PATH": f"{folder}:{FAKES}", "FAKE_CUDA_DEVICES": 2}
    return run_python(folder, source, env=env)


def test_ecc_error_with_counters(tmp_path):
    result = run_with_nvml(tmp_path, "start(1); fault(214)")
    words = ["GPU 1 (Fake GPU, PCI 0000:02:00.0), not the program", "3 uncorrected", "7 in its"]
    assert_breaks(result, "install-hardware", *words)
    assert all(word in " ".join(result.verdict.split()) for word in words), result.verdict


def test_ecc_error_without_counters(tmp_path):
    result = run_with_nvml(tmp_path, "start(1); fault(214)", nvml="")
    assert "counts" not in assert_breaks(result, "install-hardware", "not the program")["message"]


@pytest.mark.parametrize("source", ["start(1); fault(700)", "start(0); fault(226)"])
def test_hardware_is_not_blamed_without_proof(tmp_path, source):
    assert_keeps(run_with_nvml(tmp_path, source), "install-hardware", "installation")
