"""Puts verdicts into pytest's reports."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from typing import Literal

import pytest

from cudaguard.pytest_plugin.folder import Error
from cudaguard.pytest_plugin.journal import UnfinishedTest

Phase = Literal["setup", "call", "teardown"]


def text_of(errors: list[Error]) -> str:
    return "\n".join(error.text for error in errors)


def fail(report: pytest.TestReport, errors: list[Error]) -> None:
    """Fails it, whatever it was. A traceback stays, and the verdict follows it."""
    verdicts = text_of(errors)
    crash = getattr(report.longrepr, "reprcrash", None)
    if report.failed and crash and hasattr(report.longrepr, "addsection"):
        # The exception may carry it as a note.
        shown = report.longreprtext
        if not all(line in shown for line in verdicts.splitlines()):
            report.longrepr.addsection("cudaguard", verdicts)  # type: ignore[union-attr]
        # For the short summary, and for the message in JUnit.
        crash.message = verdicts
    elif report.failed:
        report.longrepr = f"{verdicts}\n\n{report.longreprtext}"
    else:
        report.longrepr = verdicts
    report.outcome = "failed"
    vars(report).pop("wasxfail", None)
    for error in errors:
        sections = [(name, text.replace(f"{error.text}\n", "")) for name, text in report.sections]
        report.sections = [(name, text) for name, text in sections if text]


def excuse(report: pytest.TestReport) -> None:
    """For a teardown that failed in a dead context. It is shown with the test's own failure."""
    crash = getattr(report.longrepr, "reprcrash", None)
    words = str(crash or report.longreprtext).partition("\n")[0]
    report.sections.append(("Failed teardown, after the GPU error", words))
    report.outcome = "passed"
    report.longrepr = None


def describe_death(status: str, errors: list[Error]) -> str:
    """`status` is negative for a signal, and empty if it is not known."""
    if not status:
        how = "ended abruptly"
    elif int(status) < 0:
        how = f"was killed by signal {-int(status)} ({signal.strsignal(-int(status))})"
    else:
        how = f"exited with status {status}"
    return f"{text_of(errors)}\n\nThe process {how}.".lstrip()


def complete(test: UnfinishedTest, problem: str | None) -> Iterator[pytest.TestReport]:
    """The reports that it lacks. The first has the problem, if there is one."""
    phases: list[Phase] = ["teardown"]
    if "teardown" in test.outcomes:
        return
    if "setup" not in test.outcomes:
        phases.insert(0, "setup")
    elif test.outcomes["setup"] == "passed" and "call" not in test.outcomes:
        phases.insert(0, "call")
    for phase in phases:
        outcome: Literal["failed", "passed"] = "failed" if problem else "passed"
        yield pytest.TestReport(test.nodeid, test.location, {}, outcome, problem, phase)
        problem = None
