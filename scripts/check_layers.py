"""Fails if a file in shim/ includes a header from a layer above its own."""

import re
import sys
from pathlib import Path

LAYERS = [
    "base",
    "api",
    "stack",
    "state",
    "rules",
    "gpu",
    "fence",
    "frameworks",
    "report",
    "call",
    "entry",
    "cli",
]


def violations(shim: Path) -> list[str]:
    found = []
    for path in sorted(shim.glob("*/**/*.[ch]")):
        layer = path.relative_to(shim).parts[0]
        if layer not in LAYERS:
            found.append(f"{path}: {layer}/ is not a known layer")
            continue
        for included in re.findall(r'^#\s*include "(\w+)/', path.read_text(), re.MULTILINE):
            if included not in LAYERS[: LAYERS.index(layer) + 1]:
                found.append(f"{path}: {layer}/ may not include from {included}/")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).resolve().parent.parent / "shim")) or None)
