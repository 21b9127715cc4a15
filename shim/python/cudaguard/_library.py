"""The functions of the preloaded library, and what to say without them."""

from __future__ import annotations

import ctypes
import opcode
import shlex
import sys
import warnings
from ctypes import c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, py_object

from cudaguard._command import interpreter_arguments, setting

_GUARDING, _OFF, _STEPPED_ASIDE, _TOO_LATE = range(4)

_SIGNATURES = {
    "cudaguard_state": (c_int, []),
    "cudaguard_fault": (c_int, []),
    "cudaguard_position": (c_uint64, []),
    "cudaguard_wait": (c_int, [c_uint64, c_double]),
    "cudaguard_verdict_count": (c_uint64, []),
    "cudaguard_verdict": (c_size_t, [c_uint64, c_char_p, c_size_t]),
    "cudaguard_label": (c_int, [c_char_p, c_char_p]),
    "cudaguard_python_labels": (c_int, [py_object, py_object, c_int64, py_object]),
}


class NotActiveError(RuntimeError):
    """The process is not guarded, so nothing can be said of its GPU work."""

    __module__ = "cudaguard"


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
    state = library.cudaguard_state() if library else _TOO_LATE
    if state == _OFF:
        return "This process is not guarded: CUDAGUARD_MODE is off."
    if state == _STEPPED_ASIDE:
        return "This process is no longer guarded: cudaguard ran out of host memory."
    if not library and hasattr(ctypes.CDLL(None), "cudaguard_kernel_launches"):
        problem = "The preloaded libcudaguard.so is older than this package."
    else:
        problem = (
            "This process is not guarded: cudaguard must be loaded as it starts, and now is too "
            "late."
        )
    return f"{problem} {_how_to_restart()}"


def warn_if_too_late() -> None:
    """For the package's import. Only an import statement can be meant to guard the program.

    pytest loads the package as a plugin, runpy for `-m`, and pickle for a worker's GpuError.
    """
    if is_active() or setting("MODE") == "off":
        return
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    if frame.f_code.co_code[frame.f_lasti] == opcode.opmap["IMPORT_NAME"]:
        # The count passes over importlib's frames.
        warnings.warn(why_inactive(), RuntimeWarning, stacklevel=3)
