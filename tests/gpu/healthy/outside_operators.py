"""The samples of operators and modules that ship with PyTorch, forward and backward.

OPERATOR_SAMPLES is the number of samples for each, or "all". OPERATOR_DTYPES lists the types.
"""

import functools
import itertools
import os
import warnings

import torch
from outside import parse_options, run_cases
from outside_torch import to_array
from reproducible import make_deterministic

make_deterministic()  # before the imports below start CUDA

from torch.testing._internal.common_methods_invocations import op_db  # noqa: E402
from torch.testing._internal.common_modules import module_db  # noqa: E402
from torch.testing._internal.common_utils import set_rng_seed  # noqa: E402
from torch.utils._pytree import tree_leaves  # noqa: E402

SAMPLES = os.environ.get("OPERATOR_SAMPLES", "3")
DTYPES = os.environ.get("OPERATOR_DTYPES", "float32,bfloat16").split(",")


# In PyTorch 2.11 its deterministic backward reads before its input when the padding is negative,
# so the result is whatever lies there. With fences at the start, it faults.
FAULTY = {"nn.functional.pad.reflect"}


def chosen(samples):
    """Spread out, since the first samples tend to be scalars and empty tensors."""
    if SAMPLES == "all":
        return samples
    count = int(SAMPLES)
    pool = list(itertools.islice(samples, 5 * count))
    return pool[:: -max(len(pool) // count, 1)][:count]


def tensors_in(value):
    return [leaf for leaf in tree_leaves(value) if torch.is_tensor(leaf)]


def weight_for(output):
    return torch.rand_like(output) if output.layout == torch.strided else output.detach()


def forward_and_backward(function, arguments, keywords, parameters=()):
    """Some samples are refused on some devices. The refusal is then the result."""
    inputs = [*parameters, *tensors_in([arguments, keywords])]
    inputs = [tensor for tensor in inputs if tensor.requires_grad]
    try:
        returned = function(*arguments, **keywords)
        outputs = tensors_in(returned)
        yield from map(to_array, outputs)
        yield from (leaf for leaf in tree_leaves(returned) if isinstance(leaf, float | bool))
        outputs = [output for output in outputs if output.requires_grad]
        if outputs and inputs:
            weights = [weight_for(output) for output in outputs]
            gradients = torch.autograd.grad(outputs, inputs, weights, allow_unused=True)
            yield from map(to_array, tensors_in(gradients))
    except Exception as refusal:
        yield refusal


def operator_results(operator, dtype):
    differentiable = dtype in operator.supported_backward_dtypes(device)
    for sample in chosen(operator.sample_inputs(device, dtype, differentiable, set_seed=False)):
        yield from forward_and_backward(operator, [sample.input, *sample.args], sample.kwargs)


def module_results(info, dtype):
    samples = info.module_inputs_func(info, device, dtype, requires_grad=True, training=True)
    for sample in chosen(sample for sample in samples if sample.forward_input):
        made, called = sample.constructor_input, sample.forward_input
        module = info.module_cls(*made.args, **made.kwargs).to(device, dtype)
        yield from forward_and_backward(module, called.args, called.kwargs, module.parameters())


def case(results, entry, dtype):
    set_rng_seed(0)
    try:
        yield from results(entry, dtype)
    except Exception as refusal:
        yield refusal
    if device == "cuda":
        torch.cuda.synchronize()  # Unlike a refusal, a fault ends the process here.


def all_cases():
    for name in DTYPES:
        dtype = getattr(torch, name)
        operators = [
            entry
            for entry in op_db
            if entry.supports_dtype(dtype, device) and entry.full_name not in FAULTY
        ]
        modules = [entry for entry in module_db if dtype in entry.supported_dtypes(device)]
        for entry in modules:
            yield f"{entry.name} {name}", functools.partial(case, module_results, entry, dtype)
        for entry in operators:
            label = f"{entry.full_name} {name}"
            yield label, functools.partial(case, operator_results, entry, dtype)


options = parse_options()
device = options.device
torch.use_deterministic_algorithms(True, warn_only=True)  # the others should run too
warnings.simplefilter("ignore")
run_cases(options, dict(all_cases()))
