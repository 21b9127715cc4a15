"""Runs what cudaguard asks of replays on a made-up GPU, which is a function of the saved launch."""

import ctypes
import functools
import json
import struct
from dataclasses import dataclass, field
from pathlib import Path

import jsonschema

from support import bundles
from support.explain import ANSWER, Process, explain, library
from support.guarded import SCHEMA

TRAP, ASSERTION = 0, 12


@dataclass
class Launch:
    """One run that was asked for, with the edits made."""

    kernel: str
    memory: Process
    params: bytearray
    image: bytes
    wants_core: bool
    has_tool: bool

    def numbers(self, address, layout):
        return struct.unpack(layout, self.memory.read(address, struct.calcsize(layout)))


def _launch(request):
    bundle = bundles.unpack(f"/proc/self/fd/{request['bundle']}")
    memory = {int(block["address"], 16): bytearray(block["bytes"]) for block in bundle["blocks"]}
    params = bytearray(bundle["param_bytes"])
    for edit in request["edits"]:
        place, size, source = int(edit["place"], 16), edit["size"], int(edit["bytes"], 16)
        start = 0 if "is_parameter" in edit else max(at for at in memory if at <= place)
        target = params if "is_parameter" in edit else memory[start]
        assert place - start + size <= len(target)
        target[place - start : place - start + size] = (
            ctypes.string_at(source, size) if source else bytes(size)
        )
    image = Path(request["image"]).read_bytes() if "image" in request else bundle["image"]
    wishes = request["wants_core"], "tool" in request
    return Launch(bundle["kernel"], Process(memory), params, image, *wishes)


@functools.cache
def _validator():
    definitions = json.loads(SCHEMA.read_text())["$defs"]
    return jsonschema.Draft202012Validator({"$defs": definitions, "$ref": "#/$defs/replay"})


def replayed(folder, trace, saved, gpu, *, faults=6, sanitizer=False, values=True):
    """The diagnosis after the replays. `saved` has each call's bundle by its `seq`.

    `gpu` takes a Launch, and gives nothing or a fault's `code`, `page`, `core` and `output`.
    """
    kept, problems = [], []

    def reply_to(question):
        path = folder / f"{question['ask']}-{len(kept)}"
        if question["ask"] == "bundle":
            if question["seq"] in saved:
                path.write_bytes(saved[question["seq"]])
            return {"path": str(path)}
        fault = gpu(_launch(question)) or {}
        if "core" in fault:
            path.write_bytes(fault["core"])
            return fault | {"core": str(path)}
        return fault

    def answer(question):
        try:
            reply = reply_to(json.loads(question))
        except Exception as problem:  # ctypes would only print it.
            problems.append(problem)
            reply = {}
        kept.append(ctypes.create_string_buffer(json.dumps(reply).encode()))
        return ctypes.addressof(kept[-1])

    library().replay.restype = ctypes.c_char_p
    text = json.dumps(trace).encode()
    trace = json.loads(library().replay(text, ANSWER(answer), faults, sanitizer, values))
    if problems:
        raise problems[0]
    _validator().validate(trace["culprit"]["replay"])
    return explain(trace)


@dataclass
class Warp:
    """One that failed. `lanes` has each thread's registers by their numbers."""

    block: int
    first_thread: int
    lanes: list[dict] = field(default_factory=list)
    returns: tuple = ()


def core_dump(image, pc, warps=(), exception=14):
    """A core dump as cudacoredump.h lays it out, with the module loaded at address 0."""
    sections = [(0, 0, 0, 0, b"")]
    has_pc = exception not in (TRAP, ASSERTION)

    def add(kind, link, info, rows):
        sections.append((0x80000000 + kind, link, info, len(rows[0]), b"".join(rows)))
        return len(sections) - 1

    modules = add(16, 0, 0, [bytes(8)])
    add(6, modules, 0, [image])
    add(7, modules, 0, [image])
    sms = add(11, 0, 0, [struct.pack("<4IQ", 0, 0, exception, has_pc, pc)])
    for warp in warps:
        blocks = add(13, sms, 0, [struct.pack("<Q4I", 1, warp.block, 0, 0, 0)])
        mask = (1 << len(warp.lanes)) - 1
        table = add(
            14, blocks, 0, [struct.pack("<Q6I", pc, 0, mask, mask, not exception, has_pc, 0)]
        )
        rows = [
            struct.pack(
                "<2Q8I",
                pc + (64 if has_pc else 16),
                0,
                lane,
                warp.first_thread + lane,
                0,
                0,
                exception,
                0,
                0,
                0,
            )
            for lane in range(len(warp.lanes))
        ]
        lanes = add(15, table, 0, rows)
        for lane, registers in enumerate(warp.lanes):
            add(5, lanes, lane, [struct.pack("<I", registers.get(n, 0)) for n in range(64)])
            if warp.returns:
                add(8, lanes, lane, [struct.pack("<2Q2I", at, at, 0, 0) for at in warp.returns])

    body, headers = b"", b""
    for kind, link, info, size, content in sections:
        at = 64 + len(body)
        headers += struct.pack("<2I4Q2I2Q", 0, kind, 0, 0, at, len(content), link, info, 1, size)
        body += bundles.padded(content)
    identity = b"\x7fELF\2\1\1".ljust(16, b"\0")
    fields = 4, 190, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, len(sections), 0
    return identity + struct.pack("<2HI3QI6H", *fields) + body + headers
