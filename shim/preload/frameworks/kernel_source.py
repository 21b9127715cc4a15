"""What a cubin of Triton's or CuPy's does not tell of one of its lines.

The question has the `kernel`, and the `file` and `line` as the cubin gives them. The answer lists
`frames`, from that line outwards, each with a `file` and a `line`, and perhaps a `function` or the
line's `text`.
"""

from __future__ import annotations

import linecache
import re
from typing import Any

from shim.preload.frameworks.objects import stacks
from shim.preload.frameworks.parameters import compiled_by_triton, cupy_sources

Frame = dict[str, Any]
Place = tuple[str, int]

# CuPy compiles a file that is named after a digest, and then deletes it.
CUPY_FILE = re.compile(r"[0-9a-f]{32,}\w*\.cubin\.cu$")
# Triton's PTX has the callers in a comment: .loc 1 5 19 // a.py:5:19 @[ a.py:8:30 @[ a.py:12:3 ] ]
LOCATION = re.compile(r"^\s*\.loc\b[^/\n]*//(.*)\n((?:(?!\s*\.loc\b).*\n)*)", re.MULTILINE)
PLACE = re.compile(r"(?:^|@\[) *(.+?):(\d+):\d+")
ACCESS = re.compile(r"\b(?:ld|st|atom|red|cp\.async)\.(?!param)|__assertfail")


def cupy_frames(kernel: str, line: int) -> list[Frame]:
    sources = cupy_sources([kernel])
    lines = sources.pop().split("\n") if len(sources) == 1 else []
    if not 0 < line <= len(lines):
        return []
    # The source is usually a string in one of the files that are running.
    for file in {frame.f_code.co_filename for stack in stacks().values() for frame in stack}:
        before, *after = "".join(linecache.getlines(file)).split("\n".join(lines))
        if len(after) == 1:
            return [{"file": file, "line": before.count("\n") + line}]
    return [{"file": "<CuPy source>", "line": line, "text": lines[line - 1]}]


def chains_in(ptx: str, place: Place) -> set[tuple[Place, ...]]:
    """The ways in which the line is reached where it uses memory."""
    comments = (comment for comment, code in LOCATION.findall(ptx) if ACCESS.search(code))
    chains = (tuple((f, int(n)) for f, n in PLACE.findall(comment)) for comment in comments)
    return {chain for chain in chains if chain[:1] == (place,)}


def function_around(file: str, line: int) -> dict[str, str]:
    names = re.findall(r"^\s*def (\w+)", "".join(linecache.getlines(file)[:line]), re.MULTILINE)
    return {"function": names[-1]} if names else {}


def triton_frames(kernel: str, file: str, line: int) -> list[Frame]:
    compiled = [each for each in compiled_by_triton([kernel]) if vars(each).get("name") == kernel]
    texts = [each.asm["ptx"] for each in compiled if "ptx" in each.asm]
    files = [path for ptx in texts for path in re.findall(r'\.file\s+\d+\s+"(.*)"', ptx)]
    paths = {path.rpartition("/")[2]: path for path in [*files, file]}
    chains = {chain for ptx in texts for chain in chains_in(ptx, (file.rpartition("/")[2], line))}
    frames = []
    # Of a line that is reached in several ways, only the callers that they share are certain.
    for level in range(min(map(len, chains), default=0)):
        (name, number), *others = {chain[level] for chain in chains}
        if others:
            break
        path = paths.get(name, name)
        frames.append({"file": path, "line": number, **function_around(path, number)})
    return frames


def answer(question: dict[str, Any]) -> object:
    kernel, file, line = question["kernel"], question["file"], question["line"]
    if CUPY_FILE.search(file):
        return {"frames": cupy_frames(kernel, line)}
    return {"frames": triton_frames(kernel, file, line)}
