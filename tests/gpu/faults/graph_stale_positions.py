"""A graph advances eight positions and gathers by them, but only five are reset between replays."""

import torch
from scaffold import REPAIRED, launch_innocent_kernels, let_host_run_ahead

table = torch.ones(10, device="cuda")
positions = torch.zeros(8, dtype=torch.int64, device="cuda")
refreshed = positions[: 8 if REPAIRED else 5]

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    positions.add_(1)  # WROTE
    values = table[positions]  # CAPTURED
    launch_innocent_kernels(3)

for replays in (1, 50):
    let_host_run_ahead()
    for _ in range(replays):
        refreshed.fill_(0)
        graph.replay()  # REPLAYED
    torch.cuda.synchronize()
