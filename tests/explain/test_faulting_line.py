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

    def run(body, address, kind="read", is_pallas=False):
        path = tmp_path / "kernel.py"
        path.write_text(f"def scale(x, out, rows, cols, stride):\n{textwrap.indent(body, '  ')}\n")
        definition = kernel_lines.Definition(str(path), 1, is_pallas)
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
        ("v = act(tl.load(x + i), cols)\ntl.store(out + i, v.to(out.dtype.element_ty))", "read"),
        ("p = tl.make_block_ptr(out, (cols,))\ntl.store(p, tl.load(x + i))", "read"),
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
    ],
)
def test_of_several_ways_the_nearest_that_is_read_is_named_as_such(fault, body):
    assert "past the end of x (2.0 MiB, the nearest)" in fault(body, BY_NOTHING)["why"]


@pytest.mark.parametrize(
    "body",
    [
        "v = gather(out, tl.load(x + i))",
        "v = utils.gather(out, tl.load(rows + i))",
        "v = tl.load(x_rows + i)",
        "p = tl.load(rows + i)\nv = tl.load(p)",
        "rows = tl.load(rows + i).to(tl.pointer_type(tl.float32))\nv = tl.load(rows + j)",
        "p = load_pointer(rows + i)\nv = tl.load(p + j)",
        "d = tl.make_tensor_descriptor(out)\nv = d.gather(tl.load(rows + i), 0)",
        "v = tl.inline_asm_elementwise(args=[out + tl.load(rows)])",
    ],
)
def test_the_nearest_stays_unless_every_access_is_understood(fault, body):
    assert "past the end of out (2.0 MiB, the nearest)" in fault(body, BY_NOTHING)["why"]


@pytest.mark.parametrize(
    ("body", "kind", "named"),
    [
        ("v = x[i]\nout[...] = v[:, None]", "read", "x (2.0 MiB)"),
        ("out[i] += rows[0]", "read", "out (2.0 MiB, the nearest)"),
        ("v = out.at[rows[0]][...]", "read", "out (2.0 MiB, the nearest)"),
        ("pl.swap(out, (i,), v)\nrows[0] = 1", "write", "out (2.0 MiB, the nearest)"),
    ],
)
def test_pallas_has_its_own_ways_to_memory(fault, body, kind, named):
    assert f"past the end of {named}" in fault(body, BY_NOTHING, kind, is_pallas=True)["why"]


def test_functions_that_get_no_pointer_are_no_candidates(fault):
    diagnosis = fault("v = tl.load(x + i)" + "\nv = act(v, cols)" * 5, BY_NOTHING)
    assert "kernel.py:2 in scale (inferred)" in diagnosis["in kernel"]


def test_the_line_is_that_of_the_buffer_that_is_named(fault):
    diagnosis = fault("v = tl.load(rows + i)\nw = tl.load(x + i)\ntl.store(out, w)", BY_NOTHING)
    assert "kernel.py:3 in scale (or line 2)" in diagnosis["in kernel"]


def test_choosing_puts_no_source_into_the_trace(fault):
    assert "tl.load" not in json.dumps(fault("v = tl.load(x + i)", BY_NOTHING).trace)
