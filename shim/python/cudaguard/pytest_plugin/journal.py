"""What the processes before this one have done, and the record of that for the next."""

from __future__ import annotations

import time
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from cudaguard.pytest_plugin.folder import Log


@dataclass
class UnfinishedTest:
    """The test during which a process ended."""

    nodeid: str
    location: tuple[str, int | None, str]
    outcomes: dict[str, str] = field(default_factory=dict)
    """By phase, of those that were reported."""
    is_blamed: bool = False


class Journal:
    """A plugin, which records the hooks through which results are reported."""

    def __init__(self, config: pytest.Config, path: Path) -> None:
        self._config = config
        self._log = Log(path)
        self._events = self._log.read_new()
        self._is_replaying = False

        self.is_resumed = bool(self._events)
        self.began = time.time()
        self.plan: list[str] | None = None
        """The ids of all tests, in order, once one process has collected them."""
        self.finished = 0
        self.failed_collectors: dict[str, str] = {}
        self.unfinished_collector: str | None = None
        self.unfinished_test: UnfinishedTest | None = None
        for event in self._events:
            self._learn(*event)
        if not self.is_resumed:
            self._log.append("began", self.began)

    def _learn(self, kind: str, subject: Any, detail: Any = None) -> None:
        test = self.unfinished_test
        if kind == "began":
            self.began = subject
        elif kind == "plan":
            self.plan = subject
        elif kind == "collecting":
            self.unfinished_collector = subject
        elif kind == "collector failed":
            self.failed_collectors[subject] = detail
        elif kind == "start":
            self.unfinished_test = UnfinishedTest(subject, tuple(detail))
        elif kind == "finish":
            self.unfinished_test = None
        elif kind == "done":  # not "finish", which comes for each attempt of a rerun
            self.finished += 1
        elif kind == "blamed" and test:
            test.is_blamed = True
        elif kind == "report" and test and subject.get("$report_type") == "TestReport":
            test.outcomes[subject["when"]] = subject["outcome"]

    def record(self, kind: str, *details: object) -> None:
        if not self._is_replaying:
            self._log.append(kind, *details)

    def pytest_runtest_logstart(self, nodeid: str, location: object) -> None:
        self.record("start", nodeid, location)

    def pytest_runtest_logfinish(self, nodeid: str, location: object) -> None:
        self.record("finish", nodeid, location)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        hook = self._config.hook
        self.record(
            "report", hook.pytest_report_to_serializable(config=self._config, report=report)
        )

    def pytest_warning_recorded(
        self, warning_message: warnings.WarningMessage, when: str, nodeid: str
    ) -> None:
        # The others come again by themselves.
        if when == "runtest":
            each = warning_message
            details = [str(each.message), each.category.__name__, each.filename, each.lineno]
            self.record("warning", nodeid, details)

    def replay(self) -> None:
        """Tells this process's plugins of the earlier results, as if the tests had run here."""
        self._is_replaying = True
        try:
            for event in self._events:
                self._replay(*event)
        finally:
            self._events = []
            self._is_replaying = False

    def _replay(self, kind: str, subject: Any, detail: Any = None) -> None:
        hook = self._config.hook
        if kind == "start":
            hook.pytest_runtest_logstart(nodeid=subject, location=tuple(detail))
        elif kind == "finish":
            hook.pytest_runtest_logfinish(nodeid=subject, location=tuple(detail))
        elif kind == "report":
            # JSON has turned tuples into lists.
            subject["location"] = tuple(subject["location"])
            subject["user_properties"] = [tuple(pair) for pair in subject["user_properties"]]
            if isinstance(subject["longrepr"], list):
                subject["longrepr"] = tuple(subject["longrepr"])
            report = hook.pytest_report_from_serializable(config=self._config, data=subject)
            hook.pytest_runtest_logreport(report=report)
        elif kind == "warning":
            text, name, file, line = detail
            category = type(name, (Warning,), {})
            message = warnings.WarningMessage(category(text), category, file, line)
            hook.pytest_warning_recorded.call_historic(
                kwargs=dict(warning_message=message, when="runtest", nodeid=subject, location=None)
            )
