"""Runs cases.py on whichever driver the environment leads to."""

import json
import re
import sys
from pathlib import Path

from support.guarded import ROOT, run

CASES = Path(__file__).with_name("cases.py")
KERNELS = CASES.with_name("kernels.cu")


def disagreements(image, folder, **variables):
    """All of them: after a case that faults or ends its process, another process goes on."""
    left = re.findall(r"^def ((?:case|fault)_\w+)", CASES.read_text(), re.M)
    found = []
    while left:
        end = next((i for i, case in enumerate(left, 1) if case.startswith("fault_")), len(left))
        command = [sys.executable, "-S", CASES, image, *left[:end]]
        env = {"PYTHONPATH": ROOT / "tests", **variables}
        result = run(command, folder, guarded=False, env=env, timeout=300)
        lines = [json.loads(line) for line in result.stdout.splitlines()]
        assert lines, result.explain("no case started")
        found += [f"{case}: {problem}" for case, problem in lines if problem]
        last = lines[-1][0]
        if result.returncode:
            found.append(result.explain(f"{last} did not finish"))
        left = left[left.index(last) + 1 :]
    return found
