"""The model's lines for the operations that inductor.py has named.

Generated code may come from a cache, made before the model was edited or from another model with
the same graph. Dynamo traces anew in each process, so its graphs have the lines that are true now.
"""

from __future__ import annotations

import linecache
import re
from typing import Any, NamedTuple

from shim.preload.frameworks.objects import instances, loaded

FRAME = re.compile(r'File "(.*)", line (\d+), in (.*)\n(?:    (.*))?')
MOST_ALTERNATIVES = 3


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    code: str


class Score(NamedTuple):
    """What speaks for a node, weightiest first."""

    is_running: bool
    has_code: bool
    has_name_or_operands: int
    has_name: bool
    is_unmoved: bool


def frames_of(node: Any) -> list[Frame]:
    """Innermost first."""
    found = FRAME.findall(node.meta.get("stack_trace") or "")
    return [Frame(file, int(line), name, code.strip()) for file, line, name, code in found[::-1]]


def example(node: Any, attribute: str) -> Any:
    return getattr(node.meta.get("example_value"), attribute, ())


class Graph:
    def __init__(self, graph: Any, callers: set[tuple[str, str]], operands: Any) -> None:
        self.inputs = [node for node in graph.nodes if node.op == "placeholder"]
        # The later stages' graphs are alive too, and only their nodes have a `val`.
        self.nodes = [n for n in graph.nodes if n.op.startswith("call_") and "val" not in n.meta]
        outermost = frames_of(self.nodes[0])[-1:] if self.nodes else []
        self.is_running = any((frame.file, frame.function) in callers for frame in outermost)
        self.fitting = self.lookups(**operands) if operands else set()

    def made_from(self, positions: list[int]) -> set[Any]:
        """The nodes that depend on all of these inputs."""
        common = {*self.inputs, *self.nodes}
        for position in positions:
            reached = set(self.inputs[position : position + 1])
            for node in self.nodes:
                if not reached.isdisjoint(node.all_input_nodes):
                    reached.add(node)
            common &= reached
        return common

    def lookups(self, indices: list[int], tables: list[int], bound: str) -> set[Any]:
        """The nodes that take integers from those inputs, and a table of that size from these."""
        integers = {n for n in self.made_from(indices) if "int" in str(example(n, "dtype"))}
        derived = self.made_from(tables)
        # Printing a symbolic size is slow, so that is tried last.
        return {
            user
            for one in integers
            for user in one.users
            for table in derived.intersection(user.all_input_nodes) - {one}
            if bound in map(str, example(table, "shape"))
        }

    def scores(self, name: str, cached: Frame | None) -> dict[Any, Score]:
        scores = {}
        for node in self.nodes:
            has_name, fits = node.name == name, node in self.fitting
            has_two = has_name + fits + self.is_running >= 2
            mentions = cached is not None and cached.code in (node.meta.get("stack_trace") or "")
            for frame in frames_of(node)[:1] if has_two or mentions else ():
                has_code = cached is not None and frame.code == cached.code
                if has_two or has_code:
                    scores[node] = Score(
                        self.is_running, has_code, has_name + fits, has_name, frame == cached
                    )
        return scores


def describe(node: Any) -> set[tuple[str, str]]:
    operation = node.target if isinstance(node.target, str) else node.target.__name__
    facts = set() if operation.startswith("triton_kernel_wrapper") else {("operation", operation)}
    for path, kind in list(node.meta.get("nn_module_stack", {}).values())[-1:]:
        facts.add(("path", re.sub(r"^[LG]\['(\w+)'\]", r"\1", path)))
        facts.add(("class", kind.__name__))
    return facts


def frame_json(frame: Frame) -> dict[str, object]:
    function = re.sub(r"^torch_dynamo_resume_in_(.*)_at_\d+$", r"\1", frame.function)
    return {"file": frame.file, "line": frame.line, "function": function}


def answer(question: dict[str, Any]) -> dict[str, object] | None:
    """Takes what inductor.py has answered, and the frames of the launch's `callers`."""
    callers = {(frame["file"], frame["function"]) for frame in question["callers"]}
    graphs = [
        Graph(item, callers, question.get("operands"))
        for item in instances(loaded("torch.fx.graph", "Graph"))
        if item.owning_module is not None
    ]
    stacks: list[list[Frame]] = []
    facts: dict[str, object] = {}
    for suspect in question["suspects"]:
        cached = Frame(**suspect["cached"]) if suspect["cached"] else None
        scores = {n: s for g in graphs for n, s in g.scores(suspect["name"], cached).items()}
        best = max(scores.values(), default=None)
        nodes = [node for node in scores if scores[node] == best]
        if best and not stacks:
            facts.update(set.intersection(*map(describe, nodes)))
            if not (best.has_code or best.has_name):
                facts["inferred"] = True
        stacks += map(frames_of, nodes)
        if cached and not best and linecache.getline(*cached[:2]).strip() == cached.code:
            stacks.append([cached])
    if not stacks:
        return None
    others = list(dict.fromkeys(stack[0] for stack in stacks))[1 : MOST_ALTERNATIVES + 1]
    if others:
        facts.update(inferred=True, alternatives=[frame_json(frame) for frame in others])
    module = {key: facts.pop(key) for key in ("path", "class") if key in facts}
    operation, *outer = map(frame_json, stacks[0])
    return {"stack": [{**operation, **facts}, *outer], "module": module}
