"""The stand-in engine, for programs that run under the shim. Installed as a package would be."""

import ctypes
from ctypes import CFUNCTYPE, c_int, c_void_p
from pathlib import Path

from support.cuda import cu, driver, kernel, params, start

HERE = Path(__file__).parent
context = start()


def load(path):
    library = ctypes.CDLL(str(path))
    for function in (library.matmul, library.python_function, library.leaf):
        function.restype = type("Node", (c_void_p,), {})
    return library


engine = load(HERE / "lib/libtorch_cpu.so")
work = ctypes.CDLL(str(HERE / "lib/libwork.so"))


class Launch(ctypes.Structure):
    _fields_ = [(name, c_void_p) for name in ("context", "function", "stream", "params")]


def launching(name="fake_fault", on=None, delay=0):
    """Work for a node that launches a kernel, with no Python frame of its own."""
    cells = params("iI", 700, delay)
    launch = Launch(context, kernel(name), on, ctypes.addressof(cells))
    launch.cells = cells
    return work.launch, ctypes.byref(launch)


def copying_too_much():
    return work.copy_too_much, c_void_p(context)


def calling(function):
    """Work for a node that is written in Python. A true result makes the node throw."""

    def enter(_):
        cu("cuCtxSetCurrent", context)
        return bool(function())

    return CFUNCTYPE(c_int, c_void_p)(enter), None


def backward(node, task=None, own_thread=True):
    return engine.run_backward(node, *(task or launching()), own_thread)


def fault_here():
    function = c_void_p(kernel("fake_fault"))
    driver.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, params("iI", 700, 0), None)
