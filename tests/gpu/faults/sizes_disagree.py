"""Operations whose values are each in range, but do not fit together: sizes_disagree.py NAME"""

import sys

import torch
import torch.nn.functional as F

REPAIRED = "--repaired" in sys.argv


def bags(mode):
    ids = torch.arange(9, device="cuda")
    starts = torch.tensor([0, 4, 6 if REPAIRED else 2, 7], device="cuda")  # WRITER
    return F.embedding_bag(ids, torch.ones(9, 8, device="cuda"), starts, mode=mode)


def repeats():
    counts = torch.tensor([2, 0, 5], device="cuda")
    values = torch.ones(3, device="cuda")
    return values.repeat_interleave(counts, output_size=7 if REPAIRED else 6)


def mask():
    chosen = torch.arange(10, device="cuda")[:, None] > (6 if REPAIRED else 5)
    return torch.zeros(10, 4, device="cuda").masked_scatter(chosen, torch.ones(3, 4, device="cuda"))


CASES = {"sum": lambda: bags("sum"), "max": lambda: bags("max"), "repeats": repeats, "mask": mask}
for name in CASES if REPAIRED else sys.argv[1:]:
    CASES[name]().sum().item()
