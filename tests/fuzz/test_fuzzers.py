"""Runs each fuzzer over its seeds, among them all earlier findings, and then on from there."""

import os
from pathlib import Path

import pytest

from support.guarded import BUILD, ROOT
from support.native import run_native

HERE = Path(__file__).resolve().parent
# `make fuzz` sets it. Without it, each fuzzer makes a fixed number of runs from a fixed seed.
SECONDS = int(os.environ.get("FUZZ_SECONDS", "0"))
RUNS = {"settings": 50_000, "trace": 1_000, "bundle": 10_000, "descriptors": 5_000}


@pytest.mark.parametrize("name", RUNS)
def test_fuzzer_finds_nothing(tmp_path, name):
    fuzzer = BUILD / "asan" / f"fuzz-{name}"
    if not fuzzer.exists():
        pytest.skip("needs clang with libFuzzer, and `make fuzzers`")
    kept = BUILD / "fuzz" / name
    corpus = (kept if SECONDS else tmp_path) / "corpus"
    kept.mkdir(parents=True, exist_ok=True)
    corpus.mkdir(exist_ok=True)
    seeds = [HERE / "seeds" / name, *([ROOT / "tests/cli/traces"] if name == "trace" else [])]
    flags = [
        *([f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", f"-runs={RUNS[name]}"]),
        *("-close_fd_mask=3", "-timeout=20", "-verbosity=0", "-print_final_stats=1"),
        # Leaks are looked for once, at the end: it takes far longer than a run.
        "-detect_leaks=0",
        f"-artifact_prefix={kept}/",
    ]
    run = run_native(
        tmp_path,
        *(fuzzer, *flags, corpus, *(folder for folder in seeds if folder.exists())),
        libraries=[BUILD / "cudaguard-libs"],
        # Settings are read once, and their text is kept for good.
        env={"ASAN_OPTIONS": f"detect_leaks={int(name != 'settings')}", "TMPDIR": tmp_path},
        guarded=False,
        timeout=SECONDS + 240,
    )
    assert run.returncode == 0, run.explain(f"the input that fails is in {kept}")
    assert any(corpus.iterdir()), "no input reached new code"
