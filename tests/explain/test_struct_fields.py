"""The fields of a struct that a kernel takes by value, from a real build's debug information."""

import struct
import subprocess

import pytest
from gpu import machine

from support.explain import Process, buffer, explain, facts, launch

SOURCE = """
#include <array>
struct Sized { static int count; long size; };
struct View { const float *data; unsigned rows; float scale; };
struct Book : Sized {
    View views[2];
    union { float *either; long other; };
    int flag : 1;
    std::array<double *, 1> outs;
    float table[9];
};
struct Pair { int low, high; };
template <class T> struct Box { T *items; T limit; };
namespace shop { __global__ void price(Book book, float *bias) {} }
static __global__ void hidden(Pair range) {}
template <class T> __global__ void boxed(Box<T> box) {}
extern "C" __global__ void plain(const Box<long> box) {}
namespace { __global__ void local(Box<long> box) {} }
#define DEFINE(name) template <class T> __global__ void name(T from, T to) {}
DEFINE(made)
int main() {
    made<<<1, 1>>>(Pair{}, Pair{});
    shop::price<<<1, 1>>>({}, 0), hidden<<<1, 1>>>({});
    boxed<long><<<1, 1>>>({}), boxed<double><<<1, 1>>>({});
    plain<<<1, 1>>>({}), local<<<1, 1>>>({});
}
"""
FIRST, SECOND, OUT, SIZE = 0x7F00_0000_0000, 0x7F10_0000_0000, 0x7F20_0000_0000, 4096
PRICE = "_ZN4shop5priceE4BookPf"


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def fault(request, tmp_path_factory):
    machine.require_nvcc()
    folder = tmp_path_factory.mktemp("fields")
    (folder / "book.cu").write_text(SOURCE)
    program = str(folder / "book")
    subprocess.run([machine.NVCC, "-g", request.param, f"{program}.cu", "-o", program], check=True)
    symbols = subprocess.check_output(["nm", program], text=True).splitlines()
    main = next(int(line.split()[0], 16) for line in symbols if line.endswith(" T main"))
    frame = {"module": program, "offset": hex(main + 1), "file": f"{program}.cu", "line": 19}

    def run(name, params, buffers=(), page=0):
        params = [{"index": i} | param for i, param in enumerate(params)]
        call = launch(name, *buffers, params=params, native_stack=[frame])
        call["kernel"]["module"] = program
        return explain(facts(call, access={"page": hex(page), "kind": "write"}), Process())

    return run


def by_value(layout, *values):
    packed = struct.pack(layout, *values)
    return {"size": len(packed), "bytes": packed.hex()}


def book(second=SECOND, out=OUT, bias=FIRST):
    """The parameters and buffers of `price`. The union and the bit field hold zeros."""
    params = [by_value("<qQIfQIf16xQ40x", -7, FIRST, 3, 0.5, second, 2**31, 2, out)]
    pointers = {8: FIRST, 24: second, 56: out}
    buffers = [buffer(0, to, SIZE, field_offset=hex(at)) for at, to in pointers.items() if to]
    null = {"argument": 1, "address": "0x0", "memory": "null"}
    return [*params, {"size": 8, "value": bias}], [
        *buffers,
        buffer(1, bias, SIZE) if bias else null,
    ]


def test_an_overrun_names_the_field_and_gives_the_numbers(fault):
    diagnosis = fault(PRICE, *book(), page=SECOND + SIZE)
    assert "past the end of book.views[1].data (" in diagnosis["why"]
    assert diagnosis.all("argument")[0].startswith("book.views[1].data starts a block")
    assert diagnosis["values"] == (
        "book.size = -7, book.views[0].rows = 3, book.views[0].scale = 0.5, "
        "book.views[1].rows = 2147483648, book.views[1].scale = 2"
    )


@pytest.mark.parametrize(
    ("nulls", "names"),
    [
        ({"out": 0}, ["book.outs[0]"]),
        ({"second": 0, "out": 0}, ["book.views[1].data", "book.outs[0]"]),
        ({"bias": 0, "out": 0}, ["bias", "book.outs[0]"]),
    ],
)
def test_null_pointers_are_suspects_and_come_first(fault, nulls, names):
    diagnosis = fault(PRICE, *book(**nulls))
    assert f"near NULL, perhaps through {' or '.join(names)}, which" in diagnosis["why"]
    rows = [f"{name}: 0x0 is a null pointer" for name in names]
    assert diagnosis.all("argument")[: len(names)] == rows


def test_without_the_source_a_struct_goes_by_its_number(fault):
    diagnosis = fault("_Z4madeI4PairEvT_S1_", [{"size": 8, "value": n} for n in (3, 9)])
    assert diagnosis["values"].startswith("argument 0.low = 3, argument 0.high = 0, argument 1.low")


def test_a_null_field_is_not_mentioned_for_a_fault_elsewhere(fault):
    assert "book.outs" not in fault(PRICE, *book(out=0), page=SECOND + SIZE).text


def test_a_struct_of_one_word_in_a_static_kernel(fault):
    diagnosis = fault("_Z6hidden4Pair", [{"size": 8, "value": -5 << 32 | 4}])
    assert diagnosis["values"] == "range.low = 4, range.high = -5"


@pytest.mark.parametrize(
    ("name", "layout", "limit"),
    [
        ("_Z5boxedIlEv3BoxIT_E", "<Qq", 3),
        ("_Z5boxedIdEv3BoxIT_E", "<Qd", 1.5),
        ("plain", "<Qq", 3),
        ("_ZN12_GLOBAL__N_15localE3BoxIlE", "<Qq", 3),
    ],
)
def test_each_kind_of_kernel_finds_its_own_types(fault, name, layout, limit):
    diagnosis = fault(name, [by_value(layout, 0, limit)])
    assert diagnosis["values"] == f"box.limit = {limit}" and "through box.items" in diagnosis["why"]


@pytest.mark.parametrize(
    ("name", "layout"), [("_Z5boxedIiEv3BoxIT_E", "<Qq"), ("plai", "<Qq"), ("plain", "<Qq8x")]
)
def test_another_kernels_layout_is_not_used(fault, name, layout):
    diagnosis = fault(name, [by_value(layout, 0, 3)])
    assert "near NULL" in diagnosis["why"] and not diagnosis.all("values")
