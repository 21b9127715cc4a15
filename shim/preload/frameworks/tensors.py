"""Finds the tensors at given addresses, and their names, by walking from the program's frames.

The question has the addresses of `elements`, and `works`. Each work has `addresses`, and may have
the Python `stack` that launched it, and its `thread` if that is still inside the launch. The answer
has the `tensors` that hold any of the addresses, best named first, and for each work the innermost
of the `modules` that it ran in.

Objects are read only through the built-in types, so that no property or hook of the program runs.
"""

from __future__ import annotations

import dis
import re
import sys
import time
from collections import deque
from contextlib import nullcontext
from itertools import islice
from types import FrameType, FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

SECONDS = 0.6
DEEPEST = 6
MOST_ITEMS = 1024
MOST_TENSORS = 256
# Their variables are called `input` or `args`, which tells nobody anything.
PLUMBING = ("torch", "triton", "jax", "cupy", "functools", "contextlib")
# A key is the program's data, and may be a secret unless it reads like a name.
PLAIN_KEY = re.compile(r"(?:(?:[A-Za-z][a-z]{0,15})?\d{0,3}(?:[._]|\Z)){1,8}")
LEAVES = (str, bytes, int, float, type(None), type, ModuleType, FunctionType)

# Where a name starts, which is a module or else None, and the rest of it.
Name = tuple[Any, str]


def members(thing: object) -> dict[str, Any]:
    for kind in type(thing).__mro__:
        slot = vars(kind).get("__dict__")
        if slot is not None:
            is_built_in = type(slot) in (GetSetDescriptorType, MemberDescriptorType)
            found = slot.__get__(thing) if is_built_in else None
            return dict.copy(found) if isinstance(found, dict) else {}
    return {}


def loaded(module: str, name: str) -> Any:
    return members(sys.modules.get(module)).get(name)


def is_a(thing: object, kind: Any) -> bool:
    """isinstance would ask the object for its class, and the metaclass for its opinion."""
    return kind is not None and type.__subclasscheck__(kind, type(thing))


TORCH_TENSOR = loaded("torch", "Tensor")
TORCH_MODULE = loaded("torch.nn", "Module")
CUPY_ARRAY = loaded("cupy", "ndarray")
JAX_ARRAY = loaded("jax._src.array", "ArrayImpl")


def layout(address: int, dtype: object, size: int, shape: Any, strides: Any) -> dict[str, Any]:
    """Strides are in elements."""
    span = 1 + sum((count - 1) * stride for count, stride in zip(shape, strides))
    return {
        "address": address,
        "bytes": span * size if all(shape) and min(strides, default=0) >= 0 else 0,
        "dtype": str(dtype).rpartition(".")[2],
        "element_size": size,
        "shape": list(shape),
        "strides": list(strides),
    }


def torch_layout(tensor: Any) -> dict[str, Any] | None:
    base = TORCH_TENSOR.__base__
    # A subclass that dispatches in Python has no memory of its own, and runs code for its sizes.
    if type(tensor).__torch_dispatch__ is not TORCH_TENSOR.__torch_dispatch__:
        return None
    dtype, size = base.dtype.__get__(tensor), base.element_size(tensor)
    return layout(base.data_ptr(tensor), dtype, size, base.size(tensor), base.stride(tensor))


