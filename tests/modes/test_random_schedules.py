"""The true culprit is always listed, and `exact` is never wrong."""

from collections import Counter

import pytest
from modes.blame import blamed

from support.programs import run_python

SETUPS = {
    "record": {"mode": "record"},
    "one queue": {"mode": "record", "env": {"CUDA_DEVICE_MAX_CONNECTIONS": 1}},
    "no breadcrumbs": {"mode": "record", "env": {"FAKE_CUDA_WITHOUT": "cuStreamWriteValue32"}},
    "impatient block": {"mode": "block", "wait_seconds": 0.0005},
}
SEEDS = {
    "record": range(120),
    "one queue": range(30),
    "no breadcrumbs": range(15),
    "impatient block": range(30),
}


@pytest.mark.parametrize("setup", SETUPS)
def test_culprit_is_listed(tmp_path, setup):
    certainties = Counter()
    for seed in SEEDS[setup]:
        run = run_python(
            tmp_path, "import modes.random_schedule", seed, "seen", history=1, **SETUPS[setup]
        )
        certainty, names = blamed(run)
        assert run.stdout.strip() in names, f"seed {seed}: {run.stdout} is not in {names}"
        certainties[certainty] += 1
    # Listing everything every time would pass too.
    if setup == "record":
        assert certainties["exact"] >= 30 and certainties["candidates"] >= 5, certainties


@pytest.mark.parametrize("setup", ["record", "impatient block"])
@pytest.mark.parametrize(
    ("cause", "mps", "doubt"),
    [("unseen", 0, "bypass"), ("226", 0, "outside-error"), ("700", 1, "shared-gpu")],
)
def test_no_bystander_is_blamed_exactly(tmp_path, setup, cause, mps, doubt):
    alone = 0
    for seed in range(12):
        options = {"history": 1, "env": {"FAKE_CUDA_MPS": mps}, **SETUPS[setup]}
        run = run_python(tmp_path, "import modes.random_schedule", seed, cause, **options)
        certainty, names = blamed(run)
        assert certainty != "exact" and run.trace["culprit"]["doubt"] == doubt, f"seed {seed}"
        alone += len(names) == 1
    # Only a lone suspect could have been called exact.
    assert alone or setup != "record"
