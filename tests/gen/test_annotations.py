"""A mistake in an annotation is an error that names it, never a silent no-op."""

import re

import pytest

from gen import annotations
from gen.model import Field, Function, Model, NamedType

COPY = Function("int32_t", {"to": "void *", "size": "size_t"})
MODEL = Model(
    functions={"cuCopy": COPY, "cuCopy_ptsz": COPY, "cuCopyBack": COPY},
    types={"Kind": NamedType("enum", 4, values={"KIND_A": 0})},
)
VOCABULARY = """
    [vocabulary.effect]
    transfer = "copies"
    [vocabulary.role]
    destination = "is written"
"""
ENTRY = "[[function]]\nmatch = ['cuCopy']\n"


def load(folder, *texts, models=(MODEL,)):
    (folder / "vocabulary.toml").write_text(VOCABULARY)
    for index, text in enumerate(texts):
        (folder / f"file{index}.toml").write_text(text)
    return annotations.load(folder, list(models))


def test_entry_covers_the_whole_name_and_its_per_thread_form(tmp_path):
    notes = load(tmp_path, ENTRY + "effect = 'transfer'\nargs.to = 'destination'")
    assert set(notes.functions) == {"cuCopy", "cuCopy_ptsz"}
    assert notes.functions["cuCopy_ptsz"].words == {"effect": "transfer"}
    assert notes.functions["cuCopy_ptsz"].args["to"].role == "destination"


def test_later_file_overrides_key_by_key(tmp_path):
    first = ENTRY + "quiet = true\nprobe = true\nargs.to = 'destination'"
    second = ENTRY + "quiet = false\nargs.to = { bytes = 'size' }"
    function = load(tmp_path, first, second).functions["cuCopy"]
    assert function.flags == {"probe"}
    assert function.args["to"] == annotations.ArgNotes(role="destination", bytes="size")


@pytest.mark.parametrize("taken", ["CUstream", "CUstream *", "const Config *"])
def test_function_that_takes_a_stream_needs_a_decision(tmp_path, taken):
    config = NamedType("struct", 8, fields=[Field("on", "CUstream", 0)])
    new = Function("int32_t", {"where": taken})
    models = [Model({"cuNew": new, "cuNew_ptsz": new}, {"Config": config})]
    with pytest.raises(annotations.AnnotationError, match="cuNew, cuNew_ptsz"):
        load(tmp_path, models=models)
    load(tmp_path, "faultless = ['cuNew']", models=models)
    load(tmp_path, "[[function]]\nmatch = ['cuNew']\neffect = 'transfer'", models=models)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[[function]]\nmatch = ['cuCopy', 'cuCpoy']", "cuCpoy"),
        ("[[function]]\nmatch = ['cuCopy(']", "cuCopy("),
        ("[[function]]\nmatch = 'cuCopy'", "match"),
        ("[[function]]\nquiet = true", "match"),
        ("[[functions]]\nmatch = ['cuCopy']", "functions"),
        ("[[function]\n", "line 1"),
        ("[vocabulary.efect]\nword = 'text'", "efect"),
        ("objects = ['Knid']", "Knid"),
        ("faultless = ['cuCopy']", "cuCopy"),
        ("[value_types]\nKIND_B = 'float'", "KIND_B"),
        (ENTRY + "efect = 'transfer'", "efect"),
        (ENTRY + "effect = 'tranfser'", "tranfser"),
        (ENTRY + "quiet = 'false'", "quiet"),
        (ENTRY + "args.too = 'destination'", "too"),
        (ENTRY + "args.to = 'destinaton'", "destinaton"),
        (ENTRY + "args.to = { byts = 'size' }", "byts"),
        (ENTRY + "args.to = { bytes = 'sise' }", "sise"),
        (ENTRY + "args.to = { bytes = 4 }", "bytes"),
        (ENTRY + "args.to = { capture = 'inptu' }", "inptu"),
    ],
)
def test_mistake_is_named(tmp_path, text, named):
    with pytest.raises(annotations.AnnotationError, match=re.escape(named)):
        load(tmp_path, text)
