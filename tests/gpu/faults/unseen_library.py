"""Loads a library with the given flags, and enqueues innocent work behind its fault."""

import ctypes
import sys

driver, library = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL(sys.argv[1], int(sys.argv[2]))
library.run.restype = ctypes.c_void_p
driver.cuMemsetD8Async(ctypes.c_void_p(library.run()), 0, ctypes.c_size_t(4), None)
sys.exit(driver.cuCtxSynchronize() != 0)
