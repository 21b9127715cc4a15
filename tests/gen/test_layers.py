"""scripts/check_layers.py finds what it is there for."""

import subprocess

import pytest

from scripts.check_layers import problems


def check(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    for path in folder.rglob("*.c"):
        subprocess.run(["cc", f"-I{folder}", "-c", path, "-o", path.with_suffix(".o")], check=True)
    return problems(folder, folder)


def calling(own, other):
    return f"void {other}(void); void {own}(void) {{ {other}(); }}"


def test_one_way_passes(tmp_path):
    assert not check(tmp_path, {"base/a.c": calling("a", "b"), "base/b.c": calling("b", "c")})


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"base/a.c": calling("a", "b"), "base/b.c": calling("b", "a")}, "a circle: base/"),
        (
            {"base/a.c": '#include "base/b.h"', "base/a.h": "", "base/b.h": '#include "base/a.h"'},
            "a circle: base/",
        ),
        ({"base/a.h": '#include "cli/b.h"'}, "base/ may not include cli/b.h"),
        ({"preload/state/a.h": "pthread_mutex_t lock;"}, "locks.def"),
        ({"preload/call/a.h": '#include "preload/frameworks/pytorch/pool.h"'}, "only pytorch.h"),
    ],
)
def test_problem_is_named(tmp_path, files, problem):
    (found,) = check(tmp_path, files)
    assert problem in found
