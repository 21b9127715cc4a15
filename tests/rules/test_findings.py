"""What happens to a finding, whichever rule made it."""

import signal
import textwrap

import pytest

from support.programs import run_python

HELPERS = """
start()
small, nop = alloc(64), kernel("fake_nop")

def error():
    return cu("cuMemsetD8_v2", small, 0, 65)

def warning():
    return cu("cuLaunchKernel", nop, 0, 1, 1, 1, 1, 1, 0, 0, None, None)
"""


def run(folder, source, **options):
    return run_python(folder, HELPERS + textwrap.dedent(source), **options)


def counts(result):
    return [(finding["rule"], finding["count"]) for finding in result.trace["findings"]]


def test_error_is_printed_and_written_at_once_and_the_call_goes_on(tmp_path):
    source = """
        status = error()
        print(status, driver.fake_call_count(b"cuMemsetD8_v2"), flush=True)
        os._exit(0)
    """
    result = run(tmp_path, source)
    assert result.stdout.split() == ["1", "1"]
    assert result.verdict.startswith("cudaguard: error [mem-overrun] in cuMemsetD8_v2")
    assert "called at" in result.verdict and ".json" in result.verdict
    assert result.trace["reason"] == "finding"


def test_abort_setting(tmp_path):
    result = run(tmp_path, "warning(); print('a', flush=True); error()", on_finding="abort")
    assert result.returncode == -signal.SIGABRT and result.stdout == "a\n"
    assert counts(result) == [("launch-refused", 1), ("mem-overrun", 1)]


def test_repeats_are_counted_per_site(tmp_path):
    result = run(tmp_path, "for _ in range(500):\n    error()\nerror()")
    assert counts(result) == [("mem-overrun", 500), ("mem-overrun", 1)]
    assert len(result.messages) == 2


@pytest.mark.parametrize(
    "use",
    [
        "for _ in batches(): pass",
        "for _ in range(500): lazy.value",
        "for i in range(500): lazy[i]",
    ],
)
def test_a_site_stays_one_as_python_specialises_its_callers(tmp_path, use):
    source = f"""
        def batches():
            for _ in range(500):
                yield error()
        class Lazy:
            value = property(lambda self: error())
            def __getitem__(self, index):
                return error()
        def main(lazy):
            {use}
        main(Lazy())
    """
    assert counts(run(tmp_path, source)) == [("mem-overrun", 500)]


def test_two_calls_on_one_line_are_two_sites(tmp_path):
    source = "for _ in range(50):\n    error(); error()"
    assert counts(run(tmp_path, source)) == [("mem-overrun", 50)] * 2


def test_each_argument_has_its_own_count(tmp_path):
    result = run(tmp_path, 'for _ in range(3):\n    cu("cuMemcpyDtoD_v2", small, small, 65)')
    assert counts(result) == [("mem-overrun", 3)] * 2


def test_warnings_are_silent_unless_asked_for(tmp_path):
    run(tmp_path, "warning()").assert_silent()
    asked = run(tmp_path, "warning()", warnings=1)
    assert asked.verdict.startswith("cudaguard: warning [launch-refused]") and not asked.traces


def test_many_warnings_do_not_hide_an_error(tmp_path):
    result = run(tmp_path, "warning()\n" * 300 + "error()", warnings=1)
    assert "error [mem-overrun]" in result.messages[-1] and len(result.messages) == 22
    assert counts(result)[-1] == ("mem-overrun", 1)


def test_faults_evidence_is_kept_however_much_was_found_before(tmp_path):
    wild = 'cu("cuMemFree_v2", small); launch(kernel("fake_store"), "Pif", small, 0, 0)'
    result = run(tmp_path, "warning()\n" * 130 + "error()\n" * 130 + wild, history=1)
    assert result.trace["statistics"]["dropped_findings"] == 4
    assert counts(result)[-1] == ("launch-arg-freed", 1)


def test_kernels_that_share_a_line_have_their_own_findings(tmp_path):
    source = """
        for name in ["fake_nop_a", "fake_nop_b", "fake_nop_a"]:
            cu("cuLaunchKernel", kernel(name), 1, 1, 1, 2000, 1, 1, 0, 0, None, None)
    """
    findings = run(tmp_path, source).trace["findings"]
    seen = [(finding["call"]["kernel"]["name"], finding["count"]) for finding in findings]
    assert seen == [("fake_nop_a", 2), ("fake_nop_b", 1)]


def test_fault_keeps_earlier_findings(tmp_path):
    result = run(tmp_path, "error(); fault()")
    assert result.trace["reason"] == "sticky-error" and counts(result) == [("mem-overrun", 1)]


@pytest.mark.parametrize("patterns", ["mem-overrun", "MEM-*", " launch-config , *-over?un,", "*"])
def test_suppression(tmp_path, patterns):
    run(tmp_path, "error()", suppress=patterns, on_finding="abort").assert_silent()


def test_unknown_pattern_is_reported_and_mutes_nothing(tmp_path):
    result = run(tmp_path, "warning(); error()", suppress="overrun,launch-refused")
    assert '"overrun" matches no rule' in result.messages[0] and "mem-overrun" in result.messages[0]
    assert counts(result) == [("mem-overrun", 1)]
