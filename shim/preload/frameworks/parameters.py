"""The parameters of the kernels that Triton and CuPy have compiled.

The question has kernels' `names`. The answer lists the `kernels` of those names, of which there may
be several. Each has its `params` as the driver gets them, with a `name` and perhaps a C `type`; and
perhaps the driver's handle as `function`, and how many `hidden` parameters may follow.
"""

from __future__ import annotations

import gc
import re
import sys
from collections.abc import Iterator
from typing import Any

TRITON_TYPES = {
    "i1": "bool",
    "u1": "bool",
    "i8": "signed char",
    "u8": "unsigned char",
    "i16": "short",
    "u16": "unsigned short",
    "i32": "int",
    "u32": "unsigned int",
    "i64": "long",
    "u64": "unsigned long",
    "fp16": "__half",
    "bf16": "__nv_bfloat16",
    "fp32": "float",
    "fp64": "double",
}
# Pointers to scratch memory, which releases have added one by one.
TRITON_HIDDEN = 2
DECLARATION = re.compile(r"(.*[\s*])(\w+)", re.DOTALL)
NOISE = re.compile(r"//[^\n]*|/\*.*?\*/|\b(?:const|volatile|__restrict(?:__)?)\b", re.DOTALL)

Kernel = dict[str, Any]


def variables(module: object) -> dict[str, Any]:
    """A lazy module would import something for an ordinary look-up."""
    if not issubclass(type(module), type(sys)):
        return {}
    found: dict[str, Any] = object.__getattribute__(module, "__dict__")
    return found


def loaded(module: str, name: str) -> Any:
    return variables(sys.modules.get(module)).get(name)


def instances(kind: Any) -> list[Any]:
    kinds = [kind, *kind.__subclasses__()] if kind else []
    return [o for o in gc.get_referrers(*kinds) if issubclass(type(o), kind)] if kinds else []


def flattened(name: str, kind: Any) -> Iterator[dict[str, str]]:
    if isinstance(kind, tuple):
        for index, part in enumerate(kind):
            yield from flattened(f"{name}[{index}]", part)
    elif kind.startswith("*"):
        yield {"name": name, "type": TRITON_TYPES.get(kind.lstrip("*k"), "void") + "*"}
    elif kind != "constexpr":
        yield {"name": name, "type": TRITON_TYPES[kind]}


def compiled_by_triton(names: list[str]) -> Iterator[Any]:
    yield from instances(loaded("triton.compiler.compiler", "CompiledKernel"))
    # Serving engines freeze their heap, which hides it from the collector.
    interface = loaded("triton.runtime.jit", "KernelInterface")
    for module in list(sys.modules.values()) if interface and gc.get_freeze_count() else []:
        for function in map(variables(module).get, names):
            while issubclass(type(function), interface):
                for cache, *_ in list(vars(function).get("device_caches", {}).values()):
                    yield from list(cache.values())
                function = vars(function).get("fn")


def triton_kernels(names: list[str]) -> Iterator[Kernel]:
    for kernel in compiled_by_triton(names):
        try:
            if kernel.name in names and kernel.function:
                signature = kernel.src.signature.items()
                params = [param for name, kind in signature for param in flattened(name, kind)]
                yield {"name": kernel.name, "function": hex(kernel.function), "params": params}
        except (AttributeError, KeyError):  # It came from IR, or takes a tensor descriptor.
            continue


def inductor_kernels(names: list[str]) -> Iterator[Kernel]:
    """Inductor launches Triton's kernels by itself, and keeps less of them."""
    kind = loaded(
        "torch._inductor.runtime.static_triton_launcher", "StaticallyLaunchedTritonKernel"
    )
    for kernel in map(vars, instances(kind)):
        if kernel.get("name") in names and kernel.get("function"):
            listed = enumerate(kernel["arg_names"])
            params = [{"name": name} for at, name in listed if at not in kernel["full_constexprs"]]
            yield {"name": kernel["name"], "function": hex(kernel["function"]), "params": params}


def declared(name: str, source: str) -> list[dict[str, str]]:
    heads = re.findall(rf"\b{re.escape(name)}\s*\(([^()#]*)\)\s*\{{", NOISE.sub(" ", source))
    parts = [DECLARATION.fullmatch(part.strip()) for part in heads[0].split(",")] if heads else []
    params = [{"name": part[2], "type": " ".join(part[1].split())} for part in parts if part]
    return params if len(heads) == 1 and len(params) == len(parts) else []


def cupy_kernels(names: list[str]) -> Iterator[Kernel]:
    kinds = loaded("cupy", "RawKernel"), loaded("cupy", "RawModule")
    for innermost in sys._current_frames().values() if all(kinds) else []:
        frame: Any = innermost
        while frame:
            for value in [*frame.f_locals.values(), *frame.f_globals.values()]:
                if type(value) is kinds[0] or type(value) is kinds[1]:
                    for name in names:
                        if params := declared(name, value.code or ""):
                            yield {"name": name, "params": params}
            frame = frame.f_back


def answer(question: dict[str, Any]) -> object:
    names = question["names"]
    jitted = [*triton_kernels(names), *inductor_kernels(names)]
    kernels = [kernel | {"hidden": TRITON_HIDDEN} for kernel in jitted]
    return {"kernels": [*kernels, *cupy_kernels(names)]}
