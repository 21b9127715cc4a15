"""Keeps a test's variables until its GPU work has finished, so that a verdict can name its tensors.

In record mode a test often returns before its kernel faults, and its tensors would be gone.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def kept(function: object, wait: Callable[[], object]) -> Iterator[None]:
    """For a block that calls `function`. If it returns, `wait` runs among that call's variables."""
    __tracebackhide__ = True
    code = getattr(function, "__code__", None)
    frames: list[FrameType] = []

    # A frame that is held keeps its variables. The test itself runs with no profiler.
    def watch(frame: FrameType, event: str, argument: object) -> None:
        if frame.f_code is code:
            frames.append(frame)
            sys.setprofile(None)

    if code and not sys.getprofile():
        sys.setprofile(watch)
    try:
        yield
        if frames:
            # Tensors are looked for in the scopes of running frames.
            eval("__wait__()", {**frames[0].f_locals, "__name__": __name__, "__wait__": wait})
    finally:
        frames.clear()
        if sys.getprofile() is watch:
            sys.setprofile(None)
