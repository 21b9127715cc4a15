"""A linear layer whose weight claims twice the memory of its tensor, all inside PyTorch's pool."""

import ctypes
import struct
import sys

import torch
from scaffold import REPAIRED

ROWS, COLUMNS = 256, 128
PAGE = 2 << 20


def sleep_and_wake(tensor):
    """Unmaps the page of an expandable segment under a small tensor, and maps it again."""
    driver, word = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint64
    page, size, memory = word(tensor.data_ptr() // PAGE * PAGE), word(PAGE), word()
    torch.cuda.synchronize()
    assert driver.cuMemRetainAllocationHandle(ctypes.byref(memory), page) == 0
    assert driver.cuMemUnmap(page, size) == 0
    assert driver.cuMemMap(page, size, word(0), memory, word(0)) == 0
    assert driver.cuMemSetAccess(page, size, struct.pack("3i", 1, 0, 3), word(1)) == 0


batch = torch.ones(64, COLUMNS, device="cuda")
held = torch.ones(ROWS if REPAIRED else ROWS // 2, COLUMNS, device="cuda")  # MADE
neighbour = torch.ones(ROWS, COLUMNS, device="cuda")
size = ROWS * COLUMNS * 4
storage = torch._C._construct_storage_from_data_pointer(held.data_ptr(), held.device, size)
weight = torch.empty(0, device="cuda").set_(storage, 0, (ROWS, COLUMNS), (COLUMNS, 1))
if "--sleep" in sys.argv:
    sleep_and_wake(held)
print(torch.nn.functional.linear(batch, weight).sum().item())  # GUILTY
