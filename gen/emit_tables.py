"""The constant tables through which one interpreter records and prints every call."""

from gen.annotations import FUNCTION_VOCABULARIES, Annotations, ArgNotes, FunctionNotes
from gen.entries import Entry
from gen.libraries import CUDNN, DRIVER, LIBRARIES, RUNTIME
from gen.model import is_const, pointee, unqualified
from gen.proc_address import split_symbol
from gen.type_table import Type, TypeTable

_LARGEST_CAPTURED_STRUCT = 512
_STREAM_TYPES = ("CUstream", "cudaStream_t")


def _constant(vocabulary: str, word: str) -> str:
    return f"CG_{vocabulary}_{word}".upper().replace("-", "_")


def _array(declaration: str, rows: list[str]) -> str:
    return f"{declaration} = {{\n" + "".join(f"    {row},\n" for row in rows) + "};\n"


def _default_capture(entry: Entry, target: str, element: Type) -> str:
    """Only memory that is sure to describe the call: a trace holds no tensor contents."""
    takes_host_pointers = entry.library.api in (DRIVER, RUNTIME)
    if element.kind == "char":
        return "string" if takes_host_pointers and is_const(target) else "none"
    if element.kind == "struct":
        fits = takes_host_pointers and element.size <= _LARGEST_CAPTURED_STRUCT
        return "input" if fits and is_const(target) else "none"
    if is_const(target) or element.kind in ("void", "union", "array"):
        return "none"
    is_result = (
        takes_host_pointers
        or element.kind in ("handle", "object", "enum")
        or (entry.library.api is CUDNN and unqualified(target) in ("size_t", "int32_t"))
    )
    return "output" if is_result else "none"


def _capture(entry: Entry, name: str, notes: ArgNotes, types: TypeTable) -> str:
    target = pointee(entry.function.params[name])
    if not target:
        return "none"
    if notes.capture:
        return notes.capture
    capture = _default_capture(entry, target, types.types[types.index(entry.model, target)])
    return "input" if capture == "none" and (notes.count != 1 or notes.bytes) else capture


def _role(entry: Entry, name: str, notes: ArgNotes) -> str:
    return notes.role or ("stream" if entry.function.params[name] in _STREAM_TYPES else "")


def _kind(entry: Entry, name: str, types: TypeTable) -> str:
    return types.types[types.index(entry.model, entry.function.params[name])].kind


def _subjects(entry: Entry, notes: FunctionNotes, types: TypeTable) -> list[str]:
    if notes.words.get("effect") not in ("set", "create"):
        return []
    names = list(entry.function.params)
    annotated = [name for name in names if notes.arg(name).role == "subject"]
    return annotated or [name for name in names[:1] if _kind(entry, name, types) == "object"]


def _captured(entry: Entry, notes: FunctionNotes, types: TypeTable) -> list[str]:
    # A setter that held its own subject would chain every version to the one before.
    subjects = _subjects(entry, notes, types)
    return [
        name
        for name in entry.function.params
        if _capture(entry, name, notes.arg(name), types) != "none"
        or (_kind(entry, name, types) in ("object", "struct") and name not in subjects)
    ]


def _mask(entry: Entry, names: list[str]) -> int:
    return sum(1 << index for index, name in enumerate(entry.function.params) if name in names)


def _roles_row(entry: Entry, notes: FunctionNotes) -> str:
    first: dict[str, int] = {}
    for index, name in enumerate(entry.function.params):
        if role := _role(entry, name, notes.arg(name)):
            first.setdefault(role, index)
    cells = [f"[{_constant('role', role)}] = CG_ARG({index})" for role, index in first.items()]
    return f"{{{', '.join(cells) or '0'}}}"


def _param_row(entry: Entry, name: str, notes: ArgNotes, types: TypeTable) -> str:
    names = list(entry.function.params)
    spelling = entry.function.params[name]
    parts = [f'"{name}"', f".type = {types.index(entry.model, spelling)}"]
    if role := _role(entry, name, notes):
        parts.append(f".role = {_constant('role', role)}")
    if target := pointee(spelling):
        parts.append(f".element = {types.index(entry.model, target)}")
        capture = _capture(entry, name, notes, types)
        if capture != "none":
            parts.append(f".capture = {_constant('capture', capture)}")
            if notes.bytes:
                parts.append(f".bytes_arg = CG_ARG({names.index(notes.bytes)})")
            elif isinstance(notes.count, str):
                parts.append(f".count_arg = CG_ARG({names.index(notes.count)})")
            else:
                parts.append(f".count = {notes.count}")
        if notes.typed_by:
            parts.append(f".type_arg = CG_ARG({names.index(notes.typed_by)})")
    return f"{{{', '.join(parts)}}}"


