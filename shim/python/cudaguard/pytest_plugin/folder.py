"""The files in the folder of `cudaguard run`, which outlast a process that ran tests.

cli/run/pytest.c and preload/report/run_log.c are the other side.
"""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass
from io import FileIO
from json import dumps, loads
from pathlib import Path
from typing import Any

MAIN = "main"

_FOLDER_VARIABLE = "_CUDAGUARD_RUN_FOLDER"
_VERDICTS_VARIABLE = "_CUDAGUARD_VERDICTS"


@dataclass(frozen=True)
class Error:
    """The verdict on a fault or an error finding, in this process or in one that it started."""

    pid: int
    kind: str
    text: str


class Log:
    """A file of JSON lines. Each is written at once, since the process may be about to die.

    It is used while a test's mocks are in force, so it needs nothing of `os` or `json` by then.
    """

    def __init__(self, path: Path) -> None:
        # Unbuffered, so that a fork which reads a line has read it for its parent too.
        self._reader = FileIO(os.open(path, os.O_RDONLY | os.O_CREAT, 0o600), closefd=False)
        self._writer = FileIO(os.open(path, os.O_WRONLY | os.O_APPEND), "a", closefd=False)
        self._rest = b""

    def append(self, *values: object) -> None:
        line = dumps(values, default=str, skipkeys=True).encode() + b"\n"
        while line:
            line = line[self._writer.write(line) :]

    def read_new(self) -> list[Any]:
        *lines, self._rest = (self._rest + self._reader.readall()).split(b"\n")
        return [loads(line) for line in lines]


def exists() -> bool:
    return os.path.isdir(os.environ.get(_FOLDER_VARIABLE, ""))


class Folder:
    """The files of one series of processes: the main one's, or those of one xdist worker."""

    def __init__(self, name: str) -> None:
        self._path = Path(os.environ[_FOLDER_VARIABLE])
        self._restart = self._path / f"{name}.restart"
        self._earlier_verdicts = self._path / f"{name}.earlier-verdicts"
        self.verdicts = self._path / f"{name}.verdicts"
        self.journal = self._path / f"{name}.journal"

    def claim_verdicts(self) -> None:
        """From now on the library adds verdicts to our file, here and in child processes."""
        with contextlib.suppress(FileNotFoundError):
            self.verdicts.replace(self._earlier_verdicts)
        self.verdicts.touch()
        os.environ[_VERDICTS_VARIABLE] = str(self.verdicts)

    def unreported_errors(self) -> list[Error]:
        """Those that the process before this one did not live to report."""
        errors = read_errors(Log(self._earlier_verdicts))
        return [error for error in errors if not self._reported(error).exists()]

    def mark_reported(self, errors: list[Error]) -> None:
        """Any other error fails the run, and is shown at its end."""
        for error in errors:
            self._reported(error).touch()

    def _reported(self, error: Error) -> Path:
        return self._path / f"{error.pid}.reported"

    def request_restart(self) -> None:
        """If this process ends, in whatever way, another is to follow."""
        self._restart.touch()

    def mark_finished(self) -> None:
        """This process gives the session's summary."""
        self.cancel_restart()
        self._restart.with_suffix(".finished").touch()

    def cancel_restart(self) -> bool:
        """Returns whether one was requested."""
        try:
            self._restart.unlink()
        except FileNotFoundError:
            return False
        return True


def read_errors(verdicts: Log) -> list[Error]:
    return [
        Error(pid, verdict["kind"], verdict["text"].rstrip("\n"))
        for pid, verdict in verdicts.read_new()
        if verdict["kind"] != "hang"
    ]
