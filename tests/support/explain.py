"""Runs the diagnosis on a trace and on made-up memory, with no process and no driver."""

import ctypes
import functools
import json
from dataclasses import dataclass, field

from support.guarded import HOST_BUILD

ELEMENTS = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32")

ANSWER = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)
_READ = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_size_t)


@dataclass
class Process:
    """What the library would answer. `answers` has a function of the question for each name."""

    memory: dict[int, bytes] = field(default_factory=dict)
    answers: dict = field(default_factory=dict)

    def read(self, address, size):
        for start, content in self.memory.items():
            if start <= address and address + size <= start + len(content):
                return content[address - start : address - start + size]
        return None

    def ask(self, question):
        return self.answers.get(question["ask"], lambda _: None)(question)


@dataclass
class Diagnosis:
    trace: dict
    rows: list[dict]
    text: str

    def all(self, label):
        return [row["text"] for row in self.rows if row["label"] == label]

    def __getitem__(self, label):
        """The text of the one row with this label."""
        assert len(self.all(label)) == 1, f"expected one row '{label}' in:\n{self.text}"
        return self.all(label)[0]

    def __repr__(self):
        return self.text


@functools.cache
def library():
    loaded = ctypes.CDLL(str(HOST_BUILD / "fake" / "libexplain.so"))
    loaded.explain.restype = loaded.find_writer.restype = ctypes.c_char_p
    return loaded


def _callbacks(process):
    kept = []

    def answer(question):
        reply = process.ask(json.loads(question))
        kept[:] = [ctypes.create_string_buffer(json.dumps(reply).encode())]
        return None if reply is None else ctypes.addressof(kept[0])

    def read(address, to, size):
        content = process.read(address, size)
        if content is not None:
            ctypes.memmove(to, bytes(content), size)
        return content is not None

    return (ANSWER(answer), _READ(read)) if process else (None, None)


def _diagnosis(printed):
    result = json.loads(printed)
    rows = [json.loads(line) for line in result["rows"].splitlines()]
    return Diagnosis(result["trace"], rows, result["text"])


def explain(trace, process=None, *, values=True):
    text = json.dumps(trace).encode()
    return _diagnosis(library().explain(text, *_callbacks(process), not values))


def find_writer(guilty, process, address, element, *, values=True):
    """The diagnosis has `writer` in place of a trace, and for a bool also `tested`."""
    text, where = json.dumps(guilty).encode(), ctypes.c_uint64(address)
    kind = ELEMENTS.index(element) + 1
    return _diagnosis(library().find_writer(text, *_callbacks(process), where, kind, not values))


def buffer(argument, address, size, **members):
    """An entry of `buffers` for a pointer to the start of a live allocation."""
    allocation = {"base": hex(address), "size": size, "kind": "device", "device": 0}
    entry = {"argument": argument, "address": hex(address), "memory": "device", "offset": "0x0"}
    return entry | {"bytes_to_end": size, "allocation": allocation} | members


def launch(name, *buffers, params=(), seq=10, line=7, **members):
    """A blamed call as the library writes it."""
    kernel = {"name": name, "grid": [4, 1, 1], "block": [256, 1, 1], "params": list(params)}
    stack = [{"file": "/job/train.py", "line": line, "function": "step"}]
    call = {"seq": seq, "api": "cuLaunchKernel", "device": 0, "stream": "0x1", "kernel": kernel}
    return call | {"buffers": list(buffers), "python_stack": stack} | members


def facts(*calls, code=700, **error):
    """The trace of a fault, before it is explained."""
    culprit = (
        {"certainty": "exact"}
        if len(calls) == 1
        else {"certainty": "candidates", "doubt": "overlap"}
    )
    return {
        "reason": "sticky-error",
        "process": {"directory": "/job"},
        "error": {"code": code, "noticed_by": {"seq": calls[0]["seq"]}, **error},
        "culprit": culprit | {"unexplained": True, "calls": list(calls)},
    }
