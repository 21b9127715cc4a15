"""Every cuBLAS routine is checked, and its extents are those of a walk over its elements."""

import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from gen import annotations, model
from support.guarded import ROOT
from support.programs import FAKES, run_python
from support.rules import assert_breaks, assert_keeps

MODELS = {path.stem: model.load(path) for path in (ROOT / "gen" / "model").glob("*.json")}
NOTES = annotations.load(ROOT / "gen" / "annotations", list(MODELS.values()))

UNCHECKED = {
    r"cublas(Get|Set)[A-Z]\w+|cublasDestroy_v2": "they compute nothing",
    r"cublasUint8gemmBias": "deprecated, and its transposed C is not documented",
}
UNANNOTATED_ARGUMENTS = {
    "handle": "always the first",
    "algo": "has no bearing on memory",
    "execution[Tt]ype": "has no bearing on memory",
    "(result|ab|cs|d1|d2|x1|y1|param)Type": "such scalars are taken to be one byte or more",
    r"\w+_array": "the shapes of grouped products are not read",
    "P|devIpiv|info|devInfoArray|TauArray": "the side results of batched solvers",
}

SIZES = {"float": 4, "double": 8, "float2": 8, "double2": 16, "__half": 2, "__nv_bfloat16": 2}
DATA_TYPES = {0: 4, 1: 8, 2: 2, 3: 1, 4: 8, 5: 16, 14: 2}
ROOM = 1 << 16

# A stub that makes a wrong call of its own: it scales a NULL vector by a NULL alpha.
NESTED_CALL = """
void *dlsym(void *, const char *);
int cublasUint8gemmBias(void)
{
    int (*scale)(void *, int, void *, void *, int) = dlsym(0, "cublasSscal_v2");
    return scale(0, 4, 0, 0, 1);
}
"""


def routines(version):
    """The functions that take a handle, which leaves out the legacy API and cuBLASXt."""
    return {
        name: function.params
        for name, function in MODELS[f"cublas{version}"].functions.items()
        if function.params.get("handle") == "cublasHandle_t"
        and not any(re.fullmatch(pattern, name) for pattern in UNCHECKED)
    }


@pytest.mark.parametrize("version", [12, 13])
def test_every_routine_and_argument_is_annotated(version):
    assert len(routines(version)) > 450
    for name, params in routines(version).items():
        notes = NOTES.functions.get(name, annotations.FunctionNotes())
        assert notes.words.get("check"), f"{name} has no check"
        for param in params:
            is_excused = re.fullmatch("|".join(UNANNOTATED_ARGUMENTS), param)
            assert is_excused or param in notes.args, f"{name}: {param} has no role"


