#!/bin/sh
# Installs the interpreters that tests/stack and gen/python_layouts.py use, from conda-forge, into
# .cache/pythons/<version>. Arguments choose versions; those already installed are left alone.
set -eu

folder=$(cd "$(dirname "$0")/.." && pwd)/.cache/pythons

# 3.8 is there to test that an unknown version is refused.
[ $# -gt 0 ] || set -- 3.8 3.9 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t 3.15

status=0
for version in "$@"; do
    case $version in
    3.[0-9] | 3.[0-9][0-9]) package="python=$version" ;;
    3.[0-9][0-9]t) package="python-freethreading=${version%t}" ;;
    *)
        echo "fetch-pythons: '$version' is not a version such as 3.12 or 3.14t" >&2
        exit 2
        ;;
    esac

    prefix=$folder/$version
    if "$prefix/bin/python" -c '' 2>/dev/null; then
        continue
    fi
    if ! command -v micromamba >/dev/null; then
        echo "fetch-pythons: micromamba is not on PATH. Install it and run this again;" \
            "until then, the tests skip the Python versions that are missing." >&2
        exit 1
    fi

    echo "fetch-pythons: installing Python $version"
    rm -rf "$prefix"
    if ! micromamba create --quiet --yes --prefix "$prefix" \
        --override-channels --channel conda-forge "$package"; then
        echo "fetch-pythons: could not install Python $version" >&2
        rm -rf "$prefix"
        status=1
    fi
done
exit $status
