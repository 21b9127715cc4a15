"""`import cudaguard` under real PyTorch."""

import pytest

from gpu.programs import FAULTS
from support.command import assert_exits
from support.guarded import ROOT


@pytest.mark.parametrize("way", ["forward", "backward"])
def test_the_guilty_step_is_named_in_the_logged_exception(programs, monkeypatch, way):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "shim/python"), prepend=":")
    python, source = programs.python(FAULTS / "labelled_steps.py", "torch")
    command = [python, "-m", "cudaguard", "--mode", "record", source, way]
    result = programs.run(command, guarded=False)
    assert_exits(result, 86)
    assert result.trace["culprit"]["calls"][0]["labels"] == {"step": "2"}
    assert result.stdout.endswith(f"\n{result.verdict}\nchecked {{'step': '2'}}\n"), result.stdout
