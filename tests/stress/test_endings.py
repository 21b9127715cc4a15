"""A trace is whole or absent, however the process or the disk gives out. Loading one checks it."""

import errno
import json
import random
import signal

import pytest
from modes.blame import MODES
from stress.harness import SEEDS, assert_rightly_blamed, mock, stress

from support.guarded import LIBRARY

# Of the first trace: open, two parts, the newline, close and link. Then those of its first rewrite.
FIRST_STEPS = 6
DISK_STEPS = range(1, 2 * FIRST_STEPS + 1)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("ending", [signal.SIGABRT, signal.SIGKILL, -1])
def test_process_ends_at_a_random_moment(tmp_path_factory, ending, mode, seed):
    rng = random.Random(f"{ending} {mode} {seed}")
    for _ in range(4):
        delay = 10 ** rng.uniform(3, 5.5)
        settings = {"seed": seed, "rounds": 0, "steps": 20, "signal": ending, "end_us": delay}
        run = stress(tmp_path_factory.mktemp("ended"), shim={"mode": mode}, **settings)
        assert run.returncode == (42 if ending < 0 else -ending), run.explain("the wrong ending")
        if run.traces or run.messages:
            assert_rightly_blamed(run)


def on_bad_disk(folder, step, error=0):
    env = {"BAD_DISK_AT": step, "BAD_DISK_ERRNO": error}
    preload = [LIBRARY, mock("bad_disk")]
    return stress(folder, preload=preload, env=env, rounds=0, steps=10, threads=3, traced=False)


@pytest.mark.parametrize("step", DISK_STEPS)
def test_process_is_killed_at_each_step_of_writing(tmp_path, step):
    run = on_bad_disk(tmp_path, step)
    assert run.returncode == -signal.SIGKILL, run.explain("the step was not reached")
    assert len(run.traces) == (step > FIRST_STEPS)


@pytest.mark.parametrize(
    ("step", "error"), [*((step, errno.ENOSPC) for step in DISK_STEPS), (1, errno.EROFS)]
)
def test_disk_fails_at_each_step_of_writing(tmp_path, step, error):
    run = on_bad_disk(tmp_path, step, error)
    assert (run.returncode, len(run.messages)) == (0, 1), run.explain("expected one verdict")
    assert len(list(tmp_path.iterdir())) == len(run.traces) == (step > FIRST_STEPS)
    assert ("printed on stderr" in run.verdict) == (step <= FIRST_STEPS)
    if not run.traces:
        run.traces = [json.loads(line) for line in run.stderr.split("\n") if line.startswith("{")]
    assert_rightly_blamed(run)
