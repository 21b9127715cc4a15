"""Adds a verdict to the CUDA errors that the program raises from now on.

The library runs this only after a verdict, so a healthy program has no hook. Python tells a hook
of an exception before any handler runs, so the note is there for one that logs or pickles it.
"""

from __future__ import annotations

import copyreg
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TOOL = "cudaguard"
# Python reserves the others for debuggers, coverage, profilers and optimisers.
_FREE_TOOLS = (4, 3)
# The exception for a failed call follows at once. A later one has another cause.
_FINDING_SECONDS = 5

# What programs catch as a matter of course, whatever its text says.
_ROUTINE = (LookupError, AttributeError, ImportError, StopIteration, OSError, SyntaxError, Warning)
_MARKS = ("cuda", "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl", "gpu")


def _is_from_cuda(error: BaseException, code: str) -> bool:
    if not isinstance(error, Exception) or isinstance(error, _ROUTINE):
        return False
    # str(error) could run the program's code.
    parts = [str(part)[:2000] for part in error.args if type(part) in (str, int)]
    text = " ".join([type(error).__name__, *parts])
    words = "".join(letter if letter.isalnum() else " " for letter in text).split()
    return any(mark in text.lower() for mark in _MARKS) or any(
        word == code or (word[:2] == "cu" and word[2:3].isupper()) for word in words
    )


def _reduce_with_notes(error: BaseException) -> Any:
    """For a class that pickles only its arguments, as CuPy's do."""
    parts = error.__reduce_ex__(2)
    if len(parts) == 2 and hasattr(error, "__notes__"):
        return (*parts, {"__notes__": error.__notes__})
    return parts


def _add(error: BaseException, verdict: str) -> None:
    told = [*error.args, *getattr(error, "__notes__", ())]
    if hasattr(error, "verdict") or any(type(part) is str and verdict in part for part in told):
        return
    if sys.version_info >= (3, 11):
        error.add_note(verdict)
        if type(error).__reduce__ is not BaseException.__reduce__:
            copyreg.dispatch_table.setdefault(type(error), _reduce_with_notes)
    elif len(error.args) == 1 and type(error.args[0]) is str:
        error.args = (f"{error.args[0]}\n{verdict}",)


def listen(message: str) -> None:
    """`message` is a fault's error code, or 0 for a finding; a space; and the verdict."""
    code, verdict = message.rstrip("\n").split(" ", 1)
    is_fault = code != "0"
    began = time.monotonic()

    def on_raise(error: BaseException) -> None:
        # An exception from here would replace the program's.
        try:
            if _is_from_cuda(error, code if is_fault else ""):
                _add(error, verdict)
        except Exception:
            return

    if sys.version_info >= (3, 12):
        monitoring = sys.monitoring
        tool = next(t for t in _FREE_TOOLS if monitoring.get_tool(t) in (None, _TOOL))
        if not monitoring.get_tool(tool):
            monitoring.use_tool_id(tool, _TOOL)

        def monitor(code: object, offset: int, error: BaseException) -> None:
            if is_fault or time.monotonic() - began < _FINDING_SECONDS:
                on_raise(error)
            else:
                monitoring.set_events(tool, 0)

        monitoring.register_callback(tool, monitoring.events.RAISE, monitor)
        monitoring.set_events(tool, monitoring.events.RAISE)
    elif is_fault:
        # Tracing slows a program down, and one with a finding goes on.
        import ctypes

        # sys.gettrace() gives this out, and a program may hand it back to sys.settrace().
        def trace(frame: object, event: str, raised: tuple[object, BaseException, object]) -> None:
            if event == "exception":
                on_raise(raised[1])

        ctypes.PyDLL(None).cudaguard_python_trace(ctypes.py_object(trace))
