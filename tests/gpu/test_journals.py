"""The comparison behind test_outside_programs.py can fail. These tests need no GPU."""

import sys
import time

import pytest

from gpu.journals import Journal, compare, read_journal
from gpu.test_outside_programs import problems_of, run_to_the_end

NAN = float("nan")

DIES_IN_B_AND_D = """
import json, os, sys
names = "abcde".partition(sys.argv[-1])[2] if "--after" in sys.argv else "abcde"
with open(sys.argv[1], "a", buffering=1) as journal:
    print(json.dumps({"planned": 5}), file=journal)
    for name in names:
        print(json.dumps({"started": name}), file=journal)
        if name in "bd":
            sys.exit("cudaguard: a fault in " + name)
        print(json.dumps({"finished": name, "results": []}), file=journal)
"""


def journal_of(*runs):
    results = [[{"kind": "float", "digest": str(value), "values": [value]}] for value in runs]
    return Journal(cases={"case": results})


@pytest.mark.parametrize(
    ("guarded", "unguarded", "counter"),
    [
        (1.0, [1.0, 1.0], "identical"),
        (1.001, [1.0, 1.0], None),
        (1.002, [1.0, 1.001], "close"),
        (2.0, [1.0, 1.001], None),
        (NAN, [1.0, 1.001], None),
        (2.0, [1.0, 3.0], "unstable"),
        (NAN, [NAN], "empty"),
    ],
)
def test_only_what_varies_unguarded_may_differ(guarded, unguarded, counter):
    found = compare(journal_of(guarded), journal_of(*unguarded))

    counted = [name for name in ("identical", "close", "unstable", "empty") if getattr(found, name)]
    assert counted == ([counter] if counter else [])
    assert list(found.differences) == ([] if counter else ["case"])


def test_a_case_that_admits_to_varying_may_differ_slightly():
    unguarded = journal_of(1.0, 1.0)
    unguarded.may_vary.add("case")

    assert compare(journal_of(1.001), unguarded).close == 1
    assert compare(journal_of(2.0), unguarded).differences


def test_a_missing_result_is_a_difference():
    assert compare(Journal(cases={"case": [[]]}), journal_of(1.0)).differences


def test_each_fatal_case_is_named_and_the_rest_still_run(tmp_path):
    command = [sys.executable, "-c", DIES_IN_B_AND_D]
    runs = run_to_the_end(command, tmp_path, time.time() + 60, guarded=False)

    assert list(read_journal(tmp_path / "journal.jsonl").cases) == ["a", "c", "e"]
    assert list(problems_of(runs, fatal_anyway={"b"})) == [
        "exit status 1 in d:\ncudaguard: a fault in d",
        "the shim saw no launch",
    ]
