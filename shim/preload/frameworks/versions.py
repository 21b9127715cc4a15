"""The versions of the frameworks that the program has imported."""

from __future__ import annotations

import sys

PACKAGES = ("torch", "triton", "jax", "jaxlib", "cupy", "transformers", "vllm")
LONGEST_VERSION = 64


def answer(question: object) -> dict[str, str]:
    versions = {}
    for name in PACKAGES:
        if sys.modules.get(name) is not None:
            # A lazy module would import something for an ordinary look-up.
            version = object.__getattribute__(sys.modules[name], "__dict__").get("__version__")
            if isinstance(version, str):
                versions[name] = version[:LONGEST_VERSION]
    return versions
