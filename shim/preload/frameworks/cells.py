"""A notebook's cells. Their frames name files that do not exist: only IPython has the text."""

from __future__ import annotations

import sys

MOST_LINES = 5000
LONGEST_LINE = 1000


def answer(question: dict[str, dict[str, bool]]) -> dict[str, object]:
    shell = sys.modules["IPython"].get_ipython()
    numbers = getattr(shell.compile, "_filename_map", {})
    # Not getlines(), which would open a file.
    cache = sys.modules["linecache"].cache
    return {
        file: {
            "cell": numbers.get(file),
            "lines": [line[:LONGEST_LINE].rstrip() for line in cache[file][2][:MOST_LINES]],
        }
        for file in question["files"]
        if len(cache.get(file, ())) > 2
    }
