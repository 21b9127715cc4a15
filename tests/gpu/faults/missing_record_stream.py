"""Indices die while a side stream has yet to use them, and their block is given to other data."""

import torch
from scaffold import REPAIRED, let_host_run_ahead

table = torch.ones(1000, device="cuda")
side = torch.cuda.Stream()
for filler in (0, 1 << 20):
    indices = torch.zeros(64, dtype=torch.long, device="cuda")
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        let_host_run_ahead()
        values = table[indices]  # GUILTY
    if REPAIRED:
        indices.record_stream(side)
    del indices  # FREED
    other = torch.full((64,), filler, device="cuda")  # SUCCESSOR
    torch.cuda.synchronize()
    del other
