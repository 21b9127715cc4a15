"""The versions of the frameworks that the program has imported."""

from __future__ import annotations

from shim.preload.frameworks.objects import loaded

PACKAGES = ("torch", "triton", "jax", "jaxlib", "cupy", "transformers", "vllm")
LONGEST_VERSION = 64


def version_of(package: str) -> object:
    """A lazy module of Hugging Face's keeps it aside until it is first asked for."""
    aside = loaded(package, "_objects")
    return loaded(package, "__version__") or (type(aside) is dict and aside.get("__version__"))


def answer(question: object) -> dict[str, str]:
    found = {name: version_of(name) for name in PACKAGES}
    return {name: text[:LONGEST_VERSION] for name, text in found.items() if isinstance(text, str)}
