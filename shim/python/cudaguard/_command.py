"""The cudaguard command that was installed with this package, and its arguments."""

from __future__ import annotations

import functools
import os
import re
import subprocess
from pathlib import Path


def command() -> Path:
    """The wheel's copy, or else a checkout's build. The library lies beside it."""
    package = Path(__file__).resolve().parent
    is_checkout = package.parent.parts[-2:] == ("shim", "python")
    path = (package.parents[2] / "build" if is_checkout else package / "native") / "cudaguard"
    if not path.is_file():
        advice = "Run make." if is_checkout else "Install the wheel again."
        raise FileNotFoundError(f"{path} is missing. {advice}")
    return path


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


def setting(name: str) -> str:
    """The variable CUDAGUARD_`name`. As for the library, letter case and spaces do not matter."""
    values = (value for key, value in os.environ.items() if key.upper() == f"CUDAGUARD_{name}")
    return next(values, "").strip().lower()


def run_options(given: list[str]) -> list[str]:
    """With notes switched on, unless the user has decided otherwise."""
    return given if setting("NOTES") else ["--notes=on", *given]


def interpreter_arguments() -> list[str]:
    # sys.orig_argv would do, but it came with Python 3.10.
    return os.fsdecode(Path("/proc/self/cmdline").read_bytes()).split("\0")[1:-1]
