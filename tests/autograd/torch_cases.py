"""Backward passes of real PyTorch on the CPU. Each case is a function; all run in one process."""

import contextlib
import ctypes
import sys
import threading

import torch
from torch.utils.checkpoint import checkpoint

launch_on_allocation = ctypes.CDLL(None).launch_on_allocation


@contextlib.contextmanager
def launching(case):
    launch_on_allocation(f"fake_nop_{case}".encode())
    try:
        yield
    finally:
        launch_on_allocation(None)


def leaf():
    return torch.ones(3, 3, requires_grad=True)


def matmuls():
    first = leaf() @ torch.ones(3, 3)  # FIRST-MATMUL
    second = first @ torch.ones(3, 3)  # SECOND-MATMUL
    gradient = torch.ones(3, 3)
    with launching("matmuls"):
        second.backward(gradient)  # MATMULS-BACKWARD


def views():
    rows = leaf()[1:]  # SLICE
    row = rows[0]  # SELECT
    with launching("views"):
        row.backward(torch.ones(3))


def accumulation():
    weight = leaf()
    with launching("accumulation"):
        weight.backward(torch.ones(3).expand(3, 3))  # ACCUMULATION-BACKWARD


class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, values):
        return values * 2

    @staticmethod
    def backward(ctx, gradient):
        return gradient + gradient  # CUSTOM-BACKWARD


def custom():
    doubled = Doubled.apply(leaf())  # CUSTOM-APPLY
    with launching("custom"):
        doubled.backward(torch.ones(3, 3))


def compiled():
    function = torch.compile(lambda values: values.sin().cos(), backend="aot_eager")  # COMPILED
    for case in ("compiling", "compiled"):
        output = function(leaf())
        with launching(case):
            output.backward(torch.ones(3, 3))


def layer(values):
    return values.sin()  # CHECKPOINTED


def checkpoints():
    for reentrant in (True, False):
        output = checkpoint(layer, leaf(), use_reentrant=reentrant)  # CHECKPOINT-CALL
        with launching(f"reentrant_{reentrant}"):
            output.backward(torch.ones(3, 3))  # CHECKPOINT-BACKWARD


def double_backward():
    values = leaf()
    output = values.sin()  # DIFFERENTIATED-TWICE
    (slope,) = torch.autograd.grad(output, values, torch.ones(3, 3), create_graph=True)
    with launching("double_backward"):
        slope.backward(torch.ones(3, 3))  # SECOND-BACKWARD


def threads():
    chain = [leaf()]
    steps = [
        lambda: chain.append(chain[-1].sin()),  # FIRST-THREAD
        lambda: chain.append(chain[-1].exp()),  # SECOND-THREAD
    ]
    for step in steps:
        thread = threading.Thread(target=step)
        thread.start()
        thread.join()
    with launching("threads"):
        chain[-1].backward(torch.ones(3, 3))


class Nested(torch.autograd.Function):
    """Past a depth of 60 the engine hands a pass to a thread of its own, as it does for a GPU."""

    @staticmethod
    def forward(ctx, values, depth):
        ctx.depth = depth
        return values.clone()

    @staticmethod
    def backward(ctx, gradient):
        with torch.enable_grad():
            if ctx.depth:
                Nested.apply(leaf(), ctx.depth - 1).backward(gradient)
            else:
                output = leaf().sin()  # DEEPEST
                with launching("engine_thread"):
                    output.backward(gradient)
        return gradient, None


def engine_thread():
    Nested.apply(leaf(), 60).backward(torch.ones(3, 3))  # OUTERMOST-BACKWARD


def after_an_exception():
    values = leaf()
    output = values.exp()
    output.add_(1)
    try:
        output.backward(torch.ones(3, 3))
    except RuntimeError as error:
        print(error)
    with launching("after_an_exception"):
        torch.ones(3)


if __name__ == "__main__":
    sys.setrecursionlimit(10_000)
    with launching("start"):
        torch.ones(1)
    print(torch.__version__)
    matmuls(), views(), accumulation(), custom(), compiled(), checkpoints()
    double_backward(), threads(), engine_thread(), after_an_exception()
