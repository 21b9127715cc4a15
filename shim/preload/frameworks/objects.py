"""Reads the program's objects through the built-in types alone, so that none of its code runs."""

from __future__ import annotations

import gc
import sys
from types import FrameType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

CO_OPTIMIZED = 1  # the code of a function
FROZEN_BY_PYTHON = 10_000


def is_a(thing: object, kind: Any) -> bool:
    """isinstance would ask the object for its class, and the metaclass for its opinion."""
    return kind is not None and type.__subclasscheck__(kind, type(thing))


def members(thing: object) -> dict[str, Any]:
    """Its own dictionary. Other threads may change that: copy it before a loop."""
    for kind in vars(type)["__mro__"].__get__(type(thing)):
        slot = vars(type)["__dict__"].__get__(kind).get("__dict__")
        if slot is not None:
            is_built_in = is_a(slot, GetSetDescriptorType) or is_a(slot, MemberDescriptorType)
            found = slot.__get__(thing) if is_built_in else None
            if type(found) is dict:
                return found
    return {}


def loaded(module: str, name: str) -> Any:
    """A module's variable, or None. Neither the module nor a lazy part of it is imported."""
    return members(sys.modules.get(module)).get(name)


def instances(kind: Any) -> list[Any]:
    """Of a class written in Python, or None. The collector does not list what has been frozen."""
    referrers = gc.get_referrers(kind, *kind.__subclasses__()) if kind else []
    return [thing for thing in referrers if is_a(thing, kind)]


def variables(frame: FrameType) -> dict[str, Any]:
    """A copy of its local ones. A class's body, or `exec`, may have any mapping for them."""
    found = frame.f_locals
    is_built_in = type(found) is dict or frame.f_code.co_flags & CO_OPTIMIZED
    return dict(found) if is_built_in else {}


def thaw(question: dict[str, Any]) -> None:
    """Lets `instances` see a heap that was frozen, as serving engines do to collect faster.

    That cannot be undone, so it is only for a program that has failed.
    """
    if not question.get("may_go_on") and gc.get_freeze_count() > FROZEN_BY_PYTHON:
        gc.unfreeze()


def stacks() -> dict[int, list[FrameType]]:
    """The frames of the program's threads, innermost first, by the id that Python gives each."""
    found: dict[int, list[FrameType]] = {}
    for thread, innermost in sys._current_frames().items():
        frame: FrameType | None = innermost
        while frame and innermost.f_globals is not globals():
            found.setdefault(thread, []).append(frame)
            frame = frame.f_back
    return found
