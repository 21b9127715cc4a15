"""The parameters of the kernels that Triton and CuPy have compiled.

The question has kernels' `names`. The answer lists Triton's `kernels` of those names, each with the
driver's handle as `function`, its `params` as the driver gets them, with a `name` and perhaps a C
`type`, and how many `hidden` ones may follow; and the `sources` of CuPy's that have such a name.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from typing import Any

from shim.preload.frameworks.objects import instances, is_a, loaded, members, stacks, variables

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

Kernel = dict[str, Any]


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
        for function in map(members(module).get, names):
            while is_a(function, interface):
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


def cupy_sources(names: list[str]) -> set[str]:
    kinds = loaded("cupy", "RawKernel"), loaded("cupy", "RawModule")
    frames = [frame for stack in stacks().values() for frame in stack] if all(kinds) else []
    values = [v for f in frames for v in (*variables(f).values(), *f.f_globals.values())]
    sources = {v.code for v in values if any(type(v) is kind for kind in kinds) and v.code}
    return {source for source in sources if any(name in source for name in names)}


def answer(question: dict[str, Any]) -> object:
    names = question["names"]
    kernels = [*triton_kernels(names), *inductor_kernels(names)]
    return {
        "kernels": [kernel | {"hidden": TRITON_HIDDEN} for kernel in kernels],
        "sources": list(cupy_sources(names)),
    }
