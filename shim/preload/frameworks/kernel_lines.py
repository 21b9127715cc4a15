"""Where a kernel that was written in Python is defined, and which of its lines made an access.

The hardware gives no instruction for an unmapped address. But it tells a read from a write, and few
lines of a kernel read or write through any one parameter.
"""

from __future__ import annotations

import ast
import builtins
import linecache
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from shim.preload.frameworks.objects import instances, loaded, thaw

MOST_LINES = 4


class Definition(NamedTuple):
    file: str
    line: int  # of the first decorator
    is_pallas: bool


class Access(NamedTuple):
    line: int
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
    if not isinstance(node, ast.Call) or getattr(node.func, "id", "") in vars(builtins):
        return None
    operands = [*node.args, *(keyword.value for keyword in node.keywords)]
    if not isinstance(node.func, ast.Attribute):
        return "any", operands  # a function of the user's own
    kinds = {"load": "read", "store": "write", "atomic": "atomic"}
    kind = kinds.get(node.func.attr.partition("_")[0])
    return (kind, [node.func.value, *operands[:1]]) if kind else None


def names_in(node: ast.AST, is_pallas: bool) -> Iterator[str]:
    """Those that an address may be derived from. What is loaded is not its own address."""
    access = access_of(node, is_pallas)
    if isinstance(node, ast.Name):
        yield node.id
    elif not access or access[0] == "any":
        for child in ast.iter_child_nodes(node):
            yield from names_in(child, is_pallas)


def derived_from(function: ast.FunctionDef, names: set[str], is_pallas: bool) -> set[str]:
    size = 0
    while size < len(names):
        size = len(names)
        for node in ast.walk(function):
            is_assignment = isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign))
            if is_assignment and names.intersection(names_in(node, is_pallas)):
                stored = (name for name in ast.walk(node) if isinstance(name, ast.Name))
                names = names | {name.id for name in stored if isinstance(name.ctx, ast.Store)}
    return names


def accesses_of(function: ast.FunctionDef, kind: str, is_pallas: bool) -> list[Access]:
    """Those of that kind, and the calls of functions that might make one, by line."""
    reach = {
        parameter.arg: derived_from(function, {parameter.arg}, is_pallas)
        for parameter in function.args.args
    }
    accesses = []
    for node in (node for statement in function.body for node in ast.walk(statement)):
        made, addresses = access_of(node, is_pallas) or ("", [])
        names = {name for address in addresses for name in names_in(address, is_pallas)}
        if isinstance(node, ast.expr) and made in (kind, "any"):
            accesses.append(Access(node.lineno, {name for name in reach if reach[name] & names}))
    return sorted(accesses, key=lambda access: access.line)


def place_of(function: ast.FunctionDef, file: str, accesses: list[Access]) -> dict[str, object]:
    """The line of the first access, with the others as alternatives; or else the definition."""
    place: dict[str, object] = {"file": file, "function": function.name}
    lines = [{**place, "line": line} for line in dict.fromkeys(each.line for each in accesses)]
    if not 0 < len(lines) <= MOST_LINES:
        return {**place, "line": function.lineno}
    return {**lines[0], "inferred": True, **({"alternatives": lines[1:]} if lines[1:] else {})}


def answer(question: dict[str, Any]) -> dict[str, object] | None:
    """Of the `kernel` that `callers` launched, which made an `access` through one of its `buffers`.

    That is the buffer marked `known`. Without one, it is the least `remote` that is so accessed.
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
        buffer.get("parameter") or dict(enumerate(names)).get(buffer["argument"]): buffer
        for buffer in sorted(question.get("buffers", []), key=lambda buffer: buffer["remote"])
    }
    buffers.pop(None, None)
    kind = question.get("access")
    accesses = accesses_of(function, kind, definition.is_pallas) if kind else []
    known = [name for name, buffer in buffers.items() if buffer.get("known")]
    used = [name for name in buffers if any(name in access.parameters for access in accesses)]
    pointer = next(iter(known or used), None)
    through = [access for access in accesses if pointer in access.parameters]
    others = [access for access in accesses if pointer not in access.parameters]
    result: dict[str, object] = {
        "place": place_of(function, definition.file, through if known else through + others),
        "parameters": names,
    }
    if through:
        result["argument"] = buffers[pointer]["argument"]
        result["only"] = used == [pointer] and not others
        result["address"] = sorted(set().union(*(access.parameters for access in through)))
    return result
