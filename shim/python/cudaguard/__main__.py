"""`python -m cudaguard`: replaces this process with `cudaguard run`, for this interpreter."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import sys
from typing import NoReturn

from cudaguard._command import (
    command,
    interpreter_arguments,
    run_options,
    split_options,
    subcommands,
)

_USAGE = """\
Usage: python -m cudaguard [OPTION...] SCRIPT [ARGUMENT...]
       python -m cudaguard [OPTION...] -m MODULE [ARGUMENT...]
       python -m cudaguard [OPTION...] -c CODE [ARGUMENT...]
       python -m cudaguard install-kernel [--help]
       python -m cudaguard SUBCOMMAND [ARGUMENT...]
Runs Python as 'cudaguard run' does, and adds a fault's verdict to the exception as a note.
'python -m cudaguard run --help' lists the options. The subcommands are the cudaguard command's.
"""
_EXIT_USAGE = 2
_EXIT_OWN_FAILURE = 125


def _interpreter_flags() -> list[str]:
    """What stood before `-m cudaguard`, such as -u or -X dev."""
    words = interpreter_arguments()
    *flags, last = words[: len(words) - len(sys.argv) + 1]
    if not last.startswith("-"):
        last = flags.pop()
    # As in -um.
    letters = last.partition("m")[0]
    return flags if letters == "-" else [*flags, letters]


def _become(*arguments: str) -> NoReturn:
    # Python ignores these, which exec would pass on.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command(), [str(command()), *arguments])


def _dispatch(words: list[str]) -> int:
    if words[:1] in (["-h"], ["--help"]):
        print(_USAGE, end="")
        return 0
    # A script or a folder that Python can run wins over a subcommand of its name.
    is_word = bool(words) and not any(map(os.path.isfile, [words[0], f"{words[0]}/__main__.py"]))
    if is_word and words[0] == "install-kernel":
        from cudaguard._jupyter import install_kernel

        return install_kernel(words[1:])
    if is_word and words[0] in ["--version", *subcommands()]:
        _become(*words)

    options, program = split_options(words)
    if options and not program:
        # It knows whether an option lacks its value, or took the script for one.
        _become("run", *options)
    if not program:
        print(f"cudaguard: there is no program to run\n{_USAGE}", end="", file=sys.stderr)
        return _EXIT_USAGE
    if not os.path.exists(program[0]) and shutil.which(program[0]):
        instead = shlex.join([sys.executable, "-m", "cudaguard", "run", *options, "--", *program])
        print(
            f"cudaguard: {program[0]!r} is a command, not a script. Run: {instead}", file=sys.stderr
        )
        return _EXIT_USAGE
    _become("run", *run_options(options), "--", sys.executable, *_interpreter_flags(), *program)


def main() -> int:
    try:
        return _dispatch(sys.argv[1:])
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"cudaguard: {error}", file=sys.stderr)
        return _EXIT_OWN_FAILURE


if __name__ == "__main__":
    sys.exit(main())
