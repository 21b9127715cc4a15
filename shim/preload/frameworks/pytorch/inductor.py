"""Which operations of the graph a failed launch in torch.compile's generated code stands for.

The generated file lists the nodes that went into each kernel. Where several lookups were fused, the
failed check is followed through the kernel to the tensors that it reads. dynamo.py finds the lines.
"""

from __future__ import annotations

import ast
import re
from typing import Any, NamedTuple

from shim.preload.frameworks.objects import instances, loaded, thaw

INPUT = re.compile(r"primals_(\d+)|arg(\d+)_1")
SOURCES = re.compile(r"Source Nodes: \[(.*?)\]")
NODE = re.compile(
    r'#   %(\w+) : (?:Tensor "(\w+)\[(.*?)\])?.* = '
    r"(?:PlaceHolder|call_function\[target=(\S+?)\]\(args = (.*), kwargs = )"
)
LOOKUP = re.compile(r"\.(?:_unsafe_)?(?:masked_)?(embedding|gather|index|index_put|scatter)[_.]")
VIEW = re.compile(r"\.(?:reshape|view|(?:un)?squeeze|expand|permute|slice|select|alias|clone)\.")
LAUNCH = re.compile(r"\.run\(|\.copy_\(|extern_kernels\.|aten\.|torch\.ops\.")
COMMENT = re.compile(r"File: (.*?):(\d+) in (\S+), code: (.*)")
BOUNDS = "index out of bounds"
MOST_SUSPECTS = 4


class Node(NamedTuple):
    dtype: str
    shape: list[str]
    target: str
    arguments: str


class Check(NamedTuple):
    """A kernel's test of an index. The sets hold the names of the kernel's pointers."""

    text: str
    bound: str
    indices: set[str]
    tables: set[str]


class Site(NamedTuple):
    """A line that launches: the names of its nodes, and what it passes for each parameter."""

    sources: list[str]
    arguments: dict[str, str]

    def passes(self, pointers: set[str]) -> set[str]:
        """The nodes that are passed for them. A buffer for a result has no name in the graph."""
        passed = words(" ".join(self.arguments.get(pointer, "") for pointer in pointers))
        return {name for name in passed if not name.startswith("buf")}

    def positions(self, pointers: set[str]) -> list[int]:
        """The same as positions among the inputs of the compiled function."""
        inputs = filter(None, map(INPUT.fullmatch, self.passes(pointers)))
        return [int(found[1]) - 1 if found[1] else int(found[2]) for found in inputs]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def read_checks(body: str) -> list[Check]:
    made_from = dict(re.findall(r"^ +(tmp\d+) = (.*)", body, re.MULTILINE))
    addresses = re.findall(r"tl\.(?:load|store|atomic_\w+)\((\w+) \+ (.*)", body)
    checks = []
    for text, index, bound in re.findall(r'"(index out of bounds: (?:0 <= )?(.*) < (.*))"', body):
        seen, waiting = set(), list(words(index))
        while waiting:
            name = waiting.pop()
            if name not in seen:
                seen.add(name)
                waiting += words(made_from.get(name, ""))
        tables = {
            pointer for pointer, rest in addresses if re.search(rf"{re.escape(index)}(?!\w)", rest)
        }
        checks.append(Check(text, bound, {name for name in seen if "_ptr" in name}, tables))
    return checks


def read_sources(lines: list[str], number: int) -> list[str]:
    """From the comment that is above a launch, with no other launch between them."""
    for line in reversed(lines[: number - 1]) if LAUNCH.search(lines[number - 1]) else ():
        if comment := SOURCES.search(line):
            return re.findall(r"\w+", comment[1])
        if LAUNCH.search(line):
            break
    return []


def read_site(lines: list[str], number: int, parameters: list[str]) -> Site:
    call = re.search(r"\.run(\(.*\))", lines[number - 1])
    parsed = ast.parse("run" + call[1], mode="eval").body if call else None
    passed = map(ast.unparse, parsed.args) if isinstance(parsed, ast.Call) else iter(())
    return Site(read_sources(lines, number), {name: next(passed, "") for name in parameters})


