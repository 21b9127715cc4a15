"""A label of 10 among ten classes."""

import torch
from scaffold import good_and_bad_indices, launch_innocent_kernels, let_host_run_ahead

logits = torch.ones(4, 10, device="cuda")
for labels in good_and_bad_indices(10):
    let_host_run_ahead()
    torch.nn.functional.cross_entropy(logits, labels)  # GUILTY
    launch_innocent_kernels()
    torch.cuda.synchronize()
