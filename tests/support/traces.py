"""Reading what a run recorded."""


def succeeded(run):
    """Returns the run, which must have ended with status 0."""
    assert run.returncode == 0, run.explain(f"the program failed; it printed {run.stdout!r}")
    return run


def calls_of(run, api):
    return [call for call in succeeded(run).trace["recent_calls"] if call["api"] == api]


def only_call(run, api):
    calls = calls_of(run, api)
    assert len(calls) == 1, run.explain(f"{api} was recorded {len(calls)} times")
    return calls[0]


def only_launch(run):
    launches = [call for call in succeeded(run).trace["recent_calls"] if "kernel" in call]
    assert len(launches) == 1, run.explain(f"{len(launches)} launches were recorded")
    assert run.trace["statistics"]["kernel_launches"] == 1
    return launches[0]


def program_line(holder):
    """The number of the innermost line of the test's own program in the holder's Python stack."""
    return next(f["line"] for f in holder["python_stack"] if f["file"].endswith("program.py"))


def labelled_rows(run):
    """The verdict's lines, without its heading, marks and continuations."""
    return [row for row in run.verdict.split("\n")[1:] if not row.startswith("   ")]


def verdict_rows(run, label):
    """The text of the verdict's rows with this label."""
    start = f"  {label:<11} "
    return [row.removeprefix(start) for row in run.verdict.split("\n") if row.startswith(start)]
