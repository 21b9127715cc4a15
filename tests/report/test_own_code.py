"""The two places, CUDAGUARD_OWN_CODE and the mark, from a running interpreter to each output."""

import sys

import pytest

from support.programs import run_python
from support.show import show
from support.traces import verdict_rows

ENGINE = """\
import ctypes
from support.cuda import *
class Layer:
    def forward(self):
        function, values = ctypes.c_void_p(kernel("fake_fault")), params("iI", 700, 0)
        run = lambda *shape: driver.cuLaunchKernel(function, *shape, 0, None, values, None)
        run(1, 1, 1, 1, 1, 1)
"""
needs_columns = pytest.mark.skipif(sys.version_info < (3, 11), reason="needs Python 3.11")


def run_engine(folder, line="layer.Layer().forward()", **options):
    package = folder / "venv/site-packages/my_engine/ops"
    package.mkdir(parents=True)
    (package / "layer.py").write_text(ENGINE)
    source = f"""
        sys.path.append(os.path.abspath("venv/site-packages"))
        from my_engine.ops import layer
        start()
        if True:
            {line}
    """
    return run_python(folder, source, **options)


@pytest.mark.parametrize(
    ("setting", "is_own"),
    [
        ("", False),
        ("other, my-engine", True),
        ("my_engine , other", True),
        ("my_engine.ops.layer", True),
        ("venv/site-packages/my_engine/", True),
        ("my,my_engine.op", False),
        (".", False),
    ],
)
def test_the_setting_makes_an_installed_package_the_users(tmp_path, setting, is_own):
    run = run_engine(tmp_path, own_code=setting)
    assert verdict_rows(run, "launched at")[0].startswith(
        "my_engine/ops/layer.py:6 in <lambda>:  run = "
    )
    assert len(verdict_rows(run, "your code")) == (not is_own)
    assert run.verdict.split("\n  trace")[0] in show(tmp_path).stdout


def test_a_missing_folder_is_named(tmp_path):
    assert 'there is no folder "src/gone"' in run_engine(tmp_path, own_code="src/gone").stderr


@needs_columns
def test_hiding_a_name_leaves_no_mark_in_the_wrong_place(tmp_path):
    run = run_engine(tmp_path, "carolina = len([]), layer.Layer().forward()")
    report = show("--markdown", tmp_path, env={"USER": "carolina"}).stdout
    assert "^^^^^^^~~\n  caused by" in run.verdict
    assert "<user> = len([]), layer.Layer().forward()\n  caused by" in report


@needs_columns
def test_the_mark_survives_masking_and_reaches_every_output(tmp_path):
    line = 'print(dict(token="hunter2hunter2", é=1), layer.Layer().forward(), len([]))'
    run = run_engine(tmp_path, line)
    assert run.culprit["python_stack"][1]["qualified"] == "Layer.forward"
    for text in run.verdict, show("--markdown", tmp_path).stdout:
        lines = text.split("\n")
        at = next(i for i, row in enumerate(lines) if row.startswith("  your code"))
        assert "hunter2" not in text
        assert lines[at + 1] == " " * lines[at].index("layer.Layer") + "~" * 14 + "^^^^^^^~~"
    assert "<u>layer.Layer().<mark>forward</mark>()</u>" in show("--html", tmp_path).stdout
