"""Compiles models with Inductor's Triton back end, on the CPU and with kernels that do nothing.

Prints what the scripts answer for each bounds check, had it failed, in the order of the launches.
"""

import gc
import json
import re
import traceback
from unittest.mock import MagicMock

import torch
import torch.utils._triton

from shim.preload.frameworks.pytorch import dynamo, inductor

torch.utils._triton.triton_hash_with_backend = lambda: "none"

from torch._dynamo import device_interface  # noqa: E402
from torch._inductor import async_compile, config, cpu_vec_isa, scheduler  # noqa: E402
from torch._inductor.codegen import wrapper  # noqa: E402

launches = []


class Kernel:
    def __init__(self, name, source, **options):
        self.checks = re.findall(r'device_assert.*"(.*)"', source)

    def run(self, *arguments, **options):
        stack = [
            {"file": frame.filename, "line": frame.lineno, "function": frame.name}
            for frame in traceback.extract_stack()[-2::-1]
        ]
        launches.append((stack, self.checks))


config.cpu_backend, config.compile_threads = "triton", 1
cpu_vec_isa.valid_vec_isa_list = list
scheduler.has_triton = lambda: True
device_interface.CpuInterface.raise_if_triton_unavailable = MagicMock()
async_compile.AsyncCompile.triton = Kernel
wrapper.PythonWrapperCodegen.write_triton_header_once = MagicMock()


def report(case, result=None):
    places = []
    for stack, checks in launches:
        for question in [{"result": result}] if result else [{"text": text} for text in checks]:
            operations = inductor.answer(stack[0] | question)
            # Backward work is asked about with the stack of its forward.
            answer = dynamo.answer(operations | {"callers": launches[0][0]})
            places.append([answer["stack"][0] | answer["module"], *answer["stack"][1:]])
    launches.clear()
    print(json.dumps([case, places]))


def ids(*shape):
    return torch.zeros(shape, dtype=torch.long)


class Embeddings(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.kinds, self.places = torch.nn.Embedding(32, 8), torch.nn.Embedding(32, 8)

    def forward(self, kinds, places):
        first = self.kinds(kinds)  # KINDS
        second = self.places(places + 2)  # PLACES
        return second + first


embeddings, weight = Embeddings(), torch.zeros(8, 6)


def loss(kinds, places, labels):
    scores = embeddings(kinds, places)  # CALLER
    scores = (scores @ weight)[places]  # PICK
    return torch.nn.functional.cross_entropy(scores, labels)  # LOSS


def edited(a, b, y):
    hidden = embeddings(a, b)  # NEW_CALL
    chosen = (hidden @ weight)[b]  # NEW_ROWS
    return torch.nn.functional.cross_entropy(chosen, target=y)  # NEW_ENTROPY


def columns(table, pairs):
    tails = table[pairs[:, 1]]  # TAILS
    heads = table[pairs[:, 0]]  # HEADS
    return heads - tails


def layers(rows, weight, order):
    rows = rows[order] @ weight  # FIRST_LAYER
    return rows[order] @ weight  # SECOND_LAYER


def shifted(rows, order):
    order = order + 1  # SHIFT
    scaled = rows.sin()
    return order[None], scaled


def append(cache, table, order, start):
    rows = table[order]  # READ
    cache[start + torch.arange(len(order))] = rows  # APPEND
    return rows.sum()


torch.compile(loss)(ids(4), ids(4), ids(4)).backward()
report("training")
torch._dynamo.reset()
torch.compile(edited)(ids(4), ids(4), ids(4))
assert torch._dynamo.utils.counters["inductor"]["fxgraph_cache_hit"]
report("cached")
torch.compile(columns)(torch.zeros(9, 4), ids(5, 2))
report("columns")
torch.compile(shifted)(torch.zeros(8), ids(8))
report("writer", result="int64")
torch.compile(append, dynamic=True)(torch.zeros(9, 4), torch.zeros(7, 4), ids(3), 5)
report("dynamic")
torch.compile(layers)(torch.zeros(8, 8), torch.zeros(8, 8), ids(8))
gc.freeze()
report("layers")
