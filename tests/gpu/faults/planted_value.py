"""Plants one bad value at a random place in each operation named: planted_value.py SEED NAME...

Each runs in a process of its own, and leaves its trace and planted.json in the folder NAME.
"""

import json
import math
import os
import random
import signal
import sys
from pathlib import Path

import torch
import torch.nn.functional as F

CASES = {}
REPAIRED = "--repaired" in sys.argv
rng = random.Random()


def case(operation):
    CASES[operation.__name__] = operation
    return operation


def shape(dims, most=12):
    return [rng.randint(2, most) for _ in range(dims)]


def laid_out(values):
    """The same values on the GPU: contiguous, as every other element, or with permuted strides."""
    layout = rng.choice(["plain", "sliced", "permuted"])
    if layout == "sliced":
        wider = torch.full((*values.shape[:-1], 2 * values.shape[-1] + 1), -77, dtype=values.dtype)
        wider[..., 1::2] = values
        return wider.cuda()[..., 1::2]
    if layout == "permuted" and values.dim() > 1:
        return values.transpose(0, -1).contiguous().cuda().transpose(0, -1)
    return values.cuda()


def ids(sizes, bound, wide=False):
    dtype = torch.int64 if wide else rng.choice([torch.int32, torch.int64])
    return laid_out(torch.randint(bound, sizes, dtype=dtype))


def data(*sizes, grad=False):
    return torch.rand(sizes, device="cuda", requires_grad=grad)


def plant(tensor, value, **expected):
    position = [rng.randrange(size) for size in tensor.shape]
    if not REPAIRED:
        tensor.data[tuple(position)] = value  # PLANTED

    def offset(like):
        return sum(index * stride for index, stride in zip(position, like.stride(), strict=True))

    # An operation may work on a copy, which is contiguous or keeps the order of the strides.
    copies = torch.empty(tensor.shape), torch.empty_like(tensor, device="cpu")
    expected |= {
        "value": str(value) if isinstance(value, float) and not math.isfinite(value) else value,
        "address": hex(tensor.data_ptr() + offset(tensor) * tensor.element_size()),
        "offset": offset(tensor),
        "offsets_in_copies": [offset(copy) for copy in copies],
    }
    Path(os.environ["CUDAGUARD_DIR"], "planted.json").write_text(json.dumps(expected))
    return tensor


def spoil(index, bound, wraps=False):
    lowest = -bound - 1 if wraps else -1
    far = rng.randrange(10**6)
    return plant(index, rng.choice([bound, bound + far, lowest, lowest - 200 - far]), bound=bound)


def bad_ids(sizes, bound, wide=False, wraps=False):
    return spoil(ids(sizes, bound, wide), bound, wraps)


@case
def embedding(n):
    F.embedding(bad_ids([rng.randint(5, 9), rng.randint(5, 40)], n), data(n, 4 * rng.randint(1, 9)))


@case
def embedding_few(n):
    F.embedding(bad_ids(shape(2, 4), n), data(n, rng.randint(2, 40)))


@case
def embedding_odd_width(n):
    F.embedding(bad_ids([rng.randint(5, 9), rng.randint(5, 40)], n), data(n, 2 * n + 1))


@case
def embedding_bag(n):
    F.embedding_bag(bad_ids(shape(2), n), data(n, 8), mode=rng.choice(["sum", "mean"]))


@case
def embedding_bag_max(n):
    F.embedding_bag(bad_ids(shape(2), n), data(n, 8), mode="max")


@case
def index(n):
    data(rng.randint(2, 9), n)[:, bad_ids(shape(rng.randint(1, 3)), n, wraps=True)]


@case
def index_rows(n):
    data(n, 32)[bad_ids(shape(1, 99), n, wraps=True)]


@case
def index_two(n):
    sizes = shape(2)
    data(7, 3, n)[ids(sizes, 7), :, bad_ids(sizes, n, wraps=True)]


@case
def index_put(n):
    data(n, 5)[bad_ids(shape(2), n, wraps=True)] = data(5)


@case
def index_put_accumulate(n):
    data(n, 5).index_put_((bad_ids(shape(1, 99), n, wraps=True),), data(5), accumulate=True)


@case
def index_add(n):
    count = rng.randint(17, 99)
    data(n, 6).index_add_(0, bad_ids([count], n), data(count, 6))


@case
def index_add_few(n):
    count = rng.randint(2, 16)
    data(3, n).index_add_(1, bad_ids([count], n), data(3, count))


@case
def index_copy(n):
    count = rng.randint(2, 40)
    data(4, n).index_copy_(1, bad_ids([count], n, wide=True), data(4, count))


@case
def index_fill(n):
    data(4, n).index_fill_(1, bad_ids(shape(1, 40), n, wide=True, wraps=True), 2.5)


@case
def index_select(n):
    data(3, n, 5).index_select(1, bad_ids([rng.randint(17, 99)], n))


@case
def gather(n):
    sizes = shape(3)
    data(sizes[0], n, sizes[2]).gather(1, bad_ids(sizes, n))


@case
def scatter(n):
    sizes = shape(2)
    data(sizes[0], n).scatter_(1, bad_ids(sizes, n), data(*sizes))


@case
def scatter_add(n):
    sizes = shape(2)
    data(n, sizes[1]).scatter_add_(0, bad_ids(sizes, n), data(*sizes))


@case
def one_hot(n):
    F.one_hot(bad_ids(shape(rng.randint(1, 3)), n, wide=True), n)


@case
def take(n):
    data(n, 3).t().take(bad_ids(shape(2), 3 * n, wide=True, wraps=True))


