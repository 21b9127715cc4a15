"""Calls each single-precision BLAS routine with one integer after another set to the argument."""

import json
import re
import sys
from pathlib import Path

import torch  # noqa: F401  (it loads cuBLAS from its own wheels)

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from support.blas import blas, library
from support.cuda import alloc, cu, make, start

MODEL = Path(__file__).resolve().parents[3] / "gen" / "model" / "cublas13.json"
ROUTINES = r"cublas(S(?!et|c?asum|c?nrm2|dot|rot)\w+_v2|Sgeam|Sdgmm|Ssyrkx|Sgem[mv]StridedBatched)"
SANE = {"kl": 1, "ku": 1, "k": 2, "incx": 1, "incy": 1, "batchCount": 2}
ROOM = 1 << 16

start()
handle = make(library(), "cublasCreate_v2")
buffers = [alloc(2 * ROOM) + ROOM for _ in range(6)]


def sane_arguments(params):
    spare = iter(buffers)
    return {"handle": handle} | {
        name: next(spare) if "*" in kind else 64 if "stride" in name else SANE.get(name, 4)
        for name, kind in params.items()
        if name not in ("alpha", "beta") and ("*" in kind or kind.startswith("int"))
    }


def call(function, arguments):
    return blas(function.removeprefix("cublas"), **arguments)


for function, signature in json.loads(MODEL.read_text())["functions"].items():
    if not re.fullmatch(ROUTINES, function):
        continue
    sane = sane_arguments(signature["params"])
    for name in (name for name, kind in signature["params"].items() if kind == "int32_t"):
        # Each from a place of its own, or the findings would count as repeats.
        call.__code__ = call.__code__.replace(co_name=f"{function} {name}")
        if call(function, sane | {name: int(sys.argv[1])}):
            print("refused", function, name, file=sys.stderr)  # cuBLAS complains on stdout
assert cu("cuCtxSynchronize") == 0
