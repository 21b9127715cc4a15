"""The fake driver through ctypes, for the small programs that tests run under the shim."""

import ctypes
import struct
from ctypes import byref, c_size_t, c_void_p

driver = ctypes.CDLL("libcuda.so.1")


def call(library, name, *args):
    """Calls a function, passing Python integers as whole 64-bit words."""
    words = [ctypes.c_uint64(arg % 2**64) if isinstance(arg, int) else arg for arg in args]
    return getattr(library, name)(*words)


def cu(name, *args):
    return call(driver, name, *args)


def make(library, name, *args):
    """Calls a function whose first argument receives a handle or an address, and returns that."""
    result = c_void_p()
    status = call(library, name, byref(result), *args)
    assert status == 0, f"{name} returned {status}"
    return result.value


def start(device=0):
    """Makes the device's primary context current, and returns it."""
    assert cu("cuInit", 0) == 0
    context = make(driver, "cuDevicePrimaryCtxRetain", device)
    assert cu("cuCtxSetCurrent", context) == 0
    return context


def alloc(size):
    return make(driver, "cuMemAlloc_v2", c_size_t(size))


def pinned(size):
    return make(driver, "cuMemHostAlloc", c_size_t(size), 0)


def stream(blocking=False):
    return make(driver, "cuStreamCreate", 0 if blocking else 1)


def kernel(name):
    module = make(driver, "cuModuleLoadData", b"image")
    return make(driver, "cuModuleGetFunction", module, name.encode())


def params(layout, *values):
    """A kernelParams array. `layout` has one `struct` format letter for each value."""
    assert len(layout) == len(values)
    cells = [ctypes.create_string_buffer(struct.pack(layout[i], v)) for i, v in enumerate(values)]
    array = (c_void_p * (len(cells) + 1))(*map(ctypes.addressof, cells))
    array.cells = cells
    return array


def launch(function, layout="", *values, on=0, entry="cuLaunchKernel"):
    return cu(entry, function, 1, 1, 1, 1, 1, 1, 0, on, params(layout, *values), None)


def fault(code=700, on=0):
    return launch(kernel("fake_fault"), "iI", code, 0, on=on)


def map_granule(address, device=0):
    size = 2 << 20
    properties = struct.pack("4i", 1, 0, 1, device) + bytes(16)
    handle = make(driver, "cuMemCreate", c_size_t(size), properties, 0)
    assert cu("cuMemMap", address, size, 0, handle, 0) == cu("cuMemRelease", handle) == 0
    assert cu("cuMemSetAccess", address, size, struct.pack("3i", 1, device, 3), 1) == 0
