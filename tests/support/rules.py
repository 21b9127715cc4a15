"""Assertions on findings. They note what was tested, for scripts/check_rules.py."""

from support.guarded import BUILD


def _note(rule, outcome):
    folder = BUILD / "rules-tested"
    folder.mkdir(exist_ok=True)
    (folder / f"{rule}.{outcome}").touch()


def assert_breaks(run, rule, *fragments, also=()):
    """The run has a finding of `rule` whose message holds the fragments. Returns that finding.

    No other rule may fire, except those in `also`.
    """
    findings = run.trace["findings"]
    seen = [(finding["rule"], finding["message"]) for finding in findings]
    assert {name for name, _ in seen} - set(also) == {rule}, run.explain(f"findings: {seen}")
    matching = [
        finding
        for finding in findings
        if finding["rule"] == rule and all(part in finding["message"] for part in fragments)
    ]
    assert matching, run.explain(f"no message holds {fragments}: {seen}")
    _note(rule, "broken")
    return matching[0]


def assert_keeps(run, rule, family, also=()):
    """The rule's own condition was evaluated and held, and the run counts as checked by `family`.

    A healthy run needs trace_at_exit=1. No rule may fire, except those in `also`.
    """
    seen = [(finding["rule"], finding["message"]) for finding in run.trace["findings"]]
    assert {name for name, _ in seen} <= set(also) - {rule}, run.explain(f"findings: {seen}")
    assert rule in run.trace["rules_kept"], run.explain(f"{rule} was never put to the test")
    assert run.trace["statistics"]["checked"][family] > 0, run.explain(f"{family} checked nothing")
    _note(rule, "kept")
