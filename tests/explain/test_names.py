"""Mangled names, and the types that they give to parameters."""

import pytest

from support.explain import explain, facts, launch


def kernel_of(call):
    return explain(facts(call)).trace["culprit"]["calls"][0]["kernel"]


@pytest.mark.parametrize(
    ("mangled", "name"),
    [
        ("_ZN2at6native6kernelIfEEvPT_", "void at::native::kernel<float>(float*)"),
        ("_Z1f" + "5label" * 500, f"f({', '.join(['label'] * 500)})"),
        ("f", "f"),
        ("_Znonsense", "_Znonsense"),
    ],
    ids=["template", "long", "plain", "nonsense"],
)
def test_kernels_are_demangled(mangled, name):
    assert kernel_of(launch(mangled))["name"] == name


def test_a_name_that_doubles_at_each_step_stays_mangled():
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    bomb = "_Z1f1aIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    assert kernel_of(launch(bomb))["name"] == bomb


def test_values_take_their_types():
    raw = [(4, 0x3FC00000), (4, -1), (8, hex(1 << 30)), (8, 16), (8, str(0x4004000000000000))]
    params = [{"index": i, "size": size, "value": value} for i, (size, value) in enumerate(raw)]
    typed = kernel_of(launch("_Z1kfjlPfd", params=params))["params"]
    assert [(param["type"], param["value"]) for param in typed] == [
        ("float", 1.5),
        ("unsigned int", 2**32 - 1),
        ("long", 2**30),
        ("float*", "0x10"),
        ("double", 2.5),
    ]


def test_a_word_that_leads_nowhere_is_a_buffer_only_if_it_is_declared_so():
    params = [{"index": i, "size": 8, "value": 0} for i in range(2)]
    words = [
        {"argument": i, "address": "0x0", "memory": "null", "doubtful": True} for i in range(2)
    ]
    diagnosis = explain(facts(launch("_Z1klPf", *words, params=params)))
    assert diagnosis["argument 1"] == "0x0 is a null pointer" and not diagnosis.all("argument 0")


def test_explaining_twice_changes_nothing():
    params = [{"index": 0, "size": 4, "value": 0x3FC00000}]
    once = explain(facts(launch("_ZN2at6native12renormRowsL1Ef", params=params), code=710))
    assert once.all("hint") and explain(once.trace) == once
