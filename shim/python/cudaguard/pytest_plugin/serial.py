"""One session over several processes, without xdist.

Each process collects again, and replays the earlier results with the terminal muted. So the last
one has them all, for its summary, its exit status, JUnit and the cache.
"""

from __future__ import annotations

import io
import signal
import time
from collections import defaultdict, deque
from collections.abc import Generator
from typing import TextIO

import pytest

from cudaguard.pytest_plugin import reports
from cudaguard.pytest_plugin.folder import MAIN, Folder
from cudaguard.pytest_plugin.guard import Guard
from cudaguard.pytest_plugin.journal import UnfinishedTest

# They would save half a session, and so change what the next process selects.
_CACHING_PLUGINS = ("lfplugin", "nfplugin", "stepwiseplugin")
_EXIT_SECONDS = 20


class SerialGuard(Guard):
    def __init__(self, config: pytest.Config, last_status: str) -> None:
        self._is_interrupted = last_status == "interrupted"
        super().__init__(config, Folder(MAIN), "" if self._is_interrupted else last_status)
        self._terminal: TextIO | None = None  # while it is muted

    def _mute(self) -> None:
        if not self._terminal and self.config.pluginmanager.has_plugin("terminalreporter"):
            writer = self.config.get_terminal_writer()
            writer.flush()
            self._terminal, writer._file = writer._file, io.StringIO()

    def _unmute(self) -> None:
        if self._terminal:
            self.config.get_terminal_writer()._file, self._terminal = self._terminal, None

    def retire(self, session: pytest.Session) -> None:
        super().retire(session)
        self._mute()
        session.items.clear()
        for name in _CACHING_PLUGINS:
            if self.config.pluginmanager.has_plugin(name):
                self.config.pluginmanager.unregister(name=name)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionstart(self) -> Generator[None, object, object]:
        if not self.journal.is_resumed:
            return (yield)
        self._mute()
        result = yield
        _backdate(self.config, time.time() - self.journal.began)
        if self.journal.plan is None:
            self._unmute()
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        if self._is_interrupted:
            session.testscollected = len(self.journal.plan or ())
            raise session.Interrupted("Ctrl-C")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if self.journal.plan is None:
            self.journal.record("plan", [item.nodeid for item in session.items])
        else:
            self._resume(session, self.journal.plan)
        return (yield)

    def _resume(self, session: pytest.Session, plan: list[str]) -> None:
        self.config.option.continue_on_collection_errors = True
        session.testscollected = len(plan)
        left = list(zip(plan, _match(plan, session.items)))[self.journal.finished :]
        self.journal.replay()
        self._unmute()
        if self.pytest_complete_unfinished_test():
            self.journal.record("done", left.pop(0)[0])
        if session.shouldfail:
            raise session.Failed(session.shouldfail)
        if session.shouldstop:
            raise session.Interrupted(session.shouldstop)

        # Lost tests are reported first, so the plan must say that they come first.
        lost = [nodeid for nodeid, item in left if not item]
        kept = [nodeid for nodeid, item in left if item]
        if lost:
            self.journal.record("plan", plan[: len(plan) - len(left)] + lost + kept)
        for nodeid in lost:
            self._report_lost(nodeid)
        session.items[:] = [item for _, item in left if item]

    def _report_lost(self, nodeid: str) -> None:
        test = UnfinishedTest(nodeid, (nodeid.partition("::")[0], None, nodeid))
        hook = self.config.hook
        hook.pytest_runtest_logstart(nodeid=nodeid, location=test.location)
        for report in reports.complete(test, "The fresh process did not collect this test again."):
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=nodeid, location=test.location)
        self.journal.record("done", nodeid)

    @pytest.hookimpl(specname="pytest_sessionfinish", tryfirst=True)
    def pytest_keep_earlier_results(self) -> None:
        """For a session that ends before its tests begin, as by Ctrl-C."""
        if not self.is_retiring:
            self.journal.replay()
            self._unmute()

    def pytest_internalerror(self) -> None:
        self._unmute()

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        if self.is_retiring:
            # A thread or a library may wait forever for the dead GPU.
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(_EXIT_SECONDS)


def _match(plan: list[str], items: list[pytest.Item]) -> list[pytest.Item | None]:
    """This process's item for each id. Ids that change, as random ones do, are paired in order."""
    by_id: defaultdict[str, deque[pytest.Item]] = defaultdict(deque)
    for item in items:
        by_id[item.nodeid].append(item)
    found = [by_id[nodeid].popleft() if by_id[nodeid] else None for nodeid in plan]
    if len(items) != len(plan):
        return found
    spare = (item for item in items if item in by_id[item.nodeid])
    return [item or next(spare) for item in found]


def _backdate(config: pytest.Config, seconds: float) -> None:
    """Makes the summary and JUnit give the time of the whole session. pytest has no hook for it."""
    for plugin in config.pluginmanager.get_plugins():
        if not type(plugin).__module__.startswith("_pytest."):
            continue
        for name, start in vars(plugin).items():
            if name in ("_sessionstarttime", "suite_start_time"):  # before pytest 8.4
                setattr(plugin, name, start - seconds)
            elif name in ("_session_start", "suite_start"):
                vars(start).update(time=start.time - seconds, perf_count=start.perf_count - seconds)
