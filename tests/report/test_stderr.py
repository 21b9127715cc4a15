"""Which file at descriptor 2 gets the verdict."""

import pytest

from support.programs import run_python

OPEN = "libc.open(b'file', os.O_WRONLY | os.O_CREAT, 0o600)"


def written(folder, source, **settings):
    run = run_python(folder, f"libc = CDLL(None); {source}; start(); fault()", **settings)
    assert run.returncode == 0 and run.culprit
    return (folder / "file").read_text()


@pytest.mark.parametrize("before", ["pass", "os.dup2(1, 2)"])
def test_not_one_that_got_the_number_by_chance(tmp_path, before):
    assert written(tmp_path, f"{before}; os.close(2); assert {OPEN} == 2", typo=1) == ""


@pytest.mark.parametrize(
    "source",
    [
        f"fd = {OPEN}; os.dup2(fd, 2); os.close(fd)",
        f"os.dup2({OPEN}, 2, inheritable=False)",
        "libc.freopen(b'file', b'w', c_void_p.in_dll(libc, 'stderr'))",
        "libc.freopen64(b'file', b'w', c_void_p.in_dll(libc, 'stderr'))",
        f"os.dup2({OPEN}, 2); __import__('subprocess').run('true', stderr=1)",
    ],
)
def test_one_that_the_program_put_there(tmp_path, source):
    assert "fake_fault<<<" in written(tmp_path, source)
