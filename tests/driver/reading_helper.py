"""Stands in for the helper: reads what ranges.json lists, into replies.json."""

import json
import socket
import struct
import sys
from pathlib import Path

folder = Path(sys.argv[1])
library = socket.socket(fileno=3)
library.setblocking(True)
stream = library.makefile("rb")


def receive():
    return stream.read(struct.unpack("Q", stream.read(8))[0])


def send(**question):
    text = json.dumps(question).encode()
    library.sendall(struct.pack("Q", len(text)) + text)


def read(address, size):
    send(ask="read", address=hex(address), size=size)
    if content := receive():
        return content.hex()
    send(ask="unreadable")
    return json.loads(receive())["problem"]


receive(), receive()
ranges = json.loads((folder / "ranges.json").read_text())
(folder / "replies.json").write_text(json.dumps([read(*each) for each in ranges]))
send(ask="done")
