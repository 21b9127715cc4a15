"""`pytest --cudaguard` on PyTorch and Triton."""

import pytest

from gpu import machine
from gpu.programs import ENVIRONMENT, FAULTS
from support.guarded import marked_line, run
from support.pytest_run import (
    PLUGIN_ENVIRONMENT,
    PYTEST,
    assert_summary,
    blamed_tests,
    junit_problems,
)

SUITE = FAULTS / "guarded_suite.py"
GUILTY = {"test_bad_index": "INDEX", "test_wild_store": "WILD"}


@pytest.mark.parametrize(
    "options",
    [["--cudaguard-mode=block"], ["--cudaguard-mode=record", "-p", "xdist.plugin", "-n1"]],
    ids=["block", "record-xdist"],
)
def test_only_the_guilty_tests_fail(tmp_path, options):
    machine.require_gpu()
    machine.require_packages("torch", "triton")
    environment = ENVIRONMENT | PLUGIN_ENVIRONMENT
    command = [*PYTEST, "--cudaguard", "--noconftest", *options, SUITE]
    result = run(command, tmp_path, guarded=False, env=environment, timeout=300)

    assert_summary(result, 1, "2 failed, 3 passed")
    assert [nodeid.rpartition("::")[2] for nodeid in blamed_tests(result)] == list(GUILTY)
    problems = junit_problems(tmp_path)
    for name, marker in GUILTY.items():
        [problem] = problems[name]
        verdict = problem[problem.index("cudaguard: ") :]
        assert f"{SUITE.name}:{marked_line(SUITE, marker)}" in verdict, problem
    assert "rows[1] is 8" in problems["test_bad_index"][0]
