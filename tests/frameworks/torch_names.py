"""Puts questions to frameworks/tensors.py among real tensors on the CPU. Prints the answers."""

import importlib
import json
import os
import queue
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import nn

# It notes which frameworks are loaded when it is.
tensors = importlib.import_module("shim.preload.frameworks.tensors")

answers = {}


def stack_here():
    frames = traceback.extract_stack()[-2::-1]
    return [{"file": f.filename, "line": f.lineno, "function": f.name} for f in frames]


def ask(case, *addresses, **work):
    question = {"elements": [], "works": [{"addresses": list(map(hex, addresses)), **work}]}
    with ThreadPoolExecutor(1) as pool:
        answers[case] = pool.submit(tensors.answer, question).result()


class Mlp(nn.Module):
    watch = None

    def __init__(self):
        super().__init__()
        self.up = nn.Linear(8, 16)
        self.cache = [torch.zeros(3, 5)]

    def forward(self, hidden):
        return self.watch and self.watch(self)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(10, 8, dtype=torch.bfloat16)
        self.layers = nn.ModuleList(Mlp() for _ in range(3))

    def forward(self, hidden):
        for layer in self.layers:
            layer(hidden)


def weights():
    model = Net()
    ask("weight", model.embed.weight.data_ptr())
    ask("attribute", model.layers[1].cache[0].data_ptr())
    student = Net()
    ask("twin", student.embed.weight.data_ptr())
    head = nn.Linear(2, 2)
    ask("bare", head.weight.data_ptr())


def modules():
    model, stacks = Net(), []

    def look(frame, done):
        while sys._current_frames()[threading.main_thread().ident] is not frame:
            time.sleep(0.001)
        stack = [{"file": __file__, "line": frame.f_lineno}]
        ask("running", stack=stack, thread=threading.main_thread().native_id)
        done.put(True)

    def running(_):
        done = queue.SimpleQueue()
        threading.Thread(target=look, args=(sys._getframe(), done)).start(), done.get()
        stacks.append(stack_here())

    model.layers[2].watch = running
    model(None)
    ask("by its weight", model.layers[1].up.weight.data_ptr(), stack=stacks[0])
    function = [{"file": __file__, "line": 1, "function": "forward"}, *stacks[0]]
    ask("around a function", model.layers[1].up.weight.data_ptr(), stack=function)
    ask("one of several", stack=stacks[0])


def variables():
    batch = {"input_ids": torch.zeros(4, 6, dtype=torch.long), "hf_aB3xQ9zK7mW2pL": torch.zeros(2)}
    ask("key", batch["input_ids"].data_ptr() + 16)
    ask("secret", batch["hf_aB3xQ9zK7mW2pL"].data_ptr())
    accounts = {4111_1111_1111_1111: torch.zeros(3)}
    ask("number", accounts[4111_1111_1111_1111].data_ptr())
    holder = {"rows": (tmp_5 := torch.zeros(9))}
    ask("rewritten", tmp_5.data_ptr())
    del holder
    turned = torch.zeros(4, 6).t()
    ask("view", turned.data_ptr())


def hostile():
    def trip(*_, **__):
        os._exit(3)

    class Meta(type):
        __instancecheck__ = __subclasscheck__ = __eq__ = __hash__ = trip

    class Proxy(metaclass=Meta):
        __getattribute__ = __iter__ = __len__ = __bool__ = trip
        __dict__ = __class__ = property(trip)

    class Table(dict):
        items = keys = values = __iter__ = __getitem__ = trip

    class Traced(torch.Tensor):
        __torch_function__ = classmethod(trip)
        data_ptr = size = trip

    plain = torch.zeros(7)
    address = plain.data_ptr()
    kept = [Proxy(), Table(traced=plain.as_subclass(Traced)), torch.eye(2).to_sparse()]
    kept += [kept, [[0]] * 10_000_000]
    del plain
    ask("hostile", address)


for case in weights, modules, variables, hostile:
    case()
print(json.dumps(answers))
