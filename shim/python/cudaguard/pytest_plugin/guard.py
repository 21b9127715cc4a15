"""Finds the test, or the module, that caused a GPU error, and gives up the process after it.

An error finding ends a process as a fault does: the call may have overwritten other tests' memory,
and this way each failed test has a trace of its own.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import warnings
from collections.abc import Generator

import pytest

import cudaguard
from cudaguard._command import setting
from cudaguard.pytest_plugin import reports, variables
from cudaguard.pytest_plugin.folder import Error, Folder, Log, read_errors
from cudaguard.pytest_plugin.journal import Journal

# How long each phase's GPU work may take to finish. It is limited, since a kernel may be waiting
# for what a later phase does.
_WAIT_SECONDS = {"collect": 10.0, "setup": 1.0, "return": 10.0, "call": 60.0, "teardown": 60.0}
# Behind work that outlasted its test, longer waits would be in vain too.
_SHORT_WAIT_SECONDS = 0.1


class Guard:
    """A plugin. Its subclasses know how this kind of process is replaced."""

    def __init__(self, config: pytest.Config, folder: Folder, last_status: str = "") -> None:
        self.config = config
        self.journal = Journal(config, folder.journal)
        self.is_retiring = False
        self._folder = folder
        self._verdicts = Log(folder.verdicts)
        self._own_verdicts = 0
        self._last_status = last_status
        self._errors: list[Error] = []  # those that make this process unfit for more tests
        self._taken: list[Error] = []  # marked as reported once no test mocks the file system
        self._is_behind = False
        self._is_recording = setting("MODE") == "record"
        self._status: int | None = None
        config.pluginmanager.register(self.journal)
        if self.journal.is_resumed:
            config.option.log_file_mode = "a"  # or the guilty test's log would be erased
        atexit.register(self._exit_early)
        if self.journal.unfinished_collector is not None:
            self._fail_collector(self.journal.unfinished_collector, self._explain_death())
            self.journal.record("collecting", None)

    def retire(self, session: pytest.Session) -> None:
        """Ends the session without a word, since the next process goes on with it."""
        self.is_retiring = True
        self._folder.request_restart()

    def _explain_death(self) -> str:
        errors = self._folder.unreported_errors()
        self._folder.mark_reported(errors)
        return reports.describe_death(self._last_status, errors)

    def _wait(self, phase: str) -> bool:
        seconds = _SHORT_WAIT_SECONDS if self._is_behind else _WAIT_SECONDS[phase]
        is_finished = not cudaguard.is_active() or cudaguard.wait(seconds)
        self._is_behind &= not is_finished
        return is_finished

    def _take_errors(self) -> list[Error]:
        # The file lacks this process's own if a test had cleared the environment.
        own = cudaguard.verdicts(self._own_verdicts)
        self._own_verdicts = own[-1].number if own else self._own_verdicts
        errors = [Error(os.getpid(), each.kind, each.text) for each in own if each.kind != "hang"]
        errors += [error for error in read_errors(self._verdicts) if error.pid != os.getpid()]
        self._taken += errors
        # A child that lives on, such as a fixture's server, would fail later tests too.
        self._errors += [error for error in errors if _is_alive(error.pid)]
        return errors

    def _fail_collector(self, nodeid: str, text: str) -> None:
        self.journal.failed_collectors[nodeid] = text
        self.journal.record("collector failed", nodeid, text)

    def _end_after_stray_error(self, session: pytest.Session) -> None:
        """One of a conftest.py or a hook would recur in each process. `cudaguard run` shows it."""
        self._is_behind |= not self._wait("collect")
        if self._take_errors():
            session.shouldfail = "a GPU error before the first test"
            raise session.Failed(session.shouldfail)

    @pytest.hookimpl(specname="pytest_collection", wrapper=True, tryfirst=True)
    def pytest_watch_start_up(self, session: pytest.Session) -> Generator[None, object, object]:
        self._end_after_stray_error(session)
        result = yield
        self._end_after_stray_error(session)
        return result

    @pytest.hookimpl(specname="pytest_make_collect_report", tryfirst=True)
    def pytest_skip_failed_collector(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        text = self.journal.failed_collectors.get(collector.nodeid)
        return None if text is None else pytest.CollectReport(collector.nodeid, "failed", text, [])

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, object, object]:
        if collector.nodeid in self.journal.failed_collectors:
            return (yield)
        self.journal.record("collecting", collector.nodeid)
        self._folder.request_restart()
        cudaguard.label_process(test=collector.nodeid or None)
        report = yield
        self._is_behind |= not self._wait("collect")
        cudaguard.label_process(test=None)
        self._folder.cancel_restart()
        self.journal.record("collecting", None)

        if errors := self._take_errors():
            self._fail_collector(collector.nodeid, reports.text_of(errors))
            self._folder.mark_reported(errors)
            self.retire(collector.session)
            raise collector.session.Interrupted("a GPU error during collection")
        return report

    @pytest.hookimpl(specname="pytest_runtest_protocol", tryfirst=True)
    def pytest_complete_unfinished_test(self) -> bool | None:
        """It comes first in the next process, which reports it without running it again."""
        test, self.journal.unfinished_test = self.journal.unfinished_test, None
        if not test:
            return None
        problem = self._explain_death()
        is_told = test.is_blamed and "failed" in test.outcomes.values()
        for report in reports.complete(test, None if is_told else problem):
            self.config.hook.pytest_runtest_logreport(report=report)
        self.config.hook.pytest_runtest_logfinish(nodeid=test.nodeid, location=test.location)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        if self.is_retiring:  # xdist before 3.6 has no other way to stop a worker
            raise item.session.Interrupted("a GPU error")
        self._folder.request_restart()
        cudaguard.label_process(test=item.nodeid)
        result = yield
        self.journal.record("done", item.nodeid)
        session = item.session
        if self._errors:
            # Fixtures of wider scope may hold more than the GPU, but cannot be expected to succeed.
            with contextlib.suppress(Exception, pytest.fail.Exception):
                session._setupstate.teardown_exact(None)
            if nextitem and not session.shouldfail and not session.shouldstop:
                self.retire(session)
        cudaguard.label_process(test=None)
        return result

    def _run_phase(self, item: pytest.Item, phase: str) -> Generator[None, None, None]:
        """Waits while output is still captured, so that the GPU's own goes into the report."""
        __tracebackhide__ = True
        try:
            yield
        finally:
            is_leaving = isinstance(sys.exc_info()[1], (KeyboardInterrupt, pytest.exit.Exception))
            is_late = not is_leaving and not self._wait(phase)
            if is_late and phase == "teardown" and not self._is_behind:
                self._is_behind = True
                _warn_of_unfinished_work(item)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        yield from self._run_phase(item, "setup")

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        yield from self._run_phase(item, "call")

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, object, object]:
        __tracebackhide__ = True
        if not self._is_recording:
            return (yield)
        with variables.kept(pyfuncitem.obj, lambda: self._wait("return")):
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        yield from self._run_phase(item, "teardown")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        was_unfit = bool(self._errors)
        errors = self._take_errors()
        # Here, since pytest-forked gives the test a process that ends after this report.
        if call.when == "teardown":
            self._folder.mark_reported(self._taken)
            self._taken = []

        if call.when == "teardown" and was_unfit:
            if report.failed:
                reports.excuse(report)
            return report
        if was_unfit and (call.when == "call" or report.failed):
            errors = self._errors  # a second attempt or a later subtest proves nothing here
        if errors and not item.get_closest_marker("cudaguard_allow_errors"):
            reports.fail(report, errors)
            self.journal.record("blamed", item.nodeid)
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, object, object]:
        if not self.is_retiring:
            self._folder.mark_finished()
        result = yield
        self._status = int(session.exitstatus)
        return result

    def _exit_early(self) -> None:
        """Native destructors may abort in a dead context, which would replace pytest's status."""
        is_dead = any(error.kind == "fault" and error.pid == os.getpid() for error in self._errors)
        if is_dead and self._status is not None:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(self._status)


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def _warn_of_unfinished_work(item: pytest.Item) -> None:
    text = "GPU work is unfinished after this test, so a fault in it would fail a later one"
    # Not raised: with -W error it would end the session.
    message = warnings.WarningMessage(
        pytest.PytestWarning(text),
        pytest.PytestWarning,
        str(item.path),
        (item.location[1] or 0) + 1,
    )
    item.ihook.pytest_warning_recorded.call_historic(
        kwargs=dict(warning_message=message, when="runtest", nodeid=item.nodeid, location=None)
    )
