"""Where a kernel that was written in Python is defined, and which of its lines made an access.

The hardware gives no instruction for an unmapped address. But it tells a read from a write, and few
lines of a kernel read or write through any one parameter.
"""

from __future__ import annotations

import ast
import builtins
import linecache
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from shim.preload.frameworks.objects import instances, loaded, thaw

MOST_LINES = 4
KINDS = {"load": "read", "store": "write", "atomic": "atomic"}


class Definition(NamedTuple):
    file: str
    line: int  # of the first decorator
    is_pallas: bool


class Access(NamedTuple):
    line: int
    kind: str  # "any" for a function of the user's own, and "unknown" for what may be no access
    parameters: set[str]  # that its address is derived from


def definitions(name: str) -> Iterator[Definition]:
    for kernel in instances(loaded("triton.runtime.jit", "JITFunction")):
        # torch.compile launches a copy of a user's kernel, and may have taken that one's function.
        code = getattr(kernel.fn, "__code__", None)
        if code and code.co_name == name and not re.search(r"/c\w{51}\.py$", code.co_filename):
            yield Definition(code.co_filename, code.co_firstlineno, False)
    for traced in instances(loaded("jax._src.linear_util", "DebugInfo")):
        place = re.fullmatch(r"(\S+) at (.*):(\d+)", traced.func_src_info)
        # XLA numbers a kernel that it meets more than once.
        pattern = re.sub(r"\W", "_", place[1]) + r"(_+\d+)?" if place else ""
        if place and "pallas" in traced.traced_for and re.fullmatch(pattern, name):
            yield Definition(place[2], int(place[3]), True)


def function_at(definition: Definition) -> ast.FunctionDef | None:
    for node in ast.walk(ast.parse("".join(linecache.getlines(definition.file)))):
        if isinstance(node, ast.FunctionDef):
            first = node.decorator_list[0] if node.decorator_list else node
            if first.lineno == definition.line:
                return node
    return None


def access_of(node: ast.AST, is_pallas: bool) -> tuple[str, list[ast.expr]] | None:
    """The kind of access that the node makes, and the expressions that give its address."""
    if is_pallas and isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name):
        return "read" if isinstance(node.ctx, ast.Load) else "write", [node.value]
    if is_pallas and isinstance(node, ast.Attribute) and node.attr == "at":
        return "unknown", [node.value]
    if not isinstance(node, ast.Call) or getattr(node.func, "id", "") in vars(builtins):
        return None
    operands = [*node.args, *(keyword.value for keyword in node.keywords)]
    if not isinstance(node.func, ast.Attribute):
        return "any", operands
    if kind := KINDS.get(node.func.attr.partition("_")[0]):
        return kind, [node.func.value, *operands[:1]]
    is_arithmetic = getattr(node.func.value, "id", "") == "tl" and "asm" not in node.func.attr
    return None if is_arithmetic else ("unknown", [node.func.value, *operands])


def names_in(node: ast.AST, is_pallas: bool) -> Iterator[str]:
    """Those that an address may be derived from. What is loaded is not its own address."""
    kind, _ = access_of(node, is_pallas) or ("", [])
    if isinstance(node, ast.Name):
        yield node.id
    elif kind not in KINDS.values() and getattr(node, "attr", "") not in ("dtype", "type", "shape"):
        for child in ast.iter_child_nodes(node):
            yield from names_in(child, is_pallas)


def origins_in(function: ast.FunctionDef, is_pallas: bool) -> Callable[[Iterable[str]], set[str]]:
    """Gives the parameters from which any of some names is derived, in whatever order of lines."""
    origins = {parameter.arg: {parameter.arg} for parameter in function.args.args}
    assignments = [
        (name.id, set(names_in(node, is_pallas)))
        for node in ast.walk(function)
        if isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign))
        for name in ast.walk(node)
        if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)
    ]

    def origins_of(names: Iterable[str]) -> set[str]:
        return {parameter for name in names for parameter in origins.get(name, ())}

    size = 0
    while size < (size := sum(map(len, origins.values()))):
        for target, sources in assignments:
            origins[target] = origins_of([target, *sources])
    return origins_of


