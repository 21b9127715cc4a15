"""What the programs of these tests share."""

from ctypes import byref, c_float, c_size_t, c_uint

from modes.prelude import *  # noqa: F403

from support.cuda import cu, driver, kernel, launch, make

MIB = 1 << 20


def store(address, index=0, value=1.0, name="", **where):
    return launch(kernel(f"fake_store{name}"), "Pif", address, index, value, **where)


def load(address):
    value = c_float()
    assert cu("cuMemcpyDtoH_v2", byref(value), address, 4) == 0
    return value.value


def free(address):
    assert cu("cuMemFree_v2", address) == 0


def alloc_async(size, on):
    return make(driver, "cuMemAllocAsync", size, on)


def free_async(address, on):
    assert cu("cuMemFreeAsync", address, on) == 0


def is_mapped(address):
    return cu("cuPointerGetAttribute", byref(c_uint()), 2, address) == 0


def free_bytes():
    available = c_size_t()
    assert cu("cuMemGetInfo_v2", byref(available), byref(c_size_t())) == 0
    return available.value
