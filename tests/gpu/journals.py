"""Reads and compares the journals of the programs healthy/outside_*.py."""

import json
import math
from dataclasses import dataclass, field

# Relative to a result's largest value. Sums in bfloat16 differ this much by their order alone.
TOLERANCE = 0.05


@dataclass
class Journal:
    planned: int = 0
    # For each case, the results of each time that it ran.
    cases: dict = field(default_factory=dict)
    may_vary: set = field(default_factory=set)  # by the framework's own admission
    unfinished: str | None = None


@dataclass
class Comparison:
    cases: int = 0
    identical: int = 0
    close: int = 0
    unstable: int = 0  # differs widely even between unguarded runs
    empty: int = 0  # nothing to compare: no elements, no finite ones, or the same exception
    differences: dict = field(default_factory=dict)


def read_journal(path):
    journal = Journal()
    for line in path.read_text().splitlines() if path.exists() else []:
        entry = json.loads(line)
        journal.planned = entry.get("planned", journal.planned)
        journal.unfinished = entry.get("started")
        if "finished" in entry:
            journal.cases.setdefault(entry["finished"], []).append(entry["results"])
        if entry.get("may_vary"):
            journal.may_vary.add(entry["finished"])
    return journal


def _is_identical(result, other):
    return (result["kind"], result["digest"]) == (other["kind"], other["digest"])


def _is_close(result, other):
    scale = max((abs(value) for value in other["values"] if math.isfinite(value)), default=0)
    return result["kind"] == other["kind"] and all(
        repr(left) == repr(right) or abs(left - right) <= TOLERANCE * scale
        for left, right in zip(result["values"], other["values"], strict=True)
    )


def _grade(result, references, may_vary):
    """The counter that a result adds to, or None if it is wrong."""
    first = references[0]
    if any(_is_identical(result, reference) for reference in references):
        return "identical" if any(map(math.isfinite, result["values"])) else "empty"
    if not may_vary and all(_is_identical(reference, first) for reference in references):
        return None
    if any(_is_close(result, reference) for reference in references):
        return "close"
    return None if all(_is_close(reference, first) for reference in references) else "unstable"


def compare(guarded, unguarded):
    """Bit for bit, except where unguarded runs of the case differ, or warn that they may."""
    comparison = Comparison()
    for name in guarded.cases.keys() & unguarded.cases.keys():
        comparison.cases += 1
        results = guarded.cases[name][0]
        runs = [run for run in unguarded.cases[name] if len(run) == len(results)]
        if not runs:
            kinds = [[item["kind"] for item in run] for run in (results, unguarded.cases[name][0])]
            comparison.differences[name] = f"gave {kinds[0]}, but unguarded {kinds[1]}"
            continue
        for index, (result, *references) in enumerate(zip(results, *runs, strict=True)):
            if grade := _grade(result, references, name in unguarded.may_vary):
                setattr(comparison, grade, getattr(comparison, grade) + 1)
            else:
                amount = "slightly" if _is_close(result, references[0]) else "widely"
                comparison.differences[name] = (
                    f"result {index} differs {amount}: {result}, but unguarded {references[0]}"
                )
    return comparison
