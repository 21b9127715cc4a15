"""Starts ipykernel under `cudaguard run`. It is run as a file, and imports nothing of the package.

A kernel ends when its parent, the server, does. This one's parent is `cudaguard run`, so it would
outlive a killed server, and keep its GPU memory.
"""

import os
import runpy
import sys
import threading
import time


def _grandparent() -> str:
    with open(f"/proc/{os.getppid()}/stat", errors="replace") as status:
        return status.read().rpartition(")")[2].split()[1]


def _end_with(server: str) -> None:
    while _grandparent() == server:
        time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        sys.path[0] = ""
    if os.environ.get("JPY_PARENT_PID") == _grandparent():
        threading.Thread(target=_end_with, args=[_grandparent()], daemon=True).start()
    runpy.run_module("ipykernel_launcher", run_name="__main__", alter_sys=True)
