"""A Triton kernel's faulting line chooses among arguments that the numbers cannot tell apart."""

import json

import pytest

from support.explain import Process, buffer, explain, facts, launch

SOURCE, OUT, SIZE = 0x7F00_0000_0000, 0x7F00_0020_0000, 16 * 32000 * 4
BY_A_SCALAR, BY_NOTHING = SOURCE + 32000 * 1024, SOURCE + 0x1EC3000


def fault(tmp_path, line, address, kind="read", **place):
    (tmp_path / "kernel.py").write_text(f"    {line}\n")
    buffers = [buffer(0, SOURCE, SIZE, parameter="x"), buffer(1, OUT, SIZE, parameter="out")]
    values = {"x": hex(SOURCE), "out": hex(OUT), "cols": 32000, "stride": 32000}
    params = [
        {"index": i, "size": 8, "name": name, "value": value}
        for i, (name, value) in enumerate(values.items())
    ]
    place |= {"file": str(tmp_path / "kernel.py"), "line": 1, "inferred": True}
    process = Process(answers={"kernel_lines": lambda _: {"place": place}})
    access = {"page": hex(address), "kind": kind}
    return explain(facts(launch("scale", *buffers, params=params), access=access), process)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("v = tl.load(x + col * stride, mask=inside)", "stride"),
        ("v = tl.load(x + row * cols)", "cols"),
        ("v = tl.load(x + col * stride, mask=col < cols)", "stride"),
        ("v = tl.load(x + (i[:, None] + 1) * stride)  # tl.load(cols)", "stride"),
        ("v = tl.load(pointers, mask=col < cols)", "cols or stride"),
        ("v = tl.load(x + row * cols + col * stride)", "cols or stride"),
        ("v = tl.load(x + col * stride_b + shape.cols)", "cols or stride"),
    ],
)
def test_equal_scalars_are_named_together_unless_the_line_has_one(tmp_path, line, named):
    assert fault(tmp_path, line, BY_A_SCALAR)["bad value"].startswith(f"{named} is 32000,")


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("v = tl.load(x + offsets)", "read"),
        ("tl.store(out + i, tl.load(x + offsets))", "read"),
        ("tl.store(x + i, tl.load(out + i))", "write"),
        ("v = tl.exp(tl.load(x + i).to(tl.float32))", "read"),
    ],
)
def test_the_only_access_on_the_line_names_the_buffer(tmp_path, line, kind):
    diagnosis = fault(tmp_path, line, BY_NOTHING, kind)
    assert "past the end of x (" in diagnosis["why"] and "nearest" not in diagnosis["why"]
    assert line not in json.dumps(diagnosis.trace)


@pytest.mark.parametrize(
    "line",
    [
        "v = tl.load(pointers + x)",
        "v = tl.load(x + i) + tl.load(rows)",
        "v = tl.load(x_rows + i)",
        "v = gather(out, tl.load(x + i))",
    ],
)
def test_a_line_with_another_way_to_memory_changes_nothing(tmp_path, line):
    assert "past the end of out (2.0 MiB, the nearest)" in fault(tmp_path, line, BY_NOTHING)["why"]


def test_one_of_several_lines_changes_nothing(tmp_path):
    others = [{"file": "kernel.py", "line": 2}]
    assert "nearest" in fault(tmp_path, "tl.load(x)", BY_NOTHING, alternatives=others)["why"]


def test_an_atomic_is_no_store(tmp_path):
    line = "tl.store(x + i, tl.atomic_add(out + j, 1))"
    assert "nearest" in fault(tmp_path, line, BY_NOTHING, "atomic")["why"]