def test_spans_and_overlaps_match_a_walk(tmp_path):
    sources = [
        Path(__file__).with_name("blas_footprint_walk.c"),
        "shim/preload/rules/blas_footprint.c",
    ]
    flags = ["-O1", "-D_GNU_SOURCE", "-Ishim", "-fsanitize=undefined", "-fno-sanitize-recover"]
    subprocess.run(["cc", *flags, *sources, "-o", tmp_path / "walk"], cwd=ROOT, check=True)
    result = subprocess.run([tmp_path / "walk"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    overlapping, interleaved = map(int, result.stdout.split())
    assert overlapping > 5000 and interleaved > 5000


class Problem:
    """Random valid arguments, and the elements that the BLAS definitions have them address.

    It goes by the function's name, and shares nothing with the annotations or the shim's table.
    """

    def __init__(self, name, params, rng):
        self.name, self.params, self.rng = name, params, rng
        self.args = {key: rng.randint(2, 6) for key in ("m", "n", "k", "kl", "ku", "batchCount")}
        self.args |= {key: rng.randint(0, 2) for key in ("trans", "transa", "transb")}
        self.args |= {key: rng.randint(0, 1) for key in ("side", "mode", "uplo")}
        self.args["diag"] = rng.randint(0, 1) if "diag" in params else 0
        # An unknown handle has no pointer mode, so any address will do for these.
        self.args |= dict.fromkeys(["result", "c", "s", "param"], 1 << 44)
        self.ranges = {}
        self._walk()
        self.args = {key: value for key, value in self.args.items() if key in params}

    def _add(self, operand, offsets):
        if operand not in self.params:
            return
        kind = self.args[f"{operand}type"] = self.rng.choice(list(DATA_TYPES))
        self.args[f"{operand}Type"] = kind
        element = MODELS["cublas13"].resolve(model.pointee(self.params[operand]))
        size = SIZES.get(element, DATA_TYPES[kind])
        if f"stride{operand}" in self.params:
            stride = self.args[f"stride{operand}"] = self.rng.choice([-1, 1]) * self.rng.randint(
                70, 99
            )
            batches = range(self.args["batchCount"])
            offsets = [offset + batch * stride for offset in offsets for batch in batches]
        self.ranges[operand] = (min(offsets) * size, (max(offsets) + 1) * size, size)

    def _vector(self, operand, length, signs=(-1, 1)):
        step = self.args[f"inc{operand}"] = self.rng.choice(signs) * self.rng.randint(1, 3)
        start = 0 if step > 0 else (1 - length) * step
        self._add(operand, [start + i * step for i in range(length)])

    def _matrix(self, operand, rows, cols, keep=lambda i, j: True, band=None):
        least = rows if band is None else sum(band) + 1
        ld = self.args[f"ld{operand.lower()}"] = least + self.rng.randint(0, 3)
        cells = [(i, j) for i in range(rows) for j in range(cols) if keep(i, j)]
        if band:
            below, above = band
            cells = [(above + i - j, j) for i, j in cells if -above <= i - j <= below]
        self._add(operand, [i + j * ld for i, j in cells])

    def _in_triangle(self, i, j):
        return not self.args["diag"] if i == j else (i < j) == bool(self.args["uplo"])

    def _packed(self, n):
        upper = self.args["uplo"]
        cells = [(i, j) for j in range(n) for i in (range(j + 1) if upper else range(j, n))]
        self._add("AP", [at for at, cell in enumerate(cells) if self._in_triangle(*cell)])

    def _walk(self):
        args = self.args
        m, n, k = args["m"], args["n"], args["k"]
        side = n if args["side"] else m

        def named(pattern):
            return re.search(pattern, self.name, re.IGNORECASE)

        def stored(flag, rows, cols):
            return (cols, rows) if args[flag] else (rows, cols)

        if named("gemm|geam"):
            self._matrix("A", *stored("transa", m, k if named("gemm") else n))
            self._matrix("B", *stored("transb", k if named("gemm") else m, n))
            self._matrix("C", m, n)
        elif named("(sy|he|tr)mm|trsm"):
            self._matrix("A", side, side, self._in_triangle)
            self._matrix("B", m, n)
            self._matrix("C", m, n)
        elif named("(sy|he)r2?k"):
            self._matrix("A", *stored("trans", n, k))
            self._matrix("B", *stored("trans", n, k))
            self._matrix("C", n, n, self._in_triangle)
        elif named("dgmm"):
            self._matrix("A", m, n)
            self._matrix("C", m, n)
            self._vector("x", n if args["mode"] else m)
        elif named("g[eb]mv"):
            self._matrix("A", m, n, band=(args["kl"], args["ku"]) if named("gbmv") else None)
            self._vector("x", m if args["trans"] else n)
            self._vector("y", n if args["trans"] else m)
        elif named("ger"):
            self._matrix("A", m, n)
            self._vector("x", m)
            self._vector("y", n)
        else:
            band = ((0, k) if args["uplo"] else (k, 0)) if "k" in self.params else None
            self._matrix("A", n, n, self._in_triangle, band)
            self._packed(n)
            self._vector("x", n, [1] if named("scal|nrm2|asum|amax|amin") else [-1, 1])
            self._vector("y", n)

    def placed(self, at_end, excess=0):
        """The call, with each operand `excess` elements past one edge of its own allocation."""
        offsets = {
            operand: ROOM - high + excess * size if at_end else -min(low, 0)
            for operand, (low, high, size) in self.ranges.items()
        }
        return self.name.removeprefix("cublas"), self.args, offsets


def problems(rng, repeats):
    return [
        Problem(name, params, rng)
        for name, params in routines(13).items()
        if "n" in params and not any(kind.count("*") == 2 for kind in params.values())
        for _ in range(repeats)
    ]


@pytest.fixture(scope="module")
def run_over_stubs(tmp_path_factory):
    """Some of NVIDIA's functions crash on a NULL handle. These do nothing."""
    folder = tmp_path_factory.mktemp("stubs")
    source = "int refuse(void) { return 1; }\n" + "".join(
        f'int {name}(void) __attribute__((alias("refuse")));\n' for name in routines(13)
    )
    source += NESTED_CALL
    (folder / "map").write_text("libcublas.so.13 { global: cublas*; local: *; };")
    link = "-Wl,-soname,libcublas.so.13,--version-script,map"
    command = ["cc", "-shared", "-fPIC", link, "-xc", "-", "-o", "libcublas.so.13"]
    subprocess.run(command, input=source, text=True, cwd=folder, check=True)

    def run(tmp_path, calls, **settings):
        (tmp_path / "calls.json").write_text(json.dumps(calls))
        program = f"""
            import json
            from support.blas import *
            start()
            bases = {{name: alloc({ROOM}) for name in ("A", "B", "C", "AP", "x", "y")}}
            for function, args, offsets in json.load(open("calls.json")):
                blas(function, **args | {{name: bases[name] + at for name, at in offsets.items()}})
            """
        env = {"LD_LIBRARY_PATH": f"{folder}:{FAKES}"}
        result = run_python(tmp_path, program, env=env, trace_at_exit=1, **settings)
        assert result.returncode == 0, result.explain("the program failed")
        return result

    return run


def test_operands_that_just_fit(tmp_path, run_over_stubs):
    rng = random.Random(1)
    calls = [item.placed(rng.random() < 0.8) for item in problems(rng, 10)]
    run = run_over_stubs(tmp_path, calls)
    assert_keeps(run, "mem-overrun", "cublas")
    assert run.trace["statistics"]["checked"]["cublas"] == len(calls) > 4000


def test_operands_one_element_too_long(tmp_path, run_over_stubs):
    """A trace holds few findings, so this takes two functions for each row of the shim's table."""
    rng = random.Random(2)
    by_check = {}
    for problem in problems(rng, 1):
        by_check.setdefault(NOTES.functions[problem.name].words["check"], []).append(problem)
    sample = [problem for group in by_check.values() for problem in rng.sample(group, 2)]
    run = run_over_stubs(tmp_path, [item.placed(True, 1) for item in sample])

    assert_breaks(run, "mem-overrun")
    found = set()
    for finding in run.trace["findings"]:
        pattern = r"(\w+) \(\w+\) needs (?:the bytes from (-?\d+) to )?(\d+)"
        operand, low, high = re.match(pattern, finding["message"]).groups("0")
        found.add((finding["call"]["api"], operand, int(low), int(high)))
    assert found == {
        (problem.name, operand, low, high)
        for problem in sample
        for operand, (low, high, _) in problem.ranges.items()
    }


def test_calls_inside_the_library_are_not_checked(tmp_path, run_over_stubs):
    direct = ("Sscal_v2", {"n": 4, "incx": 1, "alpha": 0}, {})
    run = run_over_stubs(tmp_path, [("Uint8gemmBias", {}, {}), direct])
    finding = assert_breaks(run, "blas-null-pointer", "x is NULL")
    assert not finding["call"].get("inside")
    assert run.trace["statistics"]["checked"]["cublas"] == 1


def test_hostile_arguments(tmp_path, run_over_stubs):
    rng = random.Random(3)
    words = [0, 1, 2, 1 << 20, -1, 2**31 - 1, -(2**31), 2**63 - 1, -(2**63)]
    calls = [
        (
            name.removeprefix("cublas"),
            {
                key: rng.choice(words[:2] if kind.startswith("cu") else words)
                for key, kind in params.items()
            },
            {key: 0 for key in ("A", "B", "C", "x", "y") if key in params and rng.random() < 0.5},
        )
        for name, params in routines(13).items()
        for _ in range(20)
    ]
    run = run_over_stubs(tmp_path, calls, suppress="*")
    assert run.trace["statistics"]["checked"]["cublas"] > 5000
