"""Runs one of the scripts that the library embeds. They import each other by their paths."""

from __future__ import annotations

import builtins
import sys
from types import ModuleType

PACKAGE = "shim.preload.frameworks."


class Scripts:
    """None of them enters sys.modules, so the program cannot come across them."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources
        self.modules: dict[str, ModuleType] = {}

    def load(self, file: str) -> ModuleType:
        if file not in self.modules:
            module = self.modules[file] = ModuleType("cudaguard")
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self.find}
            exec(compile(self.sources[file], "<frozen cudaguard>", "exec"), vars(module))
        return self.modules[file]

    def find(self, name: str, *rest: object) -> object:
        if name.startswith(PACKAGE):
            return self.load(name.removeprefix(PACKAGE).replace(".", "/") + ".py")
        return vars(builtins)["__import__"](name, *rest)


def ask(sources: dict[str, str], file: str, question: str) -> object:
    json = sys.modules["json"]
    return json.dumps(Scripts(sources).load(file).answer(json.loads(question)))


def tell(sources: dict[str, str], file: str, text: str) -> None:
    Scripts(sources).load(file).listen(text)