def labelled(n, sizes, reduction, loss=F.cross_entropy):
    scores = data(*sizes[:1], n, *sizes[1:])
    loss(scores, bad_ids(sizes, n, wide=True), reduction=reduction)


@case
def cross_entropy(n):
    labelled(n, shape(1, 99), rng.choice(["mean", "sum"]))


@case
def nll_unreduced(n):
    labelled(n, shape(1, 99), "none", F.nll_loss)


@case
def nll_single(n):
    F.nll_loss(data(n), bad_ids([1], n, wide=True)[0])


@case
def cross_entropy_map(n):
    labelled(n, shape(3), "mean")


@case
def cross_entropy_map_unreduced(n):
    labelled(n, shape(3), "none")


@case
def ctc(n):
    batch, length = shape(2, 6)
    labels = ids([batch, length], n - 1) + 1
    plant(labels, rng.randrange(10**9, 2 * 10**9), inferred=True)
    F.ctc_loss(data(40, batch, n).log_softmax(2), labels, [40] * batch, [length] * batch)


@case
def binary_cross_entropy(n):
    pair = [laid_out(torch.rand(n, 3)) for _ in range(2)]
    plant(rng.choice(pair), rng.choice([math.nan, -0.25, 1.5, math.inf]))
    F.binary_cross_entropy(*pair)


@case
def max_unpool(n):
    sizes = shape(4)
    F.max_unpool2d(data(*sizes), bad_ids(sizes, 4 * sizes[2] * sizes[3], wide=True), 2)


@case
def bernoulli(n):
    torch.bernoulli(plant(laid_out(torch.rand(n, 3)), rng.choice([math.nan, -0.25, 1.5])))


def sample(n, count, replacement):
    chances = laid_out(torch.rand(rng.randint(2, 6), n) + 0.1)
    torch.multinomial(plant(chances, rng.choice([math.nan, -0.5])), count, replacement)


@case
def multinomial(n):
    sample(n, 1, False)


@case
def multinomial_replacing(n):
    sample(n, 3, True)


def in_backward(result, index, bound, wraps=False):
    """The index goes bad after the forward pass, behind autograd's back."""
    spoil(index, bound, wraps)
    result.sum().backward()


def saved_ids(sizes, bound):
    """Of the type and layout that an operation keeps as they are."""
    return torch.randint(bound, sizes, device="cuda")


@case
def gather_backward(n):
    index = ids(shape(2), n)
    in_backward(data(len(index), n, grad=True).gather(1, index), index, n)


@case
def index_select_backward(n):
    index = ids(shape(1, 40), n)
    in_backward(data(n, 3, grad=True).index_select(0, index), index, n)


@case
def take_backward(n):
    index = saved_ids(shape(2), n)
    in_backward(data(n, grad=True).take(index), index, n, wraps=True)


def label_in_backward(n, sizes, reduction):
    labels = saved_ids(sizes, n)
    scores = data(*sizes[:1], n, *sizes[1:], grad=True)
    in_backward(F.cross_entropy(scores, labels, reduction=reduction), labels, n)


@case
def cross_entropy_backward(n):
    label_in_backward(n, shape(1, 99), "mean")


@case
def cross_entropy_unreduced_backward(n):
    label_in_backward(n, shape(1, 99), "none")


@case
def cross_entropy_map_backward(n):
    label_in_backward(n, shape(3), "mean")


def far_in_backward(result, index):
    """These kernels have no assertion, so only a value that leads far away faults."""
    plant(index, rng.randrange(10**9, 2 * 10**9), inferred=True)
    result.sum().backward()


@case
def embedding_backward(n):
    index = saved_ids(shape(2), n)
    far_in_backward(F.embedding(index, data(n, 8, grad=True)), index)


@case
def embedding_bag_backward(n):
    index = saved_ids(shape(2), n)
    # It handles only as many runs of equal ids as there are rows, and drops the rest unread.
    table = data(n + index.numel(), 8, grad=True)
    far_in_backward(F.embedding_bag(index, table, mode="sum"), index)


@case
def ctc_backward(n):
    labels = saved_ids([3, 5], n - 1) + 1
    scores = data(40, 3, n, grad=True).log_softmax(2)
    far_in_backward(F.ctc_loss(scores, labels, [40] * 3, [5] * 3), labels)


@case
def compiled_embedding(n):
    lookup = torch.compile(
        lambda table, index: F.embedding(index, table).sin(), dynamic=rng.random() < 0.5
    )
    lookup(data(n, rng.randint(2, 40)), bad_ids(shape(2), n, wraps=True))


@case
def compiled_cross_entropy(n):
    sizes = shape(1, 99)
    torch.compile(F.cross_entropy)(data(*sizes, n), bad_ids(sizes, n, wide=True, wraps=True))


@case
def compiled_gather(n):
    sizes = shape(2)
    pick = torch.compile(
        lambda table, index: table.gather(1, index).sum(1), dynamic=rng.random() < 0.5
    )
    pick(data(sizes[0], n), bad_ids(sizes, n, wide=True, wraps=True))


def run(seed, name):
    os.mkdir(name)
    os.environ["CUDAGUARD_DIR"] = str(Path(name).resolve())
    os.dup2(os.open(f"{name}/stderr", os.O_WRONLY | os.O_CREAT), 2)
    signal.alarm(int(os.environ.get("PLANTED_SECONDS", 200)))
    rng.seed(f"{seed} {name}")
    torch.manual_seed(rng.getrandbits(32))
    CASES[name](rng.randint(3, 60))
    torch.cuda.synchronize()


def main(seed, *names):
    for name in names:
        if name.startswith("--"):
            continue
        if os.fork() == 0:
            return run(seed, name)
        os.wait()
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
