"""Realistic bugs with no marks in them, for the blind trial. `-rP` shows the verdicts."""

from pathlib import Path

import pytest

from gpu import checks

TRIAL = Path(__file__).with_name("trial")
ERRORS = (
    checks.ILLEGAL_ADDRESS,
    checks.DEVICE_ASSERT,
    checks.INVALID_ADDRESS_SPACE,
    checks.LAUNCH_FAILED,
)

# The package that each program needs besides PyTorch, and what its verdict has to say.
PROGRAMS = {
    "language_model": ("transformers", "transformer.wpe.weight has 64 rows", "language_model.py:9"),
    "reviews": ("transformers", "is 5, which is out of range for 5 classes", "reviews.py:9"),
    "sentence_pairs": ("transformers", "token_type_ids[0, 4] is 1", "sentence_pairs.py:17"),
    "summaries": ("transformers", "input_ids[1, 10] is -100", "summaries.py:10"),
    "recommender": ("triton", "item_ids[192] is 512", "recommender.py:12"),
    "preferences": ("triton", "labels[2, 13] is -100", "preferences.py:9"),
    "rotary": ("triton", "positions[1] is 128", "rotary.py:12"),
    "quantize": ("triton", "wrapped round at 32 bits", "quantize.py:9"),
    "cache_store": ("triton", "slots[6] is 16777215", "cache_store.py:18"),
    "scale": ("triton", "the grid has 512000 blocks", "scale.py:15"),
    "decode": ("torch", "position[0] is 48", "decode.py:10"),
    "server": ("torch", "freed at", "server.py:13"),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_verdict_has_the_cause_and_its_line(programs, name):
    package, *words = PROGRAMS[name]
    run = programs.run(programs.python(TRIAL / f"{name}.py", "torch", package))
    checks.assert_fault(run, *ERRORS)
    print(checks.fault_verdict(run))
    checks.assert_says(run, *words)
