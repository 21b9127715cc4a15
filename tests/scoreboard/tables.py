"""Renders the marks as Markdown."""

import statistics

from scoreboard.cases import CASES
from scoreboard.judging import DETAILS, judge
from scoreboard.tools import TOOLS

START, END = "<!-- Written by `make scoreboard`. -->", "<!-- End. -->"


def table(corner, tools, rows):
    rows = [[corner, *(TOOLS[tool][0] for tool in tools)], ["---"] * (len(tools) + 1), *rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def cell(marks):
    if marks is None:
        return "not run"
    if marks.broken:
        return "failed to run"
    words = ["kernel?" if marks.among_candidates else "kernel"] * marks.kernel
    words += ["line"] * marks.line
    text = ", ".join(words) or ("noticed" if marks.noticed else "missed")
    letters = (
        [name[0].upper() for name in marks.details] + ["V"] * marks.value + ["W"] * marks.writer
    )
    if letters:
        text += " +" + "".join(letters)
    return text + " (time limit)" * marks.timed_out


def title(name):
    settings = [f" (`{key}={value}`)" for key, value in CASES[name].settings.items()]
    return name + "".join(settings)


def totals(column):
    """One tool's figures, over the cases that it ran."""
    ran = [(CASES[name], marks) for name, marks in column.items() if not marks.broken]
    everything = [marks for _, marks in ran]
    with_kernel = [marks for case, marks in ran if case.kernel]

    def share(test, among=everything):
        return f"{sum(map(test, among))} of {len(among)}"

    def median_time(suffix):
        times = [marks.seconds for case, marks in ran if case.program.endswith(suffix)]
        return f"{statistics.median(times):.1f} s" if times else "not run"

    return {
        "Noticed the fault": share(lambda marks: marks.noticed),
        "Named the kernel": share(lambda marks: marks.kernel, with_kernel),
        "Of those, as a candidate": str(sum(marks.among_candidates for marks in with_kernel)),
        "Named the host line": share(lambda marks: marks.line),
        "Named both": share(lambda marks: marks.kernel and marks.line, with_kernel),
        **{
            f"Gave the {name} ({name[0].upper()})": str(sum(name in m.details for m in everything))
            for name in DETAILS
        },
        "Gave the bad value (V)": share(lambda m: m.value, [m for case, m in ran if case.value]),
        "Gave its writer (W)": share(lambda m: m.writer, [m for case, m in ran if case.writer]),
        "Median wall time, Python": median_time(".py"),
        "Median wall time, native": median_time(".cu"),
    }


def render(results):
    runs = {name: results["runs"][name] for name in CASES if name in results["runs"]}
    columns = {
        tool: {name: judge(CASES[name], runs[name][tool]) for name in runs if tool in runs[name]}
        for tool in TOOLS
    }
    tools = [tool for tool in TOOLS if columns[tool]]
    if not tools:
        raise SystemExit("there are no results to judge")
    figures = [totals(columns[tool]) for tool in tools]
    summary = [[label, *(column[label] for column in figures)] for label in figures[0]]
    details = [[title(name), *(cell(columns[tool].get(name)) for tool in tools)] for name in runs]
    parts = [f"{results['machine']}.", table("", tools, summary), table("Fault", tools, details)]
    return "\n\n".join(parts)


def with_tables(page, tables):
    before, _, rest = page.partition(START)
    _, end, after = rest.partition(END)
    if not end:
        raise SystemExit(f"the page lacks {START} or {END}")
    return f"{before}{START}\n\n{tables}\n\n{END}{after}"
