"""Which test fails for a GPU error, and that no other does."""

import pytest

from support.pytest_run import assert_summary, blamed_tests, junit_problems

XDIST = ["-p", "xdist.plugin", "-n", "2"]

CASES = """
    @pytest.fixture(scope="module", autouse=True)
    def wide():
        work()
        note("open")
        yield
        note("close")
        work()

    @pytest.fixture
    def waits_afterwards():
        yield
        work()

    @pytest.fixture
    def bad_teardown():
        yield
        crash()

    @pytest.fixture
    def bad_setup():
        crash()

    def test_before(record_property):
        record_property("shape", (2, 3))
        warnings.warn("an early warning")
    def test_plain_failure(): assert 1 + 1 == 3
    def test_skipped(): pytest.skip("an early skip")
    @pytest.mark.xfail
    def test_expected(): assert False

    def test_swallows(waits_afterwards): crash()
    def test_raises():
        crash()
        work()
    @pytest.mark.xfail
    def test_xfail():
        crash()
        work()
    def test_setup(bad_setup): note("ran")
    def test_teardown(bad_teardown): pass
    def test_finding(): overrun()
    def test_child():
        source = "from gpu_work import *; crash()"
        subprocess.run([sys.executable, "-c", source], capture_output=True)
    def test_aborts():
        crash()
        cu("cuCtxSynchronize")
        os.abort()
    @pytest.mark.cudaguard_allow_errors
    def test_on_purpose():
        crash()
        assert cu("cuCtxSynchronize") == 700

    class Old(unittest.TestCase):
        def tearDown(self): work()
        def test_guilty_method(self): crash()
        def test_innocent_method(self): work()
"""
FAULT = "CUDA error 700"
GUILTY = {
    "test_swallows": ("failure", FAULT),
    "test_raises": ("failure", FAULT),
    "test_xfail": ("failure", FAULT),
    "test_setup": ("error", FAULT),
    "test_teardown": ("error", FAULT),
    "test_finding": ("failure", "cuMemsetD8"),
    "test_child": ("failure", FAULT),
    "test_aborts": ("failure", FAULT),
    "test_guilty_method": ("failure", FAULT),
}


@pytest.mark.parametrize(
    "options", [["--cudaguard-mode=record"], XDIST], ids=["record", "block-xdist"]
)
def test_each_error_fails_the_test_that_caused_it_and_no_other(project, options):
    project.write(test_cases=CASES)
    result = project.guard("--strict-markers", "-rs", "-o", "junit_family=xunit1", *options)

    assert_summary(result, 1, "8 failed, 4 passed, 1 skipped, 1 xfailed, 1 warning, 2 errors")
    problems = junit_problems(project.folder)
    for name, (kind, words) in GUILTY.items():
        [problem] = problems.pop(name)
        assert problem.startswith(kind) and problem.count("cudaguard: ") == 1, problem
        assert words in problem and "  trace " in problem
    assert {name for name in problems if not problems[name]} == {
        "test_before",
        "test_on_purpose",
        "test_innocent_method",
    }
    assert "cudaguard:" not in problems["test_plain_failure"][0] + result.stderr
    assert result.stdout.count("\n  trace ") == len(GUILTY)
    for words in ("assert (1 + 1) == 3", "an early skip", "UserWarning: an early warning"):
        assert words in result.stdout
    assert '<property name="shape"' in (project.folder / "junit.xml").read_text()

    named = {nodeid.rpartition("::")[2] for nodeid in blamed_tests(result)}
    assert named == set(GUILTY) | {"test_on_purpose"}
    # Only the process that aborted could not close its fixture.
    assert project.notes.count("close") == project.notes.count("open") - 1
    assert "ran" not in project.notes


@pytest.mark.parametrize("options", [["--continue-on-collection-errors"], XDIST], ids=["", "xdist"])
def test_a_module_that_faults_or_dies_on_import_is_one_collection_error(project, options):
    project.write(
        test_a="crash()\ndef test_never(): pass",
        test_b="work()\nos._exit(3)",
        test_c="work()\ndef test_fine(): work()",
    )
    result = project.guard("--cudaguard-mode=record", *options)
    assert_summary(result, 1, "1 passed, 2 errors")
    problems = junit_problems(project.folder)
    assert FAULT in problems["test_a"][0] and "The process " in problems["test_b"][0]
    assert set(blamed_tests(result)) == {"test_a.py"}


def test_a_death_without_a_gpu_error_fails_only_its_test(project):
    project.write(test_a="def test_dies(): os.kill(os.getpid(), 9)\ndef test_next(): work()")
    assert_summary(project.guard(), 1, "1 failed, 1 passed")
    assert "killed by signal 9" in junit_problems(project.folder)["test_dies"][0]


def test_a_fault_after_the_last_test_is_not_green(project):
    project.write(test_a="import atexit\ndef test_fine(): atexit.register(crash)")
    result = project.guard()
    assert_summary(result, 86, "1 passed")
    assert FAULT in result.verdict
