"""Waiting for the GPU, and the verdicts on its work."""

from __future__ import annotations

import ctypes
import json
import math
import os
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cudaguard._library import NotActiveError, is_active, library, why_inactive

# Signal handlers run only between two waits.
_SLICE_SECONDS = 0.1
_FINISHED, _UNFINISHED, _CAPTURING = range(3)
_MOST_KEPT = 64


@dataclass(frozen=True)
class Verdict:
    """What cudaguard printed about one problem."""

    number: int
    """Counts from 1 in each process."""
    kind: Literal["fault", "finding", "hang"]
    """After a fault the CUDA context is dead."""
    text: str
    trace: Path | None = None
    code: int | None = None
    """A fault's CUDA error."""
    labels: dict[str, str] = field(default_factory=dict, hash=False)
    """Those of the guilty call; of several candidates, those that they share."""

    def __str__(self) -> str:
        return self.text


class GpuError(RuntimeError):
    """A fault or an error finding. Its message is the verdict."""

    __module__ = "cudaguard"

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict


def _read(number: int) -> Verdict | None:
    size = library.cudaguard_verdict(number, None, 0) if library else 0
    buffer = ctypes.create_string_buffer(size + 1)
    if not library or not library.cudaguard_verdict(number, buffer, len(buffer)):
        return None
    facts = json.loads(buffer.value)
    facts["text"] = facts["text"].rstrip("\n")
    if "trace" in facts:
        facts["trace"] = Path(facts["trace"])
    known = Verdict.__dataclass_fields__
    return Verdict(number, **{name: value for name, value in facts.items() if name in known})


def _count() -> int:
    return library.cudaguard_verdict_count() if library else 0


def verdicts(after: int = 0) -> list[Verdict]:
    """Those numbered above `after`, oldest first, among the last 64. Does not wait."""
    count = _count()
    found = map(_read, range(max(after, count - _MOST_KEPT) + 1, count + 1))
    return [verdict for verdict in found if verdict]


def last_verdict() -> Verdict | None:
    """The newest verdict of this process. Does not wait."""
    return _read(_count())


def _wait(timeout: float | None) -> int:
    if timeout is not None and not timeout >= 0:
        raise ValueError(f"timeout must be None or at least 0 seconds, not {timeout}")
    if not library:
        raise NotActiveError(why_inactive())
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    position = library.cudaguard_position()
    while True:
        left = max(deadline - time.monotonic(), 0)
        outcome: int = library.cudaguard_wait(position, min(left, _SLICE_SECONDS))
        # Asked afterwards, since it may have stepped aside meanwhile.
        if not is_active():
            raise NotActiveError(why_inactive())
        if outcome != _UNFINISHED or left <= _SLICE_SECONDS:
            return outcome


def wait(timeout: float | None = None) -> bool:
    """Waits until the GPU work enqueued so far has finished, or has its verdict.

    Returns False after `timeout` seconds, and at once if work is unfinished during a capture.
    """
    return _wait(timeout) == _FINISHED


class _Raised:
    """How far check() has come through the findings."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.number = 0


_raised = _Raised()
os.register_at_fork(after_in_child=lambda: _Raised.__init__(_raised))


def check(timeout: float | None = None) -> None:
    """Waits as wait() does, then raises GpuError for a fault, or for a new error finding.

    Raises TimeoutError after `timeout` seconds, and NotActiveError in an unguarded process.
    Waiting would break a graph's capture, so during one it raises only what is known already.
    """
    outcome = _wait(timeout)
    code = library.cudaguard_fault() if library else 0
    if code:
        # Without cJSON the library gives no verdict.
        bare = Verdict(0, "fault", f"cudaguard: CUDA error {code}, with no verdict", code=code)
        raise GpuError(next((each for each in verdicts() if each.kind == "fault"), bare))
    with _raised.lock:
        for verdict in verdicts(_raised.number):
            _raised.number = verdict.number
            if verdict.kind != "hang":
                raise GpuError(verdict)
    if outcome == _UNFINISHED:
        raise TimeoutError(f"GPU work is still unfinished after {timeout} s")