def _function_row(
    entry: Entry, notes: FunctionNotes, params: str, roles: int, types: TypeTable
) -> str:
    api = entry.library.api
    flags = set(notes.flags)
    if split_symbol(entry.name)[2]:
        flags.add("per-thread")
    parts = [f'"{entry.name}"', params, str(len(entry.function.params))]
    parts.append(f".api = {_constant('api', api.name)}")
    if entry.model.resolve(entry.function.returns) == entry.model.resolve(api.status_type):
        parts.append(f".status_type = {types.index(entry.model, api.status_type)}")
    if roles:
        parts.append(f".roles = {roles}")
    if captured := _captured(entry, notes, types):
        parts.append(f".captured = {_mask(entry, captured):#x}, .captured_count = {len(captured)}")
    if subjects := _subjects(entry, notes, types):
        parts.append(f".subjects = {_mask(entry, subjects):#x}")
    if flags:
        parts.append(f".flags = {' | '.join(_constant('flag', flag) for flag in sorted(flags))}")
    for vocabulary in FUNCTION_VOCABULARIES:
        if vocabulary in notes.words:
            parts.append(f".{vocabulary} = {_constant(vocabulary, notes.words[vocabulary])}")
    return f"{{{', '.join(parts)}}}"


def _functions_source(entries: list[Entry], notes: Annotations, types: TypeTable) -> str:
    param_lists: dict[tuple[str, ...], str] = {(): "NULL"}
    functions: dict[str, int] = {}
    role_rows = {"{0}": 0}
    entry_rows = []
    for entry in entries:
        function_notes = notes.functions.get(entry.name, FunctionNotes())
        rows = tuple(
            _param_row(entry, name, function_notes.arg(name), types)
            for name in entry.function.params
        )
        params = param_lists.setdefault(rows, f"{entry.wrapper.removeprefix('cg_')}_params")
        roles = role_rows.setdefault(_roles_row(entry, function_notes), len(role_rows))
        row = _function_row(entry, function_notes, params, roles, types)
        index = functions.setdefault(row, len(functions))
        library = _constant("library", entry.library.name)
        since = entry.model.introduced[entry.name] if entry.by_lookup else 0
        entry_rows.append(f"{{{index}, {library}, {since}}} /* {entry.name} */")
    libraries = [f'{{"{lib.soname}", {_constant("api", lib.api.name)}}}' for lib in LIBRARIES]
    return "".join(
        [
            '#include "api/function.h"\n',
            *(
                _array(f"static const struct cg_param {name}[]", list(rows))
                for rows, name in param_lists.items()
                if rows
            ),
            _array("const uint8_t cg_roles[][CG_ROLE_TOTAL]", list(role_rows)),
            _array("const struct cg_function cg_functions[]", list(functions)),
            _array("const struct cg_entry cg_entries[CG_ENTRY_COUNT]", entry_rows),
            _array("const struct cg_library cg_libraries[CG_LIBRARY_COUNT]", libraries),
        ]
    )


def _types_source(types: TypeTable) -> str:
    parts = ['#include "api/type.h"\n']
    rows = []
    for index, item in enumerate(types.types):
        members = f"members_{index}" if item.members else "NULL"
        if item.members:
            lines = [f'{{"{m.name}", {m.value}, {m.type}}}' for m in item.members]
            parts.append(_array(f"static const struct cg_member {members}[]", lines))
        kind = _constant("type", item.kind)
        rows.append(
            f'[{index}] = {{"{item.name}", {members}, {len(item.members)}, {kind}, '
            f"{item.size}, {item.element}}}"
        )
    parts.append(_array("const struct cg_type cg_types[]", rows))
    parts.append(f"const size_t cg_type_count = {len(rows)};\n")
    return "".join(parts)


def _vocabulary_header(entries: list[Entry], notes: Annotations) -> str:
    def enum(tag: str, rows: list[str]) -> str:
        return f"enum {tag} {{\n" + "".join(f"    {row}\n" for row in rows) + "};\n"

    parts = ["#pragma once\n", f"#define CG_ENTRY_COUNT {len(entries)}\n"]
    libraries = [f"{_constant('library', library.name)}," for library in LIBRARIES]
    parts.append(enum("cg_library_id", [*libraries, "CG_LIBRARY_COUNT"]))
    for name, words in notes.vocabularies.items():
        rows = [f"{_constant(name, word)}, /* {meaning} */" for word, meaning in words.items()]
        parts.append(enum(f"cg_{name}", [f"{_constant(name, 'none')},", *rows]))
        parts.append(f"#define CG_{name.upper()}_TOTAL {len(words) + 1}\n")
    return "".join(parts)


def emit_tables(entries: list[Entry], notes: Annotations, types: TypeTable) -> dict[str, str]:
    functions = _functions_source(entries, notes, types)
    return {
        "shim/api/generated/functions.c": functions,
        "shim/api/generated/types.c": _types_source(types),
        "shim/api/generated/vocabulary.h": _vocabulary_header(entries, notes),
    }
