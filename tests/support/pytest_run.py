"""Runs pytest with the plugin, on a project of a few files."""

import re
import sys
import xml.etree.ElementTree as ElementTree

from support.guarded import ROOT

PYTEST = [sys.executable, "-m", "pytest"]
# As the wheel's entry point would load it. Other plugins only cost time.
PLUGIN_ENVIRONMENT = {
    "PYTHONPATH": f"{ROOT / 'shim' / 'python'}:{ROOT / 'tests'}",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTEST_PLUGINS": "cudaguard.pytest_plugin",
    "PYTEST_ADDOPTS": "--junitxml=junit.xml --assert=plain",
}


def junit_problems(folder):
    """For each test case by name, its failures and errors as "failure: TEXT". Skips count too."""
    cases = {}
    for case in ElementTree.parse(folder / "junit.xml").iter("testcase"):
        problems = [each for each in case if each.tag in ("failure", "error", "skipped")]
        cases.setdefault(case.get("name"), []).extend(f"{e.tag}: {e.text}" for e in problems)
    return cases


def assert_summary(result, status, counts):
    """There is one session, and its last line has these counts."""
    report = result.explain(result.stdout[-6000:])
    summaries = re.findall(r"^=* ?(\d+ \w.*) in [\d.]+s.*", result.stdout, re.MULTILINE)
    assert (result.returncode, summaries) == (status, [counts]), report
    assert counts in result.stdout.splitlines()[-1], report
    assert result.stdout.count("test session starts") <= 1, report


def blamed_tests(result):
    """The test ids of the guilty calls, from the traces."""
    return sorted(_blamed_test(trace) for trace in result.traces)


def _blamed_test(trace):
    if labels := trace["culprit"]["calls"][0].get("labels"):
        return labels["test"]
    # A test's child process.
    return trace["process"]["environment"]["PYTEST_CURRENT_TEST"].removesuffix(" (call)")
