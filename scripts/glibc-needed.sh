#!/bin/sh
# Usage: glibc-needed.sh BUILD [LIMIT]
# Prints the oldest glibc that runs all that BUILD ships. With LIMIT it prints nothing, and fails
# if a file needs a later glibc, or a library that is neither shipped nor part of glibc.
set -eu

build=$1
limit=${2:-}
# Symbol versions can be older than this, but nothing older is tested.
oldest=2.28

versions_of() {
    LC_ALL=C readelf --version-info "$@" | sed -n 's/.*Name: GLIBC_\([0-9.]*\).*/\1/p;s/.*Name: GLIBC_ABI_DT_RELR.*/2.36/p'
}

latest() {
    sort -V | tail -n 1
}

set -- "$build/cudaguard" "$build/libcudaguard.so" "$build"/cudaguard-libs/*
readelf --file-header "$@" >/dev/null
if [ -z "$limit" ]; then
    { echo $oldest && versions_of "$@"; } | latest
    exit
fi

status=0
for file; do
    needed=$({ echo "$limit" && versions_of "$file"; } | latest)
    [ "$needed" = "$limit" ] || { echo "$file needs glibc $needed, not $limit" >&2 && status=1; }
    for library in $("${0%/*}/libraries-needed.sh" "$file"); do
        # Only a file with a search path of its own finds its neighbours.
        [ -e "$build/cudaguard-libs/$library" ] && readelf --dynamic "$file" | grep -q 'PATH).*ORIGIN' && continue
        echo "$file needs $library, which is not shipped where it looks" >&2 && status=1
    done
done
exit $status
