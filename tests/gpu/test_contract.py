"""The real driver does what the fake one assumes."""

import subprocess

from contract.running import KERNELS, disagreements

from gpu import machine


def test_the_driver_keeps_the_contract(tmp_path):
    machine.require_gpu()
    machine.require_nvcc()
    image = tmp_path / "kernels.cubin"
    subprocess.run([machine.NVCC, "-cubin", "-arch=native", "-o", image, KERNELS], check=True)
    found = disagreements(image, tmp_path)
    assert not found, "\n".join(found)
