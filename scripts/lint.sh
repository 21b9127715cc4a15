#!/bin/sh
# Usage: lint.sh VENV OBJECTS COMPILER_FLAGS...
# Runs every linter on all hand-written code, and fails at the end if any of them did.
set -u

venv=$1
objects=$2
shift 2
status=0

for tool in clang-format clang-tidy shellcheck; do
    command -v $tool >/dev/null || { echo "lint: $tool is not installed" >&2; exit 1; }
done

sources() {
    git ls-files --cached --others --exclude-standard -- "$@" ':!*/generated/*'
}

sources '*.c' '*.h' '*.cc' '*.cpp' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror || status=1
# The path-sensitive analyser's default budget would take most of CI's ten minutes.
sources '*.c' | xargs -P "$(nproc)" -I FILE clang-tidy --quiet --warnings-as-errors='*' FILE -- \
    -std=c11 -Itests -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=10000 "$@" ||
    status=1
sources '*.sh' .ci/run | xargs shellcheck || status=1
"$venv/bin/ruff" check --quiet . || status=1
"$venv/bin/ruff" format --quiet --check . || status=1
"$venv/bin/mypy" || status=1
"$venv/bin/python" scripts/check_layers.py "$objects" || status=1
exit $status
