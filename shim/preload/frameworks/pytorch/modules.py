"""The paths of PyTorch's modules, and which of them some work was launched in."""

from __future__ import annotations

import dis
from collections.abc import Iterator
from types import FrameType, FunctionType
from typing import Any

from shim.preload.frameworks.objects import is_a, loaded, members

MODULE = loaded("torch.nn", "Module")
MOST_DECORATORS = 8

Frame = dict[str, Any]  # as in a trace


class Modules:
    """Those that have been come across, with all that they hold."""

    def __init__(self) -> None:
        self.known: dict[int, Any] = {}
        self.parents: dict[int, tuple[Any, str]] = {}
        self.variables: dict[int, str] = {}

    def add(self, module: Any) -> Iterator[Any]:
        """Yields the module and its descendants, as far as they are new."""
        if id(module) in self.known:
            return
        self.known[id(module)] = module
        yield module
        for key, child in list(members(module).get("_modules", {}).items()):
            if child is not None:
                self.parents.setdefault(id(child), (module, key))
                yield from self.add(child)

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
        roots = (other for key, other in self.known.items() if key not in self.parents)
        if not keys or keys[0].isdigit() or sum(type(other) is type(root) for other in roots) > 1:
            keys.insert(0, self.variables.get(id(root), type(root).__name__))
        return ".".join(keys)

    def infer(self, launch: list[Frame], owners: list[Any]) -> Any:
        """The only one that has the innermost `forward`, and the weights that were passed."""
        kinds = {id(type(module)): type(module) for module in self.known.values()}
        # That of an autograd Function is no module's.
        forwards = (frame for frame in launch if frame.get("function") == "forward")
        fits = ({key for key in kinds if is_forward_of(frame, kinds[key])} for frame in forwards)
        fitting = next(filter(None, fits), set[int]())
        modules = [module for module in self.known.values() if id(type(module)) in fitting]
        if len(modules) > 1:
            around = {id(module) for owner in owners for module in self.lineage(owner)}
            modules = [module for module in modules if id(module) in around]
        return modules[0] if len(modules) == 1 else None

    def describe(self, launch: list[Frame], stack: list[FrameType], owners: list[Any]) -> object:
        """`stack` is the launching thread's, if that is still inside the launch."""
        running = running_in(stack, launch)
        module = self.infer(launch, owners) if running is None else running
        if id(module) not in self.parents and id(module) not in self.variables:
            return None
        found = {"path": self.path(module), "class": type(module).__name__}
        return found | {"inferred": True} if running is None else found


def weights_of(module: Any) -> list[tuple[str, object]]:
    state = members(module)
    return [*state.get("_parameters", {}).items(), *state.get("_buffers", {}).items()]


def attributes_of(module: Any) -> list[tuple[str, object]]:
    """Without the tables that every module has."""
    own = ("_parameters", "_buffers", "_modules", "_hooks", "_with_kwargs", "_always_called")
    return [item for item in list(members(module).items()) if not item[0].endswith(own)]


def running_in(stack: list[FrameType], launch: list[Frame]) -> Any:
    place = (stack[0].f_code.co_filename, stack[0].f_lineno) if stack else None
    if not launch or place != (launch[0].get("file"), launch[0].get("line")):
        return None
    selves = (f.f_locals.get("self") for f in stack if f.f_code.co_name == "_call_impl")
    return next((module for module in selves if is_a(module, MODULE)), None)


def is_forward_of(frame: Frame, kind: type) -> bool:
    forward = next(vars(base)["forward"] for base in kind.__mro__ if "forward" in vars(base))
    for _ in range(MOST_DECORATORS):
        if type(forward) is not FunctionType:
            break
        code = forward.__code__
        if code.co_filename == frame.get("file") and code.co_name == "forward":
            lines = [line for _, line in dis.findlinestarts(code) if line]
            return bool(min(lines) <= frame.get("line", 0) <= max(lines))
        forward = vars(forward).get("__wrapped__")
    return False
