"""cuDNN's convolution backward is handed a gradient at an unmapped address."""

import sys

import torch
from scaffold import good_and_wild_tensors, launch_innocent_kernels, let_host_run_ahead

# The engine's own thread has no Python frames; this way the call has a line to be blamed on.
torch.autograd.set_multithreading_enabled("--engine-thread" in sys.argv)

convolution = torch.nn.Conv2d(16, 32, 3, bias=False, device="cuda")
images = torch.ones(4, 16, 26, 26, device="cuda")
for gradient in good_and_wild_tensors(4, 32, 24, 24):
    output = convolution(images)  # FORWARD
    let_host_run_ahead()
    torch.autograd.grad(output, convolution.weight, gradient)  # GUILTY
    launch_innocent_kernels()
    torch.cuda.synchronize()
