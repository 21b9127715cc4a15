"""The versions of the frameworks that the program has imported."""

from __future__ import annotations

from shim.preload.frameworks.objects import loaded

PACKAGES = ("torch", "triton", "jax", "jaxlib", "cupy", "transformers", "vllm")
LONGEST_VERSION = 64


def answer(question: object) -> dict[str, str]:
    found = {name: loaded(name, "__version__") for name in PACKAGES}
    return {name: text[:LONGEST_VERSION] for name, text in found.items() if isinstance(text, str)}
