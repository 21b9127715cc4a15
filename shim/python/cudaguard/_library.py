"""The functions of the preloaded library, and what to say without them."""

from __future__ import annotations

import ctypes
import shlex
import sys
from ctypes import c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, py_object

from cudaguard._command import interpreter_arguments

_GUARDING, _OFF, _STEPPED_ASIDE = range(3)

_SIGNATURES = {
    "cudaguard_state": (c_int, []),
    "cudaguard_position": (c_uint64, []),
    "cudaguard_wait": (c_int, [c_uint64, c_double]),
    "cudaguard_verdict_count": (c_uint64, []),
    "cudaguard_verdict": (c_size_t, [c_uint64, c_char_p, c_size_t]),
    "cudaguard_label": (c_int, [c_char_p, c_char_p]),
    "cudaguard_python_labels": (c_int, [py_object, py_object, c_int64, py_object]),
}


class NotActiveError(RuntimeError):
    """The process is not guarded, so nothing can be said of its GPU work."""


def _find() -> ctypes.CDLL | None:
    process = ctypes.CDLL(None)
    if not all(hasattr(process, name) for name in _SIGNATURES):
        return None
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(process, name)
        function.restype, function.argtypes = result, arguments
    return process


library = _find()


def is_active() -> bool:
    """Whether this process is guarded."""
    return library is not None and library.cudaguard_state() == _GUARDING


def _how_to_restart() -> str:
    if "ipykernel" in sys.modules:
        return (
            f"Run `{shlex.quote(sys.executable)} -m cudaguard install-kernel`, and choose the "
            "kernel that it names."
        )
    again = [sys.executable, "-m", "cudaguard", *(interpreter_arguments() or ["-i"])]
    return f"Start again with: {shlex.join(again)}"


def why_inactive() -> str:
    if library is not None:
        if library.cudaguard_state() == _OFF:
            return "CUDAGUARD_MODE is off."
        return "cudaguard ran out of host memory and stepped aside."
    if hasattr(ctypes.CDLL(None), "cudaguard_kernel_launches"):
        problem = "The preloaded libcudaguard.so is older than this package."
    else:
        problem = "The library must be loaded when the process starts; an import is too late."
    return f"{problem} {_how_to_restart()}"
