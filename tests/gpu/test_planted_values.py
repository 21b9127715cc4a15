"""One bad value at a random place in each of PyTorch's operations. PLANTED_SEED varies them."""

import json
import os
import re

import pytest

from gpu import checks
from gpu.programs import ENVIRONMENT, FAULTS, MODES, PATIENT
from support.guarded import load_trace, marked_line, run

SOURCE = FAULTS / "planted_value.py"
NAMES = re.findall(r"^@case\ndef (\w+)", SOURCE.read_text(), re.MULTILINE)
SEED = os.environ.get("PLANTED_SEED", "1")
# Their kernels are given only the outcome of a test, so the tensor behind it is inferred.
BEHIND_A_FLAG = {"multinomial", "index_put_accumulate"}
# Its kernel reads a sorted copy.
REORDERED = {"embedding_bag_backward"}


def problem_with(folder, name):
    planted = json.loads((folder / "planted.json").read_text())
    traces = [load_trace(path) for path in folder.glob("cudaguard-*.json")]
    cause = traces[0]["culprit"].get("cause", {}) if traces else {}
    if "value" not in cause:
        return f"no value: {(folder / 'stderr').read_text()[-4000:]}"
    value, item = cause["value"], cause["value"]["items"][0]
    is_in_place = item["address"] == planted["address"]
    offsets = [planted["offset"]] if is_in_place else planted["offsets_in_copies"]
    if item["value"] != planted["value"] or len(value["items"]) != 1 or value.get("count", 1) != 1:
        return f"planted {planted}, found {value}"
    if item["offset"] not in offsets and name not in REORDERED:
        return f"at {item['offset']}, not {offsets}"
    if value["proven"] != (not planted.get("inferred") and name not in BEHIND_A_FLAG):
        return f"proven is {value['proven']}"
    if value.get("bound") != planted.get("bound"):
        return f"the bound is {value.get('bound')}"
    rows = re.findall(
        r"^  (?:written by|came from) .*", (folder / "stderr").read_text(), re.MULTILINE
    )
    if is_in_place and f"{SOURCE.name}:{marked_line(SOURCE, 'PLANTED')} " not in "".join(rows):
        return f"the writer is {rows}"
    return None


@pytest.mark.parametrize("mode", MODES)
def test_planted_values_are_found(programs, tmp_path, mode):
    # One after another: processes that fault together can stall the GPU.
    command = [*programs.python(SOURCE, "torch", "triton"), f"{SEED} {mode}", *NAMES]
    run(command, tmp_path, env=ENVIRONMENT, timeout=900, mode=mode, **PATIENT)

    problems = {name: problem_with(tmp_path / name, name) for name in NAMES}
    assert not any(problems.values()), "\n".join(f"{n}: {p}" for n, p in problems.items() if p)


def test_nothing_is_found_where_nothing_was_planted(programs):
    names = ["embedding", "index_put_accumulate", "multinomial", "cross_entropy_backward"]
    programs.run([*programs.python(SOURCE, "torch"), SEED, *names, "--repaired"]).assert_silent()


DISAGREEING = FAULTS / "sizes_disagree.py"
OUT_OF_ORDER = "is below the 4 before it"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("sum", OUT_OF_ORDER),
        ("max", OUT_OF_ORDER),
        ("repeats", "add up to 7, but output_size is 6"),
        ("mask", "the mask selects 16 elements, but the source has only 12"),
    ],
)
def test_values_that_do_not_fit_together(programs, name, words, mode):
    run = programs.run([*programs.python(DISAGREEING, "torch"), name], mode=mode)

    checks.assert_says(run, words)
    value = run.trace["culprit"]["cause"]["value"]
    assert value["proven"]
    if words == OUT_OF_ORDER:
        assert [(item["offset"], item["value"]) for item in value["items"]] == [(2, 2)]
        checks.assert_verdict_line(run, DISAGREEING, "WRITER")


def test_values_that_fit_together_are_silent(programs):
    programs.run([*programs.python(DISAGREEING, "torch"), "--repaired"]).assert_silent()
