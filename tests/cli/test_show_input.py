"""Traces that are damaged, or that went through other programs."""

import ctypes
import gzip
import json
import lzma
import random
import tarfile

import pytest

from support.bundles import pack
from support.show import FORMATS, RELEASED, sample, save, show

TRACE = sample("graph")
TRACE["process"]["host"] = "n\u00f6de-\u4e00-\U0001f600"
TEXT = json.dumps(TRACE, indent="\t", ensure_ascii=False)


def changed(**members):
    return json.dumps(TRACE | members).encode()


def reordered(value):
    if isinstance(value, dict):
        return {key: reordered(value[key]) for key in reversed(value)}
    return [reordered(item) for item in value] if isinstance(value, list) else value


def with_unknown_fields():
    culprit = TRACE["culprit"] | {"note": None, "odds": [{"frames": 1}]}
    return changed(future={"reason": "hang"}, culprit=culprit, later_faults=None)


def logged(prefix, text=TEXT, between=()):
    """Among the lines of a job's log, each after `prefix` with its own number in it."""
    lines = [prefix.format(n) + line for n, line in enumerate(["{'loss': 1}", *text.split("\n")])]
    lines[5:5] = between
    return "\n".join([*lines, prefix.format(0) + 'Error: "} is bad']).encode()


SAME = {
    "bom": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16-be": ("\ufeff" + TEXT).encode("utf-16-be"),
    "utf-16-no-bom": TEXT.encode("utf-16-le"),
    "utf-32": TEXT.encode("utf-32"),
    "utf-32-be-no-bom": TEXT.encode("utf-32-be"),
    "one-line-ascii": changed(),
    "reordered": json.dumps(reordered(TRACE), indent=8).encode(),
    "unknown-fields": with_unknown_fields(),
    "dos-end-of-file": TEXT.encode() + b"\r\n\x1a",
    "code-block": f"```json\n{TEXT}\n```\n".encode(),
    "sorted-in-a-block": f"```\n{json.dumps(reordered(TRACE), indent=1)}\n```".encode(),
    "comment": f'I ran `f({{"a": 1}})` and got: {TEXT}\n\nIs it "mine? }}'.encode(),
    "quoted": logged("> "),
    "ranks": logged("[rank0]: ", between=['[rank1]: "step": 3,', "", "NCCL WARN {"]),
    "slurm": logged(" 3: ", between=["13: {"]),
    "times": logged("2030-01-01T12:00:07.{:07}Z "),
    "kernel-times": logged("[{:5}.123456] app[7]: "),
    "one-line-in-a-log": logged("[rank0]: ", json.dumps(TRACE)),
    "gzip": gzip.compress(TEXT.encode()),
    "gzipped-log": gzip.compress(logged("12:00:01,{:03} | ")),
}


@pytest.mark.parametrize("form", SAME)
def test_reads_like_the_clean_one(tmp_path, form):
    path = tmp_path / "trace.json"
    path.write_text(TEXT, encoding="utf-8")
    expected = [show(*flags, path).stdout for flags in FORMATS.values()]
    path.write_bytes(SAME[form])
    assert [show(*flags, path).stdout for flags in FORMATS.values()] == expected


def test_time_in_another_zone(tmp_path):
    trace = sample()
    trace["process"]["time"] = "2030-01-01 17:30:05.25+05:30"
    assert "at 2030-01-01 12:00:05 UTC" in show(save(trace, tmp_path)).stdout


BAD = {
    "empty": (b"", "empty"),
    "blank": (b"\xef\xbb\xbf \r\n", "empty"),
    "half": (TEXT.encode()[:3000], "cut short"),
    "in-an-escape": (b'{"reason": "a\\', "cut short"),
    "padded": (TEXT.encode()[:3000] + bytes(5000), "cut short"),
    "half-utf-16": (TEXT.encode("utf-16")[:3001], "cut short"),
    "empty-utf-16": ("".encode("utf-16"), "empty"),
    "broken-utf-16": (b"{\0\0\xdc}\0", "cannot be read as UTF-16LE: Invalid"),
    "log": (b"epoch 1\n", "not a trace: it is not a JSON object, but starts with 'epoch 1'"),
    "verdict": (b"step 1\ncudaguard: illegal memory access", "not a trace, but a log: its row"),
    "xz": (lzma.compress(TEXT.encode()), "not a trace: it is an archive, or compressed"),
    "tar": (gzip.compress(tarfile.TarInfo("a.json").tobuf()), "not a trace: it is an archive"),
    "bundle": (pack(), "not a trace: it is a bundle, for 'cudaguard replay'"),
    "half-gzip": (gzip.compress(TEXT.encode())[:900], "cut short"),
    "bad-gzip": (b"\x1f\x8b" + b"x" * 99, "cannot be read: its gzip data is damaged"),
    "other-json": (b'{"traceEvents": []}', 'not a trace: "schema_version" is missing'),
    "syntax": (b'{\n"a": 1,\n"b": NaN}', "not a trace: invalid JSON on line 3, at 'NaN}'"),
    "two": (changed() * 2, "holds several traces: save each"),
    "no-error": (changed(error=None), 'not a trace: "error" has the wrong type'),
    "newer": (b'{"schema_version": 2}', "newer format: version 2"),
    "deep": (b'{"a":' + b"[" * 100_000, "nested too deeply: the limit is 200 levels"),
    "wide": (b'{"a":[' + b"1," * 17_000_000, "too large: the limit is 16000000 values"),
}


