"""The indices of one of two gathers are overwritten after forward, so only backward faults."""

import sys

import torch
from scaffold import REPAIRED, launch_innocent_kernels, let_host_run_ahead

values = torch.ones(8, device="cuda", requires_grad=True)
gradient = torch.ones(8, device="cuda")
for index in (0, 0 if REPAIRED else 5000):
    first, second = (torch.arange(8, device="cuda") for _ in range(2))
    hidden = values.gather(0, first)  # FORWARD-FIRST
    output = hidden.gather(0, second)  # FORWARD-SECOND
    # Through .data, which autograd's check for changed tensors does not see.
    (second if "SECOND" in sys.argv else first).data.fill_(index)  # WROTE
    let_host_run_ahead()
    torch.autograd.grad(output, values, gradient)  # BACKWARD
    launch_innocent_kernels()
    torch.cuda.synchronize()
