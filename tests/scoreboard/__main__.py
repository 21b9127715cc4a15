"""Runs the fault programs under cudaguard and other tools, and marks what each of them says."""

import argparse
import json
import os
import re
import time
from pathlib import Path

from gpu import machine

from scoreboard import running, tables
from scoreboard.cases import CASES
from scoreboard.tools import TOOLS
from support.guarded import BUILD, ROOT


def parse_arguments():
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser("scoreboard", description=__doc__)
    add = parser.add_argument
    add("action", choices=["run", "judge"], help="judge only reads the results, and needs no GPU")
    add("--results", type=Path, default=BUILD / "scoreboard.json", help="the raw outputs")
    add("--page", type=Path, default=ROOT / "docs" / "scoreboard.md", help="gets the tables")
    add("--case", default="", metavar="PATTERN", help="only cases whose title or program matches")
    add("--tool", choices=TOOLS, action="append", help="only this tool; may be repeated")
    add("--missing", action="store_true", help="only what has not run, or met the time limit")
    add("--jobs", type=int, default=min(cores, 12), help="runs at a time")
    add("--limit", type=float, default=60, metavar="SECONDS", help="for each run (default: 60)")
    add("--budget", type=float, default=float("inf"), metavar="SECONDS", help="start no run later")
    arguments = parser.parse_args()
    if arguments.jobs < 1 or arguments.limit <= 0:
        parser.error("--jobs and --limit must be positive")
    if not arguments.page.is_file():
        parser.error(f"--page {arguments.page} is not a file")
    return arguments


def load(path):
    try:
        return {"runs": json.loads(path.read_text())["runs"]}
    except (OSError, ValueError, KeyError, TypeError) as problem:
        raise SystemExit(f"{path} holds no results: {problem!r}") from None


def matching_cases(pattern):
    try:
        names = [name for name in CASES if re.search(pattern, f"{name} {CASES[name].program}")]
    except re.error as problem:
        raise SystemExit(f"--case {pattern}: {problem}") from None
    if not names:
        raise SystemExit(f"no case matches {pattern}")
    return names


def run(arguments):
    names, path = matching_cases(arguments.case), arguments.results
    if not machine.has_gpu() or not machine.NVCC:
        raise SystemExit("running needs an NVIDIA GPU and nvcc")
    is_partial = arguments.case or arguments.tool or arguments.missing
    results = load(path) if is_partial and path.exists() else {"runs": {}}
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + arguments.budget
    limits = {"jobs": arguments.jobs, "limit": arguments.limit, "deadline": deadline}
    tools = arguments.tool or TOOLS
    # What the last of these has to run depends on the others' results.
    for phase in ([t for t in tools if t != "assisted"], [t for t in tools if t == "assisted"]):
        running.run_all(names, phase, results, path, arguments.missing, **limits)
    return results


def main():
    arguments = parse_arguments()
    results = run(arguments) if arguments.action == "run" else load(arguments.results)
    page, rendered = tables.updated(arguments.page.read_text(), results["runs"])
    print(rendered)
    arguments.page.write_text(page)


if __name__ == "__main__":
    main()
