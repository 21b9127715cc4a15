"""Finds the tensors at given addresses, and their names, by walking from the program's frames.

The question has the addresses of `elements`, and `works`. Each work has `addresses`, and may have
the Python `stack` that launched it, and its `thread` if that is still inside the launch. The answer
has the `tensors` that hold any of the addresses, best named first, and for each work the innermost
of the `modules` that it ran in.
"""

from __future__ import annotations

import re
import sys
import time
from collections import deque
from contextlib import nullcontext, suppress
from itertools import islice
from types import FrameType, FunctionType, ModuleType
from typing import Any

from shim.preload.frameworks.arrays import CUPY_ARRAY, JAX_ARRAY, TORCH_TENSOR, Layout, layout_of
from shim.preload.frameworks.objects import is_a, loaded, members, stacks, variables
from shim.preload.frameworks.pytorch.modules import MODULE, Modules, attributes_of, weights_of

SECONDS = 0.6
DEEPEST = 6
MOST_ITEMS = 1024
MOST_TENSORS = 256
# Their variables are called `input` or `args`, which tells nobody anything.
PLUMBING = ("torch", "triton", "jax", "cupy", "functools", "contextlib")
# A key is the program's data, and may be a secret unless it reads like a name.
PLAIN_KEY = re.compile(r"(?:(?:[A-Za-z][a-z]{0,15})?\d{0,3}(?:[._]|\Z)){1,8}")
LARGEST_KEY = 999_999_999
# Dynamo adds these to the functions that it rewrites.
GENERATED = re.compile(r"(?:tmp|graph_out)_\d+")
LEAVES = (str, bytes, int, float, type(None), type, ModuleType, FunctionType)

# Where a name starts, which is a module or else None, and the rest of it.
Name = tuple[Any, str]


def step_to(key: object) -> str:
    is_small = type(key) is int and abs(key) <= LARGEST_KEY
    is_plain = is_small or (type(key) is str and PLAIN_KEY.fullmatch(key))
    return f"[{key!r}]" if is_plain else "[...]"


def children(thing: Any) -> list[tuple[str, object]]:
    if is_a(thing, dict):
        return [(step_to(k), v) for k, v in list(islice(dict.items(thing), MOST_ITEMS))]
    for kind in list, tuple:
        if is_a(thing, kind):
            items = list(islice(kind.__iter__(thing), MOST_ITEMS))
            return [(f"[{index}]", item) for index, item in enumerate(items)]
    return [(f".{key}", value) for key, value in list(members(thing).items()) if type(key) is str]


class Walk:
    """Breadth first, so that each object gets its shortest name."""

    def __init__(self, addresses: list[int]) -> None:
        self.addresses = addresses
        self.deadline = time.monotonic() + SECONDS
        self.queue: deque[tuple[object, Name | None, int]] = deque()
        # By id, and whether it had a name. Keeping the objects keeps their ids from being reused.
        self.seen: dict[tuple[int, bool], object] = {}
        self.modules = Modules()
        self.weights: list[tuple[Layout, Name]] = []
        self.others: list[tuple[Layout, Name | None]] = []

    def is_wanted(self, found: Layout) -> bool:
        return any(0 <= address - found["address"] < found["bytes"] for address in self.addresses)

    def visit_module(self, outermost: object, name: Name | None, depth: int) -> None:
        if name and name[0] is None and name[1] != "self":
            self.modules.variables.setdefault(id(outermost), name[1])
        for module in self.modules.add(outermost):
            for key, weight in weights_of(module):
                if (found := layout_of(weight)) and self.is_wanted(found):
                    self.weights.append((found, (module, f".{key}")))
            for key, value in attributes_of(module):
                self.queue.append((value, (module, f".{key}"), depth + 1))

    def visit(self, thing: object, name: Name | None, depth: int) -> None:
        if is_a(thing, MODULE):
            self.visit_module(thing, name, depth)
            return
        if (id(thing), bool(name)) in self.seen or issubclass(type(thing), LEAVES):
            return
        self.seen[id(thing), bool(name)] = thing
        if found := layout_of(thing):
            if self.is_wanted(found):
                self.others.append((found, name))
        elif depth < DEEPEST:
            for step, child in children(thing):
                self.queue.append((child, name and (name[0], name[1] + step), depth + 1))

    def run(self) -> None:
        while self.queue and time.monotonic() < self.deadline:
            # One odd object must not cost the others their names.
            with suppress(Exception):
                self.visit(*self.queue.popleft())

    def tensors(self) -> list[dict[str, Any]]:
        listed = []
        for found, name in islice((*self.weights, *self.others), MOST_TENSORS):
            listed.append(found | {"address": hex(found["address"])})
            if name:
                module, rest = name
                listed[-1]["name"] = rest if module is None else self.modules.path(module) + rest
        return listed


def is_plumbing(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__")
    return type(module) is not str or module.partition(".")[0] in PLUMBING


def start_from_frames(walk: Walk, frames: list[FrameType], launch: list[Any]) -> None:
    """The functions that launched the work have the first say in what a tensor is called."""
    ranks = {(f.get("file"), f.get("function")): at for at, f in reversed(list(enumerate(launch)))}
    frames.sort(key=lambda f: ranks.get((f.f_code.co_filename, f.f_code.co_name), len(launch)))
    own = [frame for frame in frames if not is_plumbing(frame)]
    scopes = [variables(frame) for frame in own] + [frame.f_globals for frame in own]
    scopes.append(members(sys.modules.get("__main__")))
    nameless = [
        value for frame in filter(is_plumbing, frames) for value in variables(frame).values()
    ]
    for scope in {id(scope): scope for scope in scopes}.values():
        for key, value in list(dict.items(scope)):
            if type(key) is not str or not key.isidentifier() or key.startswith("__"):
                continue
            if GENERATED.fullmatch(key):
                nameless.append(value)
            else:
                walk.queue.append((value, (None, key), 0))
    walk.queue.extend((value, None, DEEPEST - 1) for value in nameless)


def module_of(walk: Walk, work: dict[str, Any], threads: dict[int, list[FrameType]]) -> object:
    active = dict(loaded("threading", "_active") or {})
    ids = {members(thread).get("_native_id"): ident for ident, thread in active.items()}
    stack = threads.get(ids.get(work.get("thread", 0), 0), [])
    given = {int(address, 16) for address in work["addresses"]}
    owners = [name[0] for found, name in walk.weights if found["address"] in given]
    return walk.modules.describe(work.get("stack", []), stack, owners)


def answer(question: dict[str, Any]) -> object:
    if not (TORCH_TENSOR or CUPY_ARRAY or JAX_ARRAY):
        return None
    works, threads = question["works"], stacks()
    wanted = [*question["elements"], *(address for work in works for address in work["addresses"])]
    walk = Walk([int(address, 16) for address in wanted])
    with (loaded("torch._C", "DisableTorchFunction") or nullcontext)():
        frames = [frame for stack in threads.values() for frame in stack]
        start_from_frames(walk, frames, works[0].get("stack", []))
        walk.run()
    return {"tensors": walk.tensors(), "modules": [module_of(walk, w, threads) for w in works]}
