"""A linear layer whose weight claims twice the memory of its tensor, all inside PyTorch's pool."""

import torch
from scaffold import REPAIRED

ROWS, COLUMNS = 256, 128

batch = torch.ones(64, COLUMNS, device="cuda")
held = torch.ones(ROWS if REPAIRED else ROWS // 2, COLUMNS, device="cuda")  # MADE
neighbour = torch.ones(ROWS, COLUMNS, device="cuda")
size = ROWS * COLUMNS * 4
storage = torch._C._construct_storage_from_data_pointer(held.data_ptr(), held.device, size)
weight = torch.empty(0, device="cuda").set_(storage, 0, (ROWS, COLUMNS), (COLUMNS, 1))
print(torch.nn.functional.linear(batch, weight).sum().item())  # GUILTY
