"""Record mode names the scoreboard's guilty kernels as exact, with or without driver internals."""

import re

import pytest
from scoreboard.cases import CASES

from gpu import checks
from gpu.programs import FAULTS
from support.rules import assert_breaks

# Several launches run at once in these, so candidates are the honest answer.
OVERLAPPING = re.compile("[Gg]raph|Race between streams|Two stuck streams")
# The driver refuses these launches, so they have a finding and no culprit.
NAMED_BY_A_RULE = {
    "Block too large, status ignored": "launch-config",
    "Built for another GPU": "launch-no-image",
}
# In the others, a rule reports a library's call before its kernel is chosen.
FOUND_BY_A_RULE = re.compile("|".join([*NAMED_BY_A_RULE, "Short ", "overruns its tensor"]))
TITLES = [
    title
    for title, case in CASES.items()
    if case.kernel and not case.is_timed
    if not OVERLAPPING.search(title) and not FOUND_BY_A_RULE.search(title)
]


def command_of(programs, case):
    source = FAULTS / case.program
    if source.suffix == ".cu":
        return [*programs.native(source, case.build), *case.arguments]
    library = programs.native(FAULTS / case.library, "library") if case.library else []
    packages = ["torch", *(name for name in ("triton", "cupy") if name in case.program)]
    return [*programs.python(source, *packages), *case.arguments, *library]


@pytest.mark.parametrize("internals", [1, 0])
@pytest.mark.parametrize("title", TITLES)
def test_guilty_kernel_is_exact(programs, title, internals):
    case = CASES[title]
    command = command_of(programs, case)

    # Without a wait the answer could depend on timing. Only native programs start quickly enough.
    for _ in range(10 if case.program.endswith(".cu") else 1):
        run = programs.run(command, mode="record", internals=internals, **case.settings)

        name = checks.kernel_name(run.culprit)
        checks.expect(run, re.search(case.kernel, name), f"{name!r} was blamed")


@pytest.mark.parametrize("internals", [1, 0])
@pytest.mark.parametrize(("title", "rule"), NAMED_BY_A_RULE.items())
def test_refused_kernel_is_named(programs, title, rule, internals):
    case = CASES[title]
    command = command_of(programs, case)

    for _ in range(10):
        run = programs.run(command, mode="record", internals=internals)

        if run.stdout.startswith("sm_75\n"):
            pytest.skip("this is the GPU that it was built for")
        finding = assert_breaks(run, rule)
        # A kernel without code fails as it is looked up, before there is a launch to name it.
        is_unlaunched = rule == "launch-no-image"
        name = finding["message"] if is_unlaunched else checks.kernel_name(finding["call"])
        checks.expect(run, re.search(case.kernel, name), f"{name!r} was blamed")
