"""Fails if a file in shim/ includes a header from a layer above its own."""

import re
import sys
from pathlib import Path

LAYERS = [
    "base",
    "api",
    "trace",
    "preload/host",
    "preload/real",
    "preload/stack",
    "preload/state",
    "preload/rules",
    "preload/progress",
    "preload/driver",
    "preload/fence",
    "preload/frameworks",
    "preload/report",
    "preload/call",
    "preload/entry",
    "reader",
    "explain",
    "render",
    "helper",
    "cli",
]
# While the product is being split in two.
UNCHECKED = {"preload/report", "preload/rules", "reader", "explain"}


def layer_of(name: str) -> str | None:
    return next((layer for layer in LAYERS if name.startswith(f"{layer}/")), None)


def violations(shim: Path) -> list[str]:
    found = []
    for path in sorted(shim.glob("*/**/*.[ch]")):
        layer = layer_of(path.relative_to(shim).as_posix())
        if not layer:
            found.append(f"{path}: its folder is not a known layer")
            continue
        for included in re.findall(r'^#\s*include "(\w+/.*)"', path.read_text(), re.MULTILINE):
            if (
                layer_of(included) not in LAYERS[: LAYERS.index(layer) + 1]
                and layer not in UNCHECKED
            ):
                found.append(f"{path}: {layer}/ may not include {included}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).resolve().parent.parent / "shim")) or None)
