"""Finds the native files that were installed with this package."""

from __future__ import annotations

from pathlib import Path

# The command and the library, below an installation's prefix and in a built checkout.
_LAYOUTS = [
    ("bin/cudaguard", "lib/cudaguard/libcudaguard.so"),
    ("build/cudaguard", "build/libcudaguard.so"),
]
# As far as from PREFIX/lib/python3.X/site-packages/cudaguard.
_MOST_LEVELS = 5


def _find() -> tuple[Path, Path]:
    # Tools that install by symbolic links keep the package apart from its prefix.
    for here in (Path(__file__).absolute(), Path(__file__).resolve()):
        for prefix in list(here.parents)[:_MOST_LEVELS]:
            for program, preload in _LAYOUTS:
                if (prefix / program).is_file() and (prefix / preload).is_file():
                    return prefix / program, prefix / preload
    raise FileNotFoundError(
        f"the cudaguard command and its library are not installed with {Path(__file__).parent}. "
        "Install the wheel again, or run make in a checkout."
    )


def command() -> Path:
    return _find()[0]


def library() -> Path:
    return _find()[1]