def cupy_layout(array: Any) -> dict[str, Any]:
    strides = [stride // array.itemsize for stride in array.strides]
    return layout(array.data.ptr, array.dtype, array.itemsize, array.shape, strides)


def jax_layout(array: Any) -> dict[str, Any]:
    strides = [1] * len(array.shape)
    for at in reversed(range(1, len(strides))):
        strides[at - 1] = strides[at] * array.shape[at]
    address = array.unsafe_buffer_pointer()
    return layout(address, array.dtype, array.dtype.itemsize, array.shape, strides)


def layout_of(thing: object) -> dict[str, Any] | None:
    try:
        if is_a(thing, TORCH_TENSOR):
            return torch_layout(thing)
        if type(thing) is CUPY_ARRAY:
            return cupy_layout(thing)
        return jax_layout(thing) if type(thing) is JAX_ARRAY else None
    except Exception:  # It is sparse, sharded or deleted.
        return None


def step_to(key: object) -> str:
    is_plain = type(key) is int or (type(key) is str and PLAIN_KEY.fullmatch(key))
    return f"[{key!r}]" if is_plain else "[...]"


def children(thing: Any) -> list[tuple[str, object]]:
    if is_a(thing, dict):
        return [(step_to(k), v) for k, v in list(islice(dict.items(thing), MOST_ITEMS))]
    for kind in list, tuple:
        if is_a(thing, kind):
            items = list(islice(kind.__iter__(thing), MOST_ITEMS))
            return [(f"[{index}]", item) for index, item in enumerate(items)]
    return [(f".{key}", value) for key, value in members(thing).items() if type(key) is str]


class Walk:
    """Breadth first, so that each object gets its shortest name."""

    def __init__(self, addresses: list[int]) -> None:
        self.addresses = addresses
        self.deadline = time.monotonic() + SECONDS
        self.queue: deque[tuple[object, Name | None, int]] = deque()
        # Keeping the objects keeps their ids from being reused.
        self.seen: dict[int, object] = {}
        self.modules: list[Any] = []
        self.parents: dict[int, tuple[Any, str]] = {}
        self.variables: dict[int, str] = {}
        self.weights: list[tuple[dict[str, Any], Name]] = []
        self.others: list[tuple[dict[str, Any], Name | None]] = []

    def is_wanted(self, found: dict[str, Any]) -> bool:
        return any(0 <= address - found["address"] < found["bytes"] for address in self.addresses)

    def enter_module(self, module: Any, depth: int) -> None:
        self.seen[id(module)] = module
        self.modules.append(module)
        state = members(module)
        for key, weight in (
            *state.pop("_parameters", {}).items(),
            *state.pop("_buffers", {}).items(),
        ):
            if (found := layout_of(weight)) and self.is_wanted(found):
                self.weights.append((found, (module, f".{key}")))
        for key, child in list(state.pop("_modules", {}).items()):
            if child is not None:
                self.parents.setdefault(id(child), (module, key))
                if id(child) not in self.seen:
                    self.enter_module(child, depth)
        for key, value in state.items():
            if not key.endswith(("_hooks", "_kwargs", "_called")):
                self.queue.append((value, (module, f".{key}"), depth + 1))

    def visit(self, thing: object, name: Name | None, depth: int) -> None:
        if is_a(thing, TORCH_MODULE):
            if name and name[0] is None and name[1] != "self":
                self.variables.setdefault(id(thing), name[1])
            if id(thing) not in self.seen:
                self.enter_module(thing, depth)
            return
        if id(thing) in self.seen or any(is_a(thing, leaf) for leaf in LEAVES):
            return
        self.seen[id(thing)] = thing
        if found := layout_of(thing):
            if self.is_wanted(found):
                self.others.append((found, name))
        elif depth < DEEPEST:
            for step, child in children(thing):
                self.queue.append((child, name and (name[0], name[1] + step), depth + 1))

    def run(self) -> None:
        while self.queue and time.monotonic() < self.deadline:
            self.visit(*self.queue.popleft())

    def lineage(self, module: Any) -> list[Any]:
        """The module and those around it, outermost last."""
        line = [module]
        while (above := self.parents.get(id(line[-1]))) and all(above[0] is not m for m in line):
            line.append(above[0])
        return line

    def path(self, module: Any) -> str:
        """As in named_modules, with the model's variable in front where that would not be clear."""
        *inner, root = self.lineage(module)
        keys = [self.parents[id(child)][1] for child in reversed(inner)]
        keys = [key for key in keys if key != "_orig_mod"]
        twins = sum(type(m) is type(root) and id(m) not in self.parents for m in self.modules)
        if not keys or keys[0].isdigit() or twins > 1:
            keys.insert(0, self.variables.get(id(root), type(root).__name__))
        return ".".join(keys)

    def tensors(self) -> list[dict[str, Any]]:
        listed = []
        for found, name in islice((*self.weights, *self.others), MOST_TENSORS):
            listed.append(found | {"address": hex(found["address"])})
            if name:
                listed[-1]["name"] = ("" if name[0] is None else self.path(name[0])) + name[1]
        return listed


def stack_of(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame:
        frames.append(frame)
        frame = frame.f_back
    return frames


def is_plumbing(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__")
    return type(module) is not str or module.partition(".")[0] in PLUMBING


def start_from_frames(walk: Walk, stacks: list[list[FrameType]], launch: list[Any]) -> None:
    """The functions that launched the work have the first say in what a tensor is called."""
    ranks = {(f.get("file"), f.get("function")): at for at, f in reversed(list(enumerate(launch)))}
    frames = [frame for stack in stacks for frame in stack]
    frames.sort(key=lambda f: ranks.get((f.f_code.co_filename, f.f_code.co_name), len(launch)))
    own = [frame for frame in frames if not is_plumbing(frame)]
    scopes = [frame.f_locals for frame in own] + [frame.f_globals for frame in own]
    scopes.append(members(sys.modules.get("__main__")))
    for scope in {id(scope): scope for scope in scopes}.values():
        for key, value in list(scope.items()):
            if type(key) is str and key.isidentifier() and not key.startswith("__"):
                walk.queue.append((value, (None, key), 0))
    for frame in filter(is_plumbing, frames):
        walk.queue.extend((value, None, DEEPEST - 1) for value in list(frame.f_locals.values()))


def running_module(stack: list[FrameType], launch: list[Any]) -> Any:
    place = (stack[0].f_code.co_filename, stack[0].f_lineno) if stack else None
    if not launch or place != (launch[0].get("file"), launch[0].get("line")):
        return None
    for frame in stack:
        if frame.f_code.co_name == "_call_impl":
            module = frame.f_locals.get("self")
            if is_a(module, TORCH_MODULE):
                return module
    return None


def runs_in(module: Any, frame: dict[str, Any]) -> bool:
    """Whether the frame is of this module's own `forward`."""
    forward = next(vars(k)["forward"] for k in type(module).__mro__ if "forward" in vars(k))
    for _ in range(DEEPEST):
        if type(forward) is not FunctionType:
            break
        code = forward.__code__
        if code.co_filename == frame.get("file") and code.co_name == frame.get("function"):
            lines = [line for _, line in dis.findlinestarts(code) if line]
            return bool(min(lines) <= frame.get("line", 0) <= max(lines))
        forward = vars(forward).get("__wrapped__")
    return False


def past_module(walk: Walk, work: dict[str, Any]) -> Any:
    """The only module that has the innermost `forward`, and owns the weights that were passed."""
    launch = work.get("stack", [])
    frame = next((frame for frame in launch if frame.get("function") == "forward"), None)
    kinds = {type(module): module for module in walk.modules}
    fitting = {kind for kind, module in kinds.items() if frame and runs_in(module, frame)}
    modules = [module for module in walk.modules if type(module) in fitting]
    given = {int(address, 16) for address in work["addresses"]}
    owners = [name[0] for found, name in walk.weights if found["address"] in given]
    if len(modules) > 1:
        around = {id(module) for owner in owners for module in walk.lineage(owner)}
        modules = [module for module in modules if id(module) in around]
    return modules[0] if len(modules) == 1 else None


def module_of(walk: Walk, work: dict[str, Any], stacks: dict[int, list[FrameType]]) -> object:
    threads = dict(loaded("threading", "_active") or {})
    ids = {members(thread).get("_native_id"): ident for ident, thread in threads.items()}
    stack = stacks.get(ids.get(work.get("thread", 0), 0), [])
    running = running_module(stack, work.get("stack", []))
    module = past_module(walk, work) if running is None else running
    if module is None or not (id(module) in walk.parents or id(module) in walk.variables):
        return None
    found = {"path": walk.path(module), "class": type(module).__name__}
    return found | {"inferred": True} if running is None else found


def answer(question: dict[str, Any]) -> object:
    if not (TORCH_TENSOR or CUPY_ARRAY or JAX_ARRAY):
        return None
    works = question["works"]
    stacks = {ident: stack_of(frame) for ident, frame in sys._current_frames().items()}
    stacks = {ident: s for ident, s in stacks.items() if s[-1].f_globals is not globals()}
    wanted = [*question["elements"], *(address for work in works for address in work["addresses"])]
    walk = Walk([int(address, 16) for address in wanted])
    with (loaded("torch._C", "DisableTorchFunction") or nullcontext)():
        start_from_frames(walk, list(stacks.values()), works[0].get("stack", []))
        walk.run()
    return {"tensors": walk.tensors(), "modules": [module_of(walk, work, stacks) for work in works]}
