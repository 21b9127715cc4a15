"""A bad index inside a custom backward, which runs on the autograd engine's thread."""

import torch
from scaffold import good_and_bad_indices, launch_innocent_kernels, let_host_run_ahead


class ShuffleGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx, values, order):
        ctx.order = order
        return values.clone()

    @staticmethod
    def backward(ctx, gradient):
        return gradient[ctx.order], None  # GUILTY


values = torch.ones(4, device="cuda", requires_grad=True)
gradient = torch.ones(4, device="cuda")
for order in good_and_bad_indices(5000):
    output = ShuffleGradient.apply(values, order)  # FORWARD
    let_host_run_ahead()
    torch.autograd.grad(output, values, gradient)
    launch_innocent_kernels()
    torch.cuda.synchronize()
