"""Reads the shim's .def tables through the C preprocessor, as the shim itself does."""

import json
import re
import subprocess
from dataclasses import dataclass

from gen.libraries import ROOT


@dataclass(frozen=True)
class Rule:
    id: str
    family: str
    severity: str
    text: str


@dataclass(frozen=True)
class Option:
    name: str
    kind: str
    default: str
    text: str


def _rows(table: str, macro: str) -> list[list[str]]:
    """`macro` expands each entry to string literals, with | between fields and ; at the end."""
    source = f'#define {macro}\n#include "{table}"\n'
    command = ["cc", "-E", "-P", f"-I{ROOT / 'shim'}", "-"]
    output = subprocess.run(command, input=source, capture_output=True, text=True, check=True)
    rows = [[""]]
    for token in re.findall(r'"(?:\\.|[^"\\])*"|[|;]', output.stdout):
        if token == ";":
            rows.append([""])
        elif token == "|":
            rows[-1].append("")
        else:
            rows[-1][-1] += json.loads(token)
    return rows[:-1]


def rules() -> list[Rule]:
    rows = _rows(
        "preload/rules/rules.def", "CG_RULE(n, id, family, level, text) id|family|#level|text;"
    )
    return [Rule(id_, family, level[3:].lower(), text) for id_, family, level, text in rows]


def options() -> list[Option]:
    macro = "CG_OPTION(name, field, kind, fallback, text) #name|#kind|fallback|text;"
    return [Option(*row) for row in _rows("base/options.def", macro)]
