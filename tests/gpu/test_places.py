"""The lines that a verdict names when the guilty code is installed, and how often they had run."""

import shutil

from gpu import checks
from gpu.programs import FAULTS, PATIENT
from support.guarded import marked_line
from support.show import rows


def test_a_models_line_comes_with_the_users_and_with_the_count(programs):
    source = FAULTS / "installed_model.py"
    run = programs.run(programs.python(source, "torch", "transformers"), mode="record")
    checks.assert_fault(run, checks.DEVICE_ASSERT)
    verdict = checks.fault_verdict(run)
    assert "/gpt2/modeling_gpt2.py:" in rows(verdict, "launched at")[0], verdict
    assert f"{source.name}:{marked_line(source)} " in rows(verdict, "your code")[0], verdict
    checks.assert_says(run, "the 6th time", "the 5 before passed", "(was 1024)")


def test_an_installed_triton_kernel_is_not_blamed_on_its_launcher(programs, tmp_path):
    package = shutil.copytree(FAULTS, tmp_path / "site-packages/engine")
    source = package / "triton_gather.py"
    run = programs.run(programs.python(source, "torch", "triton"), **PATIENT)
    checks.assert_fault(run, checks.ILLEGAL_ADDRESS)
    verdict = checks.fault_verdict(run)
    place = f"engine/{source.name}:{marked_line(source)} "
    assert rows(verdict, "launched at")[0].startswith(place), verdict
    assert not rows(verdict, "your code"), verdict
