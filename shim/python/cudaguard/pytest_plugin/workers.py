"""Replaces an xdist worker's process without xdist's knowing.

xdist's own way fails the worker's next test, counts against --max-worker-restart, and changes the
worker's id, by which suites choose their GPU. So the controller's channel to each worker is
wrapped, and the next process is sent what the last one left undone.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from typing import Any

import pytest

from cudaguard.pytest_plugin import folder
from cudaguard.pytest_plugin.guard import Guard

_EXIT_SECONDS = 10
_END = object()

Message = tuple[str, dict[str, Any]]


def will_start(config: pytest.Config) -> bool:
    return bool(config.getoption("tx", None)) and config.getoption("dist") != "no"


class WorkerGuard(Guard):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config, folder.Folder(vars(config)["workerinput"]["workerid"]))

    def retire(self, session: pytest.Session) -> None:
        super().retire(session)
        session.shouldstop = "a GPU error"
        # It would tell the controller that the session is over.
        for plugin in self.config.pluginmanager.get_plugins():
            if type(plugin).__name__ == "WorkerInteractor":
                self.config.pluginmanager.unregister(plugin)


class Controller:
    """A plugin."""

    def __init__(self) -> None:
        self._channels: list[_Channel] = []
        self._collectors: set[str] = set()

    @pytest.hookimpl(trylast=True)
    def pytest_configure_node(self, node: Any) -> None:
        spec = node.gateway.spec
        if not spec.popen or spec.via:
            raise pytest.UsageError(f"--cudaguard cannot guard a worker on another machine: {spec}")
        self._channels.append(_Channel(node.gateway, self._collectors))
        node.gateway.remote_exec = self._channels[-1].open

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        for channel in self._channels:
            channel.stop()


class _Channel:
    """Stands for an execnet channel. The main thread sends, and the gateway's thread receives."""

    def __init__(self, gateway: Any, collectors: set[str]) -> None:
        self._gateway = gateway
        self._spec = gateway.spec
        self._folder = folder.Folder(gateway.id)
        self._collectors = collectors  # those whose report some worker has sent
        self._group: Any = None  # holds the gateway, unless that is the first
        self._lock = threading.RLock()
        self._is_stopped = False
        self._greeting: object = None
        self._is_ready = False
        self._is_collected = False  # by the current process, which now takes commands
        self._ids: list[str] | None = None
        self._pending: list[int] = []
        self._closing: list[Message] = []  # a steal that is not answered yet, and the shutdown

    def open(self, module: object) -> _Channel:
        del self._gateway.remote_exec
        self._module = module
        self._channel = self._gateway.remote_exec(module)
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._channel, name)

    def setcallback(self, callback: Callable[[object], None], endmarker: object) -> None:
        self._deliver, self._endmarker = callback, endmarker
        self._channel.setcallback(self._receive, endmarker=_END)

    def send(self, message: Any) -> None:
        with self._lock:
            if self._greeting is None:
                self._greeting = message
                self._channel.send(message)
                return
            name, details = message
            if name == "runtests":
                self._pending += details["indices"]
            elif name == "runtests_all":
                self._pending += range(len(self._ids or ()))
            else:
                self._closing.append(message)
            if self._is_collected:
                self._send(message)

    def _send(self, message: Message) -> None:
        # If the process has just ended, the next one gets it.
        with contextlib.suppress(OSError):
            self._channel.send(message)

    def _receive(self, message: Any) -> None:
        if message is not _END:
            with self._lock:
                is_news = self._follow(*message)
            if is_news:
                self._deliver(message)
        elif self._folder.cancel_restart():
            self._is_collected = False
            # This thread belongs to the gateway that is to go.
            threading.Thread(target=self._replace, daemon=True).start()
        else:
            self._deliver(self._endmarker)

    def _follow(self, name: str, details: dict[str, Any]) -> bool:
        """Returns whether the controller is to hear of it."""
        if name == "runtest_protocol_complete":
            self._pending.remove(details["item_index"])
        elif name == "unscheduled":
            self._pending = [index for index in self._pending if index not in details["indices"]]
            self._closing = [message for message in self._closing if message[0] != "steal"]
        elif name == "workerready":
            was_ready, self._is_ready = self._is_ready, True
            return not was_ready
        elif name == "collectreport":
            nodeid = details["data"]["nodeid"]
            is_new = nodeid not in self._collectors
            self._collectors.add(nodeid)
            return is_new
        elif name == "collectionfinish":
            return self._send_backlog(details["ids"])
        return True

    def _send_backlog(self, ids: list[str]) -> bool:
        is_first = self._ids is None
        if not is_first and ids != self._ids:
            # It ends with tests pending, which xdist reports as a crash.
            self._channel.close()
            return False
        self._ids, self._is_collected = ids, True
        for message in [("runtests", {"indices": self._pending}), *self._closing]:
            self._send(message)
        return is_first

    def _replace(self) -> None:
        import execnet

        try:
            if self._group:
                self._group.terminate(_EXIT_SECONDS)
            else:
                self._gateway.exit()
            with self._lock:
                if self._is_stopped:
                    return
                # In a group of its own, the gateway can have the same id.
                self._group = execnet.Group(execmodel=self._gateway.execmodel.backend)
                self._channel = self._group.makegateway(self._spec).remote_exec(self._module)
                self._channel.send(self._greeting)
            self._channel.setcallback(self._receive, endmarker=_END)
        except Exception:
            self._deliver(self._endmarker)
            raise

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
        if self._group:
            self._group.terminate(_EXIT_SECONDS)