class Kernel:
    """A kernel in the generated file, with the part of the graph that it was made for."""

    def __init__(self, lines: list[str], name: str) -> None:
        before, _, rest = "".join(lines).partition(f"\n{name} = async_compile.triton(")
        comments = before.rpartition("\n'''")[2] if rest else ""
        body = rest.partition("\n'''")[0].rpartition("\ndef ")[2]
        self.parameters = re.findall(r"[(,] ?(\w+)", body.partition("\n")[0])
        self.checks = read_checks(body)
        self.reads = set(re.findall(r"PlaceHolder\[target=(\w+)", comments))
        self.results = re.findall(r"%(\w+)", comments.rpartition("#   return")[2])
        self.source_of = {
            node: source
            for source, nodes in re.findall(r"#   (\w+) => (.*)", comments)
            for node in nodes.split(", ")
        }
        self.nodes = {
            node: Node(dtype, shape.split(", "), target, arguments)
            for node, dtype, shape, target, arguments in NODE.findall(comments)
        }
        launches = (i + 1 for i, line in enumerate(lines) if f" {name}.run(" in line)
        self.first_site = read_site(lines, next(launches, 1), self.parameters)

    def behind(self, names: list[str], found: dict[str, None]) -> dict[str, None]:
        """Adds the nodes and all that they are made from, in the order that the kernel works."""
        for name in names:
            if name not in found:
                node = self.nodes.get(name)
                self.behind(re.findall(r"%(\w+)", node.arguments) if node else [], found)
                found[name] = None
        return found

    def lookups(self, check: Check | None) -> list[str]:
        """Those that the check may be for."""
        ordered = self.behind(self.results + list(self.nodes), {})
        names = [name for name in ordered if LOOKUP.search(self.target(name))]
        if check is None:
            return names
        fits = {name: self.fit(self.nodes[name], check) for name in names}
        return [name for name in names if fits[name] == max(fits.values())]

    def target(self, name: str) -> str:
        return self.nodes[name].target if name in self.nodes else ""

    def fit(self, node: Node, check: Check) -> int:
        table, *others = re.findall(r"%(\w+)", node.arguments)
        # What is stored follows the indices.
        indices = others[:-1] if re.search("put|scatter", node.target) and others[1:] else others
        site = self.first_site
        bound = site.arguments.get(check.bound, check.bound)
        return (
            (self.nodes.keys() & site.passes(check.indices) <= set(self.behind(indices, {})))
            + (self.nodes.keys() & site.passes(check.tables) <= set(self.behind([table], {})))
            + (table not in self.nodes or bound in self.nodes[table].shape)
        )

    def suspects(self, check: Check | None) -> list[str]:
        """The lookups that may have failed, likeliest first."""
        names = self.lookups(check)
        alike = [other for other in self.checks if names[1:] and self.lookups(other) == names]
        if check and alike and len(alike) == len(names):
            names.insert(0, names.pop(alike.index(check)))
        return names

    def makers(self, dtype: str) -> list[str]:
        """The operations that may have made a result of that kind."""
        # Operations of other kernels are listed too, where one consumer has needed them all.
        sources = {
            name: self.behind([name], {}).keys() - {name}
            for name, node in self.nodes.items()
            if node.target and node.dtype and ("f" in node.dtype) == ("float" in dtype)
        }
        names = [name for name in sources if not VIEW.search(self.target(name))]
        names = [name for name in names if sources[name] & self.reads] or names
        last = [name for name in names if not any(name in sources[other] for other in names)]
        return [name for name in names if name in self.results] or last

    def source_at(self, site: Site, node: str) -> str:
        """One kernel serves all parts of the graph that compile alike."""
        source, first = self.source_of.get(node, node), self.first_site.sources
        if source not in first or len(first) != len(site.sources):
            return source if source in site.sources else ""
        return site.sources[first.index(source)]


def cached_lines(path: str) -> dict[str, dict[str, object]]:
    """Each node's line at the time when the file was generated."""
    graphs = map(vars, instances(loaded("torch._inductor.compile_fx", "CompiledFxGraph")))
    graph: Any = next((graph for graph in graphs if graph.get("cache_key", "?") in path), {})
    lines, comment = {}, None
    for line in graph.get("inductor_post_grad_graph_str", "").splitlines():
        if line.lstrip().startswith("#"):
            comment = COMMENT.search(line)
        elif comment and (name := re.match(r" {8}(\w+)", line)):
            file, number, function, code = comment.groups()
            lines[name[1]] = dict(file=file, line=int(number), function=function, code=code.strip())
    return lines


def answer(question: dict[str, Any]) -> dict[str, object]:
    """Of the launch at `file` and `line`, which failed a check with this `text`, or met a bad
    address, or else made a `result` of that type."""
    thaw(question)
    with open(question["file"], encoding="utf-8") as file:
        lines = file.readlines()
    called = re.search(r"(\w+)\.run\(", lines[question["line"] - 1])
    kernel = Kernel(lines, called[1] if called else "")
    site = read_site(lines, question["line"], kernel.parameters)
    check = next((check for check in kernel.checks if check.text == question.get("text")), None)

    if question.get("result"):
        nodes = kernel.makers(question["result"])
    elif not question.get("text", BOUNDS).startswith(BOUNDS):
        nodes = [name for name in kernel.nodes if "assert" in kernel.target(name)]
    else:
        nodes = kernel.suspects(check)
    named = [(kernel.source_at(site, node), node) for node in nodes]
    # A library's operation is listed after the views of its operands.
    others = site.sources[::-1] if kernel.nodes else site.sources[-1:]

    cached = cached_lines(question["file"])
    suspects: list[dict[str, object]] = []
    for source, node in (named or [(source, "") for source in others])[:MOST_SUSPECTS]:
        # The nodes of a backward pass are listed under their own names, not Dynamo's.
        if "_backward" in lines[0] and source in cached:
            suspects.append({"name": "", "cached": cached[source]})
        else:
            is_first = site == kernel.first_site
            suspects.append({"name": source, "cached": cached.get(node) if is_first else None})
    operands = check and {
        "indices": site.positions(check.indices),
        "tables": site.positions(check.tables),
        "bound": site.arguments.get(check.bound, check.bound),
    }
    return {"suspects": suspects, "operands": operands}
