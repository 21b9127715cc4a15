"""Asks the preloaded library about GPU faults, and tells it what the program is doing.

Importing this guards nothing: start the program with `python -m cudaguard` or `cudaguard run`.

PYTEST_DONT_REWRITE: pytest would otherwise warn where this plugin was imported before it started.
"""

from cudaguard import _library
from cudaguard._labels import label, label_process
from cudaguard._library import NotActiveError, is_active
from cudaguard._verdicts import GpuError, Verdict, check, last_verdict, verdicts, wait

__all__ = [
    "GpuError",
    "NotActiveError",
    "Verdict",
    "check",
    "is_active",
    "label",
    "label_process",
    "last_verdict",
    "verdicts",
    "wait",
]

_library.warn_if_too_late()
