"""A Triton kernel's lines choose among arguments that the numbers cannot tell apart."""

import json
import textwrap

import pytest

from shim.preload.frameworks import kernel_lines
from support.explain import Process, buffer, explain, facts, launch

SOURCE, OUT, ROWS, SIZE = 0x7F00_0000_0000, 0x7F00_0020_0000, 0x7E00_0000_0000, 16 * 32000 * 4
BY_A_SCALAR, BY_NOTHING = SOURCE + 32000 * 1024, SOURCE + 0x1EC3000
POINTERS = {"x": SOURCE, "out": OUT, "rows": ROWS}


@pytest.fixture
def fault(tmp_path, monkeypatch):
    """Explains a fault in a kernel with this body. `out` is the buffer nearest to it."""

    def run(body, address, kind="read"):
        path = tmp_path / "kernel.py"
        path.write_text(f"def scale(x, out, rows, cols, stride):\n{textwrap.indent(body, '  ')}\n")
        definition = kernel_lines.Definition(str(path), 1, False)
        monkeypatch.setattr(kernel_lines, "definitions", lambda _: [definition])
        buffers = [
            buffer(i, start, SIZE, parameter=name)
            for i, (name, start) in enumerate(POINTERS.items())
        ]
        values = {name: hex(start) for name, start in POINTERS.items()}
        params = [
            {"index": i, "size": 8, "name": name, "value": value}
            for i, (name, value) in enumerate((values | {"cols": 32000, "stride": 32000}).items())
        ]
        process = Process(answers={"kernel_lines": kernel_lines.answer})
        access = {"page": hex(address), "kind": kind}
        return explain(facts(launch("scale", *buffers, params=params), access=access), process)

    return run


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("v = tl.load(x + col * stride, mask=inside)", "stride"),
        ("v = tl.load(x + row * cols)", "cols"),
        ("v = tl.load(x + col * stride, mask=col < cols)", "stride"),
        ("v = tl.load(x + (i[:, None] + 1) * stride)  # tl.load(cols)", "stride"),
        ("pointers = x + col * stride\nv = tl.load(\n  pointers, mask=col < cols)", "stride"),
        ("v = tl.load(x + col * stride)\nw = tl.load(rows + col * cols)", "stride"),
        ("v = tl.load(pointers, mask=col < cols)", "cols or stride"),
        ("v = tl.load(x + row * cols + col * stride)", "cols or stride"),
        ("v = tl.load(x + row * cols)\nw = tl.load(x + col * stride)", "cols or stride"),
        ("v = tl.load(x + col * stride_b + shape.cols)", "cols or stride"),
    ],
)
def test_equal_scalars_are_named_together_unless_the_address_has_one(fault, body, named):
    assert fault(body, BY_A_SCALAR)["bad value"].startswith(f"{named} is 32000,")


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("v = tl.load(x + offsets)", "read"),
        ("tl.store(out + i, tl.load(x + offsets))", "read"),
        ("tl.store(x + i, tl.load(out + i))", "write"),
        ("v = tl.exp(tl.load(x + i).to(tl.float32))", "read"),
        ("p = x + i\nfor _ in range(cols):\n  v = tl.load(p) + tl.load(p + 1)", "read"),
        ("tl.store(out + i, tl.atomic_add(x + j, 1))", "atomic"),
    ],
)
def test_the_only_buffer_that_is_so_accessed_is_named(fault, body, kind):
    diagnosis = fault(body, BY_NOTHING, kind)
    assert "past the end of x (" in diagnosis["why"] and "nearest" not in diagnosis["why"]


@pytest.mark.parametrize(
    "body",
    [
        "v = tl.load(rows + i)\nw = tl.load(x + i)\ntl.store(out + i, v + w)",
        "v = tl.load(x + i) + tl.load(rows)",
        "p = tl.load(x + i).to(tl.pointer_type(tl.float32))\nv = tl.load(p)",
    ],
)
def test_of_several_ways_the_nearest_that_is_read_is_named_as_such(fault, body):
    assert "past the end of x (2.0 MiB, the nearest)" in fault(body, BY_NOTHING)["why"]


@pytest.mark.parametrize("body", ["v = gather(out, tl.load(x + i))", "v = tl.load(x_rows + i)"])
def test_the_nearest_stays_if_it_may_be_read_or_nothing_is_known(fault, body):
    assert "past the end of out (2.0 MiB, the nearest)" in fault(body, BY_NOTHING)["why"]


def test_the_line_is_that_of_the_buffer_that_is_named(fault):
    diagnosis = fault("v = tl.load(rows + i)\nw = tl.load(x + i)\ntl.store(out, w)", BY_NOTHING)
    assert "kernel.py:3 in scale (or line 2)" in diagnosis["in kernel"]


def test_choosing_puts_no_source_into_the_trace(fault):
    assert "tl.load" not in json.dumps(fault("v = tl.load(x + i)", BY_NOTHING).trace)
