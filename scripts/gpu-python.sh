#!/bin/sh
# Runs the Python that has the frameworks, with these arguments. What it lacks for testing goes
# into .cache/, so that the user's environment is left as it is.
set -eu

python=${PYTHON:-python3}
tools=$PWD/.cache/gpu-tools-$("$python" -c 'import sys; print(sys.implementation.cache_tag)')
export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$tools:$PWD/tests"
"$python" -c 'import jsonschema, pytest, xdist' 2>/dev/null ||
    "$python" -m pip install --quiet --target "$tools" -r scripts/requirements-test.txt
exec "$python" "$@"