@pytest.mark.parametrize("kind", BAD)
def test_bad_file_is_named_with_the_cause(tmp_path, kind):
    content, cause = BAD[kind]
    path = tmp_path / "trace.json"
    path.write_bytes(content)
    result = show(path, status=2)
    assert result.stderr.startswith(f"cudaguard: {path}: {cause}") and not result.stdout


def test_huge_missing_and_absent_files(tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(1 << 40)
    assert "huge: too large: the limit is 256 MiB" in show(tmp_path / "huge", status=2).stderr
    assert "gone: cannot be read: No such file" in show(tmp_path / "gone", status=2).stderr
    assert f"{tmp_path}: no traces" in show(tmp_path, status=2).stderr


def obey_permissions():
    """Root too, once it has run another program."""
    capability_drop, dac_override, dac_read_search = 24, 1, 2
    for capability in (dac_override, dac_read_search):
        ctypes.CDLL(None).prctl(capability_drop, capability, 0, 0, 0)


@pytest.mark.parametrize("mode, named", [(0o000, "node2"), (0o400, "node2/rank1")])
def test_a_subfolder_that_cannot_be_read_is_in_every_report(tmp_path, mode, named):
    save(sample(), tmp_path)
    (tmp_path / "node2/rank1").mkdir(parents=True)
    (tmp_path / "node2").chmod(mode)
    for name, flags in FORMATS.items():
        result = show(*flags, tmp_path, preexec_fn=obey_permissions)
        problem = f"{named}: cannot be read: Permission denied"
        assert problem in result.stderr and "CUDA error" in result.stdout
        assert (problem in result.stdout) == (name != "terminal")
    (tmp_path / "node2").chmod(0o700)


def test_one_bad_file_among_many(tmp_path):
    save(sample(), tmp_path, "cudaguard-a.json")
    save(sample("graph"), tmp_path, "cudaguard-c.json")
    (tmp_path / "cudaguard-b.json").write_text(TEXT[:500])
    for name, flags in FORMATS.items():
        result = show(*flags, tmp_path, status=2)
        assert "cudaguard-b.json: cut short" in result.stderr
        assert "(2 traces)" in result.stdout and "graph-freed-memory" in result.stdout
        assert ("cut short" in result.stdout) == (name != "terminal")


def test_a_folder_gives_every_likely_trace_and_nothing_else(tmp_path):
    (tmp_path / "node1/deep").mkdir(parents=True)
    (tmp_path / "node1/loop").symlink_to("..")
    traces = {
        "cudaguard-a.json.txt": TEXT.encode(),
        "cudaguard-b.json.gz": SAME["gzip"],
        "job.out": SAME["ranks"],
        "node1/renamed.json": SAME["utf-16"],
        "node1/deep/cudaguard-c.json": TEXT.encode(),
    }
    others = {"config.json": b'{"schema_version": 1}', "a.log": b"", "._cudaguard-a.json": b"\0"}
    for name, content in (traces | others).items():
        (tmp_path / name).write_bytes(content)
    assert "(5 traces)" in show(tmp_path).stdout
    with tarfile.open(tmp_path / "more.tgz", "w:gz") as archive:
        archive.add(tmp_path / "cudaguard-a.json.txt", "a.json")
    assert "more.tgz: not a trace: it is an archive" in show(tmp_path, status=2).stderr


def places_in(value):
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(member, dict | list):
            yield from places_in(member)


@pytest.mark.parametrize("path", sorted(RELEASED.iterdir()), ids=lambda path: path.name)
def test_any_value_anywhere_is_survived(tmp_path, path):
    chance = random.Random(path.name)
    values = [None, True, -1, 0.5, 1e308, -1e308, 2**31, "", " ", "0x", "x" * 9000, [], [[]], {}]
    for _ in range(25):
        trace = json.loads(path.read_text())
        needed = {key: trace[key] for key in ("schema_version", "reason")}
        places = [place for place in places_in(trace) if place[0] is not trace]
        originals = [json.dumps(holder[key]) for holder, key in places]
        for holder, key in chance.sample(places, chance.choice([5, 40])):
            misplaced = json.loads(chance.choice(originals))
            if key != "code":
                holder[key] = chance.choice([misplaced, *values])
        damaged = save(trace | needed, tmp_path)
        for flags in FORMATS.values():
            assert "cudaguard" in show(*flags, damaged, path).stdout
            assert "cudaguard" in show(*flags, damaged).stdout
