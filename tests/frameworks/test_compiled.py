"""The model's lines behind the code that real PyTorch generates. See compiled_cases.py."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support.guarded import ROOT, marked_line
from support.programs import torch_python

CASES = Path(__file__).resolve().parent / "compiled_cases.py"


@pytest.fixture(scope="module")
def stacks(tmp_path_factory):
    cache = tmp_path_factory.mktemp("inductor")
    env = os.environ | {"TORCHINDUCTOR_CACHE_DIR": str(cache), "PYTHONPATH": str(ROOT)}
    ran = subprocess.run([torch_python(), CASES], env=env, capture_output=True, timeout=300)
    assert ran.returncode == 0, ran.stderr.decode()
    return dict(map(json.loads, ran.stdout.splitlines()))


def lines(frames):
    assert all(frame["file"] == str(CASES) for frame in frames)
    return [frame["line"] for frame in frames]


def marked(*markers):
    return [marked_line(CASES, marker) for marker in markers]


def test_fused_lookups_in_tables_of_one_size_are_told_apart(stacks):
    places, kinds = stacks["training"][:2]
    assert lines(places) == marked("PLACES", "CALLER") and lines(kinds) == marked("KINDS", "CALLER")
    assert (places[0]["path"], places[0]["class"]) == ("embeddings.places", "Embedding")
    assert not any("inferred" in stack[0] for stack in stacks["training"])


def test_each_operation_is_named_forward_and_backward(stacks):
    found = {(stack[0]["operation"], stack[0]["line"]) for stack in stacks["training"][2:-1]}
    assert found == set(zip(["getitem", "cross_entropy"], marked("PICK", "LOSS"), strict=True))
    assert lines(stacks["training"][-1]) == marked("PICK")


def test_a_cache_hit_gives_the_lines_of_the_model_as_it_is_now(stacks):
    outermost = {stack[-1]["line"] for stack in stacks["cached"]}
    assert outermost == set(marked("NEW_CALL", "NEW_ROWS", "NEW_ENTROPY"))


def test_lookups_that_only_their_order_tells_apart_are_inferred(stacks):
    (heads,), (tails,) = stacks["columns"]
    assert lines([heads, *heads["alternatives"]]) == marked("HEADS", "TAILS")
    assert lines([tails, *tails["alternatives"]]) == marked("TAILS", "HEADS")
    assert heads["inferred"] and tails["inferred"]


def test_a_kernel_that_serves_two_layers_has_the_line_of_each(stacks):
    assert lines([stack[0] for stack in stacks["layers"]]) == marked("FIRST_LAYER", "SECOND_LAYER")


def test_the_writer_of_an_index_is_the_operation_that_computed_it(stacks):
    assert marked("SHIFT") in [lines(stack) for stack in stacks["writer"]]


def test_an_index_from_scalars_is_told_from_one_that_is_loaded(stacks):
    assert sorted(lines(stack) for stack in stacks["dynamic"]) == [marked("READ"), marked("APPEND")]
    assert not any("inferred" in stack[0] for stack in stacks["dynamic"])
