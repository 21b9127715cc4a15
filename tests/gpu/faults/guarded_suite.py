"""A suite for `pytest --cudaguard`. Each guilty test ends before its kernel has faulted."""

import pytest
import torch
import triton
import triton.language as tl


@triton.jit
def poke(target, offset):
    tl.store(target + offset, 1.0)


@pytest.fixture(scope="module")
def table():
    yield torch.ones(8, 4, device="cuda")
    torch.cuda.synchronize()


def test_first(table):
    assert table.sum().item() == 32


def test_wild_store(table):
    poke[(1,)](table, 1 << 40)  # WILD


def test_between(table):
    assert table.sum().item() == 32


def test_bad_index(table):
    rows = torch.tensor([1, 8], device="cuda")
    assert table[rows].shape == (2, 4)  # INDEX


def test_last(table):
    assert table.sum().item() == 32
