"""Where a kernel that was written in Python is defined, and which of its lines made an access.

The hardware gives no instruction for an unmapped address. But it tells a read from a write, and few
lines of a kernel read or write through any one parameter.
"""

from __future__ import annotations

import ast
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
    if not isinstance(node, ast.Call):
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


def lines_of(
    function: ast.FunctionDef, kind: str, pointers: set[str], is_pallas: bool
) -> list[int]:
    """Those that make such an access, or call a function that might."""
    pointers = derived_from(function, pointers, is_pallas)
    lines = set()
    for node in (node for statement in function.body for node in ast.walk(statement)):
        made, addresses = access_of(node, is_pallas) or ("", [])
        names = {name for address in addresses for name in names_in(address, is_pallas)}
        if isinstance(node, ast.expr) and made in (kind, "any") and names & pointers:
            lines.add(node.lineno)
    return sorted(lines)


def answer(question: dict[str, Any]) -> dict[str, object] | None:
    """Of the `kernel` that `callers` launched, which made an `access` through a `parameter`."""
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

    parameters = [parameter.arg for parameter in function.args.args]
    parameter = question.get("parameter")
    # Triton leaves out parameters that are constant. Pallas passes all, in order.
    if definition.is_pallas and len(parameters) == question["parameters"]:
        parameter = dict(enumerate(parameters)).get(question.get("argument", -1))
    else:
        parameters = []
    access = question.get("access", "")
    lines = lines_of(function, access, {parameter} if parameter else set(), definition.is_pallas)
    # The access may have gone through any pointer, however near another buffer it fell.
    if not parameter or question.get("nearest"):
        pointers = {argument.arg for argument in function.args.args}
        every_line = lines_of(function, access, pointers, definition.is_pallas)
        lines += [line for line in every_line if line not in lines]
    place: dict[str, object] = {"file": definition.file, "function": function.name}
    if access and 0 < len(lines) <= MOST_LINES:
        others = [{**place, "line": line} for line in lines[1:]]
        place.update(line=lines[0], inferred=True, **({"alternatives": others} if others else {}))
    return {"place": {"line": function.lineno, **place}, "parameters": parameters}