def accesses_of(function: ast.FunctionDef, pointers: set[str], is_pallas: bool) -> list[Access]:
    """By line. Only a load, store or atomic counts even if it is given none of the pointers."""
    origins_of = origins_in(function, is_pallas)
    accesses = []
    for node in (node for statement in function.body for node in ast.walk(statement)):
        # `out[i] += 1` reads too, though its subscript says that it stores.
        is_update = isinstance(node, ast.AugAssign)
        operation = node.target if isinstance(node, ast.AugAssign) else node
        kind, addresses = access_of(operation, is_pallas) or ("", [])
        parameters = origins_of(name for each in addresses for name in names_in(each, is_pallas))
        is_certain = isinstance(node, ast.Call) and kind in KINDS.values()
        if isinstance(operation, ast.expr) and (is_certain or parameters & pointers):
            accesses.append(Access(operation.lineno, "read" if is_update else kind, parameters))
    return sorted(accesses, key=lambda access: access.line)


def is_understood(function: ast.FunctionDef, accesses: list[Access], pointers: set[str]) -> bool:
    """Whether every access is known, with the pointer that it goes through."""
    return "pointer_type" not in ast.dump(function) and all(
        access.kind in KINDS.values() and access.parameters & pointers for access in accesses
    )


def place_of(function: ast.FunctionDef, file: str, accesses: list[Access]) -> dict[str, object]:
    """The line of the first access, with the others as alternatives; or else the definition."""
    place: dict[str, object] = {"file": file, "function": function.name}
    lines = [{**place, "line": line} for line in dict.fromkeys(each.line for each in accesses)]
    if not 0 < len(lines) <= MOST_LINES:
        return {**place, "line": function.lineno}
    return {**lines[0], "inferred": True, **({"alternatives": lines[1:]} if lines[1:] else {})}


def answer(question: dict[str, Any]) -> dict[str, object] | None:
    """Of the `kernel` that `callers` launched, which made an `access` through one of its `buffers`.

    That is the buffer marked `known`. Without one, it is the least `remote` that may be.
    """
    thaw(question)
    found = set(definitions(question["kernel"]))
    files = {frame["file"] for frame in question.get("callers", [])}
    found = {definition for definition in found if definition.file in files} or found
    if len(found) != 1:
        return None
    definition = found.pop()
    function = function_at(definition)
    if not function:
        return None

    # Triton leaves out parameters that are constant. Pallas passes all, in order.
    names = [parameter.arg for parameter in function.args.args]
    names = names if definition.is_pallas and len(names) == question["parameters"] else []
    buffers = {
        name: buffer
        for buffer in sorted(question.get("buffers", []), key=lambda buffer: buffer["remote"])
        if (name := buffer.get("parameter") or dict(enumerate(names)).get(buffer["argument"]))
    }
    pointers = set(buffers) or {parameter.arg for parameter in function.args.args}
    every_access = accesses_of(function, pointers, definition.is_pallas)
    kind = question.get("access")
    accesses = [access for access in every_access if kind and access.kind in (kind, "any")]
    is_clear = is_understood(function, every_access, pointers)
    used = [name for name in buffers if any(name in access.parameters for access in accesses)]
    known = [name for name, buffer in buffers.items() if buffer.get("known")]
    pointer = next(iter(known or (used if is_clear else buffers)), "")
    through = [access for access in accesses if pointer in access.parameters]
    others = [access for access in accesses if pointer not in access.parameters]
    result: dict[str, object] = {
        "place": place_of(function, definition.file, through if known else through + others),
        "parameters": names,
    }
    if through and is_clear:
        result["argument"] = buffers[pointer]["argument"]
        result["only"] = used == [pointer]
        result["address"] = sorted(set().union(*(access.parameters for access in through)))
    return result
