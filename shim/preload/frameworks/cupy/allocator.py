"""Gives CuPy an allocator of fenced buffers. cupy.c embeds this file, and runs it on import."""

from __future__ import annotations

import sys
from types import ModuleType

# Of take, give and give_up in cupy.c.
ADDRESSES: tuple[int, int, int] = globals()["ADDRESSES"]


def install(cupy: ModuleType) -> None:
    from ctypes import CFUNCTYPE, c_int, c_uint64

    take = CFUNCTYPE(c_uint64, c_uint64, c_int, c_uint64)(ADDRESSES[0])
    try:
        cuda, pool = cupy.cuda, cupy.get_default_memory_pool()
        if cuda.get_allocator() != pool.malloc:
            return
        get_device, get_stream = cuda.runtime.getDevice, cuda.get_current_stream
        pointer, memory = cuda.MemoryPointer, cuda.UnownedMemory
    except AttributeError:
        CFUNCTYPE(None)(ADDRESSES[2])()
        return

    class Owner:
        give = CFUNCTYPE(None, c_uint64)(ADDRESSES[1])

        def __init__(self, address: int) -> None:
            self.address = address

        def __del__(self) -> None:
            self.give(self.address)

    def allocate(size: int) -> object:
        device = get_device()
        # Only the pool enforces its limit.
        address = take(size, device, get_stream().ptr) if size and not pool.get_limit() else 0
        if not address:
            return pool.malloc(size)
        return pointer(memory(address, size, Owner(address), device), 0)

    cuda.set_allocator(allocate)


def install_once_imported(cupy: ModuleType) -> None:
    """CuPy sets its own allocator at the end of its import, and then Python clears this flag."""
    spec = cupy.__spec__
    kind = type(spec)

    def watch(self: object, name: str, value: object) -> None:
        object.__setattr__(self, name, value)
        if name == "_initializing" and not value:
            object.__setattr__(self, "__class__", kind)
            if "cupy" in sys.modules:
                install(cupy)

    if getattr(spec, "_initializing", False):
        object.__setattr__(spec, "__class__", type(kind.__name__, (kind,), {"__setattr__": watch}))
    else:
        install(cupy)


if "cupy" in sys.modules:
    install_once_imported(sys.modules["cupy"])
