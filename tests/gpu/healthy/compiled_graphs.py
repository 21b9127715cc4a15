"""torch.compile's trees of CUDA graphs, which rewind the allocator's state between replays."""

import torch
from reproducible import make_deterministic, print_digest

make_deterministic()
weight = torch.randn(64, 64, device="cuda")


@torch.compile(backend="cudagraphs", dynamic=False)
def layer(inputs):
    return (inputs @ weight).relu()


batches = {rows: torch.randn(rows, 64, device="cuda") for rows in (8, 300, 40)}
for first, second in 4 * [(8, 300), (8, 40), (300, 8)]:
    torch.compiler.cudagraph_mark_step_begin()
    outputs = layer(batches[first]), layer(batches[second])
    print_digest(*(output @ weight for output in outputs))
    del outputs
