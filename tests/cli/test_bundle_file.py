"""What `cudaguard replay` makes of old, damaged and impossible bundles."""

import gzip
import json
import os
import random
import struct

import pytest

from support.bundles import HEADER, mapped, pack, sealed
from support.command import assert_exits
from support.guarded import ROOT

# As the first release with bundles wrote it. It must replay for ever.
FORMAT_1 = (ROOT / "tests/fuzz/seeds/bundle/format-1").read_bytes()
BASE = 0x7100_0000_0000
PAGE = [mapped(BASE, 4096)]


@pytest.fixture
def replay(cudaguard, tmp_path):
    def run(content, size=None):
        (tmp_path / "a.bundle").write_bytes(content)
        os.truncate(tmp_path / "a.bundle", size or len(content))
        return cudaguard("replay", "a.bundle")

    return run


def test_format_1_replays(replay):
    result = replay(FORMAT_1)

    assert_exits(result, 86)
    assert "as before" in result.stdout


def test_unknown_fields_are_passed_over(replay):
    assert_exits(replay(pack("fake_nop", novelty=[{"size": 1}])), 0)


def test_no_byte_can_be_changed_unnoticed(replay):
    places = [*range(HEADER.size), *random.Random(1).sample(range(HEADER.size, len(FORMAT_1)), 30)]
    for at in places:
        altered = bytearray(FORMAT_1)
        altered[at] ^= 0x10
        assert_exits(replay(altered), 2, "a.bundle")


DAMAGED = {
    "is empty": b"",
    "is not a bundle; it may be a trace": json.dumps({"schema_version": 1}).encode(),
    "if it is compressed or an archive, unpack it first": gzip.compress(FORMAT_1),
    "is cut short: it ends within its header": FORMAT_1[:20],
    f"is cut short: it has 100 of {len(FORMAT_1)} bytes": FORMAT_1[:100],
    "has been altered: 2 bytes follow its end": FORMAT_1 + b"\r\n",
    "its checksum does not match": FORMAT_1[:-1] + b"!",
    "has format 2": sealed(b"{}", [], version=2),
    "its description is not JSON": sealed(b"[" * 100_000, []),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_damage_is_named(replay, cause):
    assert_exits(replay(DAMAGED[cause]), 2, cause)


def test_a_huge_file_is_refused_unread(replay):
    assert_exits(replay(FORMAT_1, size=1 << 40), 2, "is too large: a bundle has at most 2 GiB")


IMPOSSIBLE = [
    ("kernel", {"kernel": ""}),
    ("grid", {"grid": [1, 0, 1]}),
    ("image_size", {"image_size": 1 << 20}),
    ("image_size", {"image": b"no terminator"}),
    ("image_size", {"image": struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 1)}),
    ("image_size", {"image": b"\x7fELF" + bytes(36) + struct.pack("<Q12xH2x", 64, 1)}),
    ("params_size", {"params": [bytes(40_000)]}),
    ("launch_attributes", {"launch_attributes": [{"id": 7, "value": [1, 2, 3]}]}),
    ("ranges", {"ranges": [mapped(BASE, 8192), mapped(BASE + 4096, 4096)]}),
    ("ranges", {"ranges": [mapped(BASE + i * 8192, 4096) for i in range(16385)]}),
    ("size", {"ranges": [mapped(BASE, 1 << 43)]}),
    ("kind", {"ranges": [mapped(BASE, 4096, "remote")]}),
    ("blocks", {"blocks": {BASE: b"nowhere"}}),
    ("blocks", {"ranges": PAGE, "blocks": {BASE + 4095: b"ab"}}),
    ("blocks", {"ranges": PAGE, "blocks": {BASE: b"ab", BASE + 1: b"c"}}),
]


@pytest.mark.parametrize(("field", "fields"), IMPOSSIBLE, ids=[case[0] for case in IMPOSSIBLE])
def test_an_impossible_field_is_named(replay, field, fields):
    assert_exits(replay(pack(**fields)), 2, f"'{field}' is missing or impossible")
