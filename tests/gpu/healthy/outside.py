"""What the outside_*.py programs share: their options, and a journal of their results.

The journal has one JSON object a line and is flushed at once, so that it shows which case was
running when the process died.
"""

import argparse
import hashlib
import json
import time
import warnings

import numpy

KEPT_VALUES = 32
# PyTorch's warning about kernels that add atomically, whose order may repeat for long and then not.
ADMISSION = "does not have a deterministic implementation"


def parse_options():
    parser = argparse.ArgumentParser()
    parser.add_argument("journal")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--shard", nargs=2, type=int, default=[0, 1], metavar=("INDEX", "COUNT"))
    parser.add_argument("--after", help="resume after this case")
    parser.add_argument("--only", action="append", help="run this case; may be repeated")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--deadline", type=float, default=float("inf"), help="in Unix time")
    return parser.parse_args()


def describe(value):
    """A digest of every bit, and some values for results that do not repeat."""
    if isinstance(value, Exception):
        kind = f"raised {type(value).__name__}"
        return {"kind": kind, "digest": "", "values": [], "message": str(value)[:200]}
    array = numpy.asarray(value)
    flat = array.flatten()
    if numpy.iscomplexobj(flat):
        flat = flat.view(flat.real.dtype)
    places = numpy.linspace(0, flat.size - 1, min(flat.size, KEPT_VALUES)).astype(int)
    return {
        "kind": f"{array.dtype}{list(array.shape)}",
        "digest": hashlib.sha256(flat.tobytes()).hexdigest()[:16],
        "values": flat[places].astype(float).tolist(),
    }


def run_cases(options, cases):
    """Each of `cases` is a name, and a function that yields arrays or expected exceptions."""
    index, count = options.shard
    names = [name for name in list(cases)[index::count] if name in (options.only or cases)]
    first = names.index(options.after) + 1 if options.after else 0

    with open(options.journal, "a", buffering=1) as journal:
        print(json.dumps({"planned": len(names)}), file=journal)
        for name in names[first:]:
            if time.time() > options.deadline:
                break
            for _ in range(options.repeats):
                print(json.dumps({"started": name}), file=journal)
                with warnings.catch_warnings(record=True, action="always") as caught:
                    results = [describe(value) for value in cases[name]()]
                may_vary = any(ADMISSION in str(warning.message) for warning in caught)
                entry = {"finished": name, "results": results, "may_vary": may_vary}
                print(json.dumps(entry), file=journal)
