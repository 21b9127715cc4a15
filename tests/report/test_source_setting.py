"""CUDAGUARD_SOURCE=0 holds whichever rows a verdict ends up with."""

import json
import socket
import struct
import subprocess

from support.explain import facts, launch
from support.guarded import BUILD, needs_helper
from support.programs import HELPER


def explain_without_source(trace, path):
    """Plays a library that has gone after its first two messages. Returns what it is sent."""
    path.write_text(json.dumps(trace))
    task = {"event": -1, "source": 0, "path": str(path), "location": path.name}
    ours, its = socket.socketpair()
    with ours, its:
        for message in (json.dumps(task).encode(), path.read_bytes()):
            ours.sendall(struct.pack("Q", len(message)) + message)
        ours.shutdown(socket.SHUT_WR)
        command = ["/bin/sh", "-c", 'exec "$0" 3<&0', BUILD / HELPER]
        subprocess.run(command, stdin=its, capture_output=True, check=True)
        return ours.recv(1 << 20)


def test_a_row_that_gives_way_to_a_mark_leaves_no_source_behind(tmp_path):
    needs_helper()
    (tmp_path / "train.py").write_text("x = private(1) + other(1)\ny = private(2) + other(2)\n")
    frame = {"file": str(tmp_path / "train.py"), "function": "step", "column": 4, "end_column": 14}
    backward = {"python_stack": [frame | {"line": 2}]}
    call = launch("k", python_stack=[frame | {"line": 1}], backward=backward)
    has_row = set()
    for words in range(0, 240, 20):
        finding = {"rule": "r", "severity": "warning", "message": "word " * words, "last_seq": 10}
        for others in [], [finding | {"message": "word"}], [finding]:
            trace = facts(call) | {"findings": [finding, *others]}
            has_row.add(b"called from" in explain_without_source(trace, tmp_path / "trace.json"))
            kept = (tmp_path / "trace.json").read_text()
            assert "unexplained" not in kept and "private" not in kept
    assert has_row == {True, False}
