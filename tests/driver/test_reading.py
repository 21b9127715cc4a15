"""Reading memory after the fault, as the helper does."""

import json
import random
import sys
import textwrap
from pathlib import Path

import pytest

from support.programs import run_python, with_helper
from support.traces import succeeded

UNMAPPED = "No memory that can be read is mapped there."
PRELUDE = """
import json, random, struct
MIB = 1 << 20
start()

def put(address, content):
    assert cu("cuMemcpyHtoD_v2", address, content, len(content)) == 0
    return address

def read_after_a_fault(*ranges):
    with open("ranges.json", "w") as file:
        json.dump(ranges, file)
    fault()
    cu("cuCtxSynchronize")
"""


def replies(folder, source, env=None, **settings):
    helper = Path(__file__).with_name("reading_helper.py")
    env = with_helper(folder, f"exec {sys.executable} -S {helper} {folder}") | (env or {})
    succeeded(run_python(folder, PRELUDE + textwrap.dedent(source), env=env, **settings))
    return json.loads((folder / "replies.json").read_text())


@pytest.mark.parametrize("settings", [{"mode": "block"}, {"mode": "record"}, {"fence": 1}])
def test_every_kind_of_memory_is_read(tmp_path, settings):
    source = """
        kinds = [alloc(4096), make(driver, "cuMemAllocAsync", c_size_t(4096), 0), pinned(4096)]
        kinds.append(make(driver, "cuMemAllocManaged", c_size_t(4096), 1))
        read_after_a_fault(*[(put(at + 101, bytes([n] * 3)), 3) for n, at in enumerate(kinds, 1)])
    """
    assert replies(tmp_path, source, **settings) == ["010101", "020202", "030303", "040404"]


@pytest.mark.parametrize("branch", [535, 550, 595])
def test_a_read_crosses_mappings_and_ends_with_them(tmp_path, branch):
    source = """
        base = make(driver, "cuMemAddressReserve", c_size_t(8 * MIB), 0, 0, 0)
        for at in range(3):
            map_granule(base + at * 2 * MIB)
        put(base, random.Random(1).randbytes(4 * MIB))
        assert cu("cuMemUnmap", base + 4 * MIB, 2 * MIB) == 0
        read_after_a_fault((base + 5, 4 * MIB - 5), (base + 4 * MIB - 1, 2))
    """
    whole, past = replies(tmp_path, source, {"FAKE_CUDA_BRANCH": branch})
    assert bytes.fromhex(whole) == random.Random(1).randbytes(4 << 20)[5:]
    assert past == UNMAPPED


def test_an_address_that_was_reused_gives_its_new_bytes(tmp_path):
    source = """
        old, gone = put(alloc(4096), b"old"), put(alloc(4096), b"old")
        cu("cuMemFree_v2", old), cu("cuMemFree_v2", gone)
        assert put(alloc(512), b"new") == old
        read_after_a_fault((old, 3), (old + 512, 3), (gone, 3))
    """
    assert replies(tmp_path, source) == [b"new".hex(), UNMAPPED, UNMAPPED]


def test_another_gpus_memory_is_read(tmp_path):
    source = """
        start(1)
        far = put(alloc(64), b"far")
        start(0)
        read_after_a_fault((far, 3))
    """
    assert replies(tmp_path, source, {"FAKE_CUDA_DEVICES": 2}) == [b"far".hex()]


def test_the_programs_other_memory_is_not_given_out(tmp_path):
    source = """
        secret = create_string_buffer(b"secret")
        read_after_a_fault((addressof(secret), 6), (0, 8), (2**64 - 4, 8))
    """
    assert replies(tmp_path, source) == [UNMAPPED] * 3


@pytest.mark.parametrize(
    ("env", "problem"),
    [
        ({"CUDAGUARD_INTERNALS": 0}, "CUDAGUARD_INTERNALS=0"),
        ({"FAKE_CUDA_BRANCH": 999}, "driver 999"),
        ({"FAKE_CUDA_REPLIES": "refused"}, "refused"),
        ({"FAKE_CUDA_REPLIES": "short"}, "no sense"),
        ({"FAKE_CUDA_REPLIES": "nonsense"}, "no sense"),
        ({"FAKE_CUDA_REPLIES": "shifted"}, "not laid out"),
    ],
)
def test_a_failed_read_says_why_and_pinned_memory_is_still_read(tmp_path, env, problem):
    source = 'read_after_a_fault((put(alloc(64), b"ab"), 2), (put(pinned(64), b"cd"), 2))'
    device, host = replies(tmp_path, source, env)
    assert problem in device and host == b"cd".hex()
