"""Which test fails for a GPU error, and that no other does."""

import pytest

from support.pytest_run import assert_summary, blamed_tests, junit_problems

XDIST = ["-p", "xdist.plugin"]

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

    class Tensor:
        def __del__(self): note("outlived" if sys.modules["cudaguard"].last_verdict() else "gone")
    def test_swallows(waits_afterwards):
        tensor = Tensor()
        crash()
    def test_raises():
        crash()
        work()
    @pytest.mark.xfail
    def test_xfail():
        crash()
        work()
    def test_setup(bad_setup): note("ran")
    def test_teardown(bad_teardown): pass
    def test_finding():
        os.environ.clear()
        overrun()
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


def test_each_error_fails_the_test_that_caused_it_and_no_other(project):
    project.write(test_cases=CASES)
    options = ["--cudaguard-mode=record", "--strict-markers", "-rs", "-o", "junit_family=xunit1"]
    result = project.guard(*options)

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
    assert "The process was killed by signal 6" in result.stdout
    assert result.stdout.count("\n  trace ") == len(GUILTY)
    for words in ("assert 1 + 1 == 3", "an early skip", "UserWarning: an early warning"):
        assert words in result.stdout
    assert '<property name="shape"' in (project.folder / "junit.xml").read_text()

    named = {nodeid.rpartition("::")[2] for nodeid in blamed_tests(result)}
    assert named == set(GUILTY) | {"test_on_purpose"}
    # Only the process that aborted could not close its fixture.
    assert project.notes.count("close") == project.notes.count("open") - 1
    assert "ran" not in project.notes and "outlived" in project.notes


def test_a_module_that_faults_or_dies_on_import_is_a_collection_error(project):
    project.write(test_a="crash()", test_b="os._exit(3)", test_c="def test_fine(): work()")
    result = project.guard("--cudaguard-mode=record", "--continue-on-collection-errors")
    assert_summary(result, 1, "1 passed, 2 errors")
    problems = junit_problems(project.folder)
    assert FAULT in problems["test_a"][0] and "exited with status 3" in problems["test_b"][0]
    assert blamed_tests(result) == ["test_a.py"]


def test_a_module_that_faults_in_each_worker_is_one_error(project):
    project.write(test_a="crash()", test_b="def test_fine(): work()")
    assert_summary(project.guard(*XDIST, "-n2"), 1, "1 passed, 1 error")


def test_a_worker_is_replaced_with_its_id_and_its_tests(project):
    project.write(test_cases=CASES, test_id="def test_id(worker_id): assert worker_id == 'gw0'")
    options = [
        "-n1",
        "--dist=loadfile",
        "--max-worker-restart=0",
        "-k",
        "swal or abo or innocent or id",
    ]
    assert_summary(project.guard(*XDIST, *options), 1, "2 failed, 2 passed")
    for name, problems in junit_problems(project.folder).items():
        assert [FAULT in problem for problem in problems] == [True] * (name in GUILTY)


def test_a_second_attempt_in_the_dead_context_does_not_pass(project):
    project.write(
        conftest="""
        from _pytest.runner import pytest_runtest_protocol as attempt
        def pytest_runtest_protocol(item, nextitem):
            if item.name == "test_flaky":
                attempt(item, nextitem)
        """,
        test_a="""
        def test_flaky():
            if not os.path.exists("notes"):
                note("once")
                crash()
        def test_next(): work()
        """,
    )
    assert_summary(project.guard(), 1, "2 failed, 1 passed")


def test_work_that_outlasts_its_test_gets_a_warning(project):
    project.write(
        conftest="""
        from cudaguard.pytest_plugin import guard
        guard._WAIT_SECONDS.update(dict.fromkeys(guard._WAIT_SECONDS, 0.01))
        """,
        test_a="""
        def test_leaves_work():
            start()
            driver.fake_hold_gpu()
            launch(kernel("fake_nop"))
        def test_releases_it(): driver.fake_release_gpu()
        """,
    )
    result = project.guard("--cudaguard-mode=record", "-Werror::pytest.PytestWarning")
    assert_summary(result, 0, "2 passed, 1 warning")
    assert "::test_leaves_work\n" in result.stdout and "GPU work is unfinished" in result.stdout


def test_a_fault_after_the_last_test_is_not_green(project):
    project.write(test_a="import atexit\ndef test_fine(): atexit.register(crash)")
    result = project.guard()
    assert_summary(result, 86, "1 passed")
    assert FAULT in result.verdict


@pytest.mark.parametrize(
    ("conftest", "options"),
    [
        ("crash()", ["--cudaguard-mode=record"]),
        ("def pytest_collection_modifyitems(): overrun()", []),
        ("def pytest_collection_modifyitems(): overrun()", [*XDIST, "-n1"]),
    ],
    ids=["import", "hook", "worker"],
)
def test_an_error_before_the_first_test_ends_the_session_and_blames_none(
    project, conftest, options
):
    project.write(conftest=conftest, test_a="def test_one(): pass\ndef test_two(): pass")
    result = project.guard(*options)
    assert (result.returncode, len(result.traces)) == (86, 1), result.explain(result.stdout)
    assert "a GPU error before the first test" in result.stdout and "  trace " in result.verdict
    assert junit_problems(project.folder) == {}


def test_an_error_that_a_forked_test_has_reported_is_not_told_again(project):
    project.write(
        conftest="""
        from _pytest.runner import runtestprotocol
        def pytest_runtest_protocol(item):
            if os.fork() == 0:
                note(runtestprotocol(item, log=False)[1].outcome)
                os._exit(0)
            return bool(os.wait())
        """,
        test_a="def test_forked(): crash()",
    )
    result = project.guard()
    assert (project.notes, result.messages) == (["failed"], [])


def test_in_record_mode_a_tests_variables_outlive_its_gpu_work(project):
    project.write(
        test_a="""
        import cudaguard
        class Tensor:
            def __del__(self):
                note(cudaguard.last_verdict() is not None)
        def test_late():
            tensor = Tensor()
            crash()
        """
    )
    assert_summary(project.guard(CUDAGUARD_MODE=" Record"), 1, "1 failed")
    assert project.notes == ["True"]
