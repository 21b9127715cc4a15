"""Labels, which the library records with each launch."""

from __future__ import annotations

import contextvars
import ctypes
from collections.abc import Mapping

from cudaguard._library import library

_MOST_LABELS = 16
_LONGEST_NAME = 64
_LONGEST_VALUE = 440

# The library reads this at each launch: names and values in turn, each ending in a zero byte.
_current = contextvars.ContextVar("cudaguard_labels", default=b"")


def _introduce_variable(to: ctypes.CDLL) -> None:
    """Shows the library a context in which it knows what it should find."""
    context, value = contextvars.Context(), b"example\0value\0"
    context.run(_current.set, value)
    if context.run(to.cudaguard_python_labels, context, _current, hash(_current), value):
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(_current))


if library:
    _introduce_variable(library)


def _encode(text: object) -> bytes:
    encoded = str(text).encode(errors="backslashreplace").replace(b"\0", b"\\x00")
    if len(encoded) <= _LONGEST_VALUE:
        return encoded
    return encoded[: _LONGEST_VALUE - 3].decode(errors="ignore").encode() + b"..."


def _encode_all(labels: Mapping[str, object]) -> dict[bytes, bytes | None]:
    for name in labels:
        if not 0 < len(name) <= _LONGEST_NAME:
            raise ValueError(f"a label's name has 1 to {_LONGEST_NAME} characters: {name[:80]!r}")
    return {_encode(k): None if v is None else _encode(v) for k, v in labels.items()}


class label:
    """Labels the GPU work of this thread or asyncio task, as in `label(step=3)`.

    It takes effect at once, and lasts until it is replaced, or to the end of a `with` block.
    None removes a label.
    """

    def __init__(self, /, **labels: object) -> None:
        self._labels = _encode_all(labels)
        self._tokens = [self._apply()]
        self._unentered: bytes | None = _current.get()

    def _apply(self) -> contextvars.Token[bytes]:
        words = _current.get().split(b"\0")
        merged = {**dict(zip(words[::2], words[1::2])), **self._labels}
        pairs = [b"%b\0%b\0" % (name, value) for name, value in merged.items() if value is not None]
        if len(pairs) > _MOST_LABELS:
            raise ValueError(f"at most {_MOST_LABELS} labels can be in force")
        return _current.set(b"".join(pairs))

    def __enter__(self) -> None:
        if self._unentered is not _current.get():
            self._tokens.append(self._apply())
        self._unentered = None

    def __exit__(self, *exception: object) -> None:
        # Several threads or tasks may be inside at once. Each can reset only its own tokens.
        for token in self._tokens[::-1]:
            try:
                _current.reset(token)
            except (ValueError, RuntimeError):
                continue
            self._tokens.remove(token)
            return
        # As in a generator that another context finishes.
        before = self._tokens.pop(0).old_value
        _current.set(before if type(before) is bytes else b"")


def label_process(**labels: object) -> None:
    """Labels the GPU work of all threads, until it is replaced. None removes a label."""
    for name, value in _encode_all(labels).items():
        if library and not library.cudaguard_label(name, value):
            raise ValueError(f"no room for the label {name.decode()}: a process has 8 KiB for them")
