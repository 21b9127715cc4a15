"""The real driver does what the fake one assumes."""

from contract.running import KERNELS, disagreements

from gpu import machine
from support.cubins import compile_cubin


def test_the_driver_keeps_the_contract(tmp_path):
    machine.require_gpu()
    image = compile_cubin(KERNELS, tmp_path, "native")
    found = disagreements(image, tmp_path)
    assert not found, "\n".join(found)
