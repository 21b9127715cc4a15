"""The cudaguard command that was installed with this package, and its arguments."""

from __future__ import annotations

import functools
import os
import re
import subprocess
from pathlib import Path

# The command and the library, below an installation's prefix and in a built checkout.
_LAYOUTS = [
    ("bin/cudaguard", "lib/cudaguard/libcudaguard.so"),
    ("build/cudaguard", "build/libcudaguard.so"),
]
# As far as from PREFIX/lib/python3.X/site-packages/cudaguard.
_MOST_LEVELS = 5


def _find() -> tuple[Path, Path]:
    # Tools that install by symbolic links keep the package apart from its prefix.
    for here in (Path(__file__).absolute(), Path(__file__).resolve()):
        for prefix in list(here.parents)[:_MOST_LEVELS]:
            for program, preload in _LAYOUTS:
                if (prefix / program).is_file() and (prefix / preload).is_file():
                    return prefix / program, prefix / preload
    raise FileNotFoundError(
        f"the cudaguard command and its library are not installed with {Path(__file__).parent}. "
        "Install the wheel again, or run make in a checkout."
    )


def command() -> Path:
    return _find()[0]


def library() -> Path:
    return _find()[1]


@functools.lru_cache(None)
def _help(*subcommand: str) -> str:
    """The one list of the command's subcommands and options."""
    return subprocess.check_output([command(), *subcommand, "--help"], text=True)


def subcommands() -> list[str]:
    return re.findall(r"^  (\w+) ", _help(), re.MULTILINE)


def _takes_value(option: str) -> bool:
    listed = dict(re.findall(r"^  (--\S+)( \S)?", _help("run"), re.MULTILINE))
    # The command accepts the start of a name too.
    name = min((name for name in listed if name.startswith(option)), key=len, default="")
    return bool(listed.get(name))


def split_options(words: list[str]) -> tuple[list[str], list[str]]:
    """The leading options of `cudaguard run`, and what follows them."""
    count = 0
    while count < len(words) and words[count].startswith("--") and words[count] != "--":
        count += 2 if _takes_value(words[count]) else 1
    rest = words[count:]
    return words[:count], rest[1:] if rest[:1] == ["--"] else rest


def run_options(given: list[str]) -> list[str]:
    """With notes switched on, unless the user has decided otherwise."""
    return given if "CUDAGUARD_NOTES" in map(str.upper, os.environ) else ["--notes=on", *given]


def interpreter_arguments() -> list[str]:
    # sys.orig_argv would do, but it came with Python 3.10.
    return os.fsdecode(Path("/proc/self/cmdline").read_bytes()).split("\0")[1:-1]
