#!/bin/sh
# Usage: make-tarball.sh BUILD FOLDER
# Packs the installed form of BUILD into FOLDER, and says which glibc it needs.
set -eu

build=$1
folder=$2

version=$(sed -n 's/^#define CG_VERSION "\(.*\)"/\1/p' shim/base/version.h)
glibc=$(scripts/glibc-needed.sh "$build")
tarball=$folder/cudaguard-$version-$(uname -m)-glibc$glibc.tar.gz
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT

# Whoever runs in the container must be able to read it.
umask 022
"${MAKE:-make}" --no-print-directory -s install BUILD="$build" DESTDIR="$tree" PREFIX=/cudaguard
mkdir -p "$folder"
tar -C "$tree" --sort=name --owner=0 --group=0 --numeric-owner -czf "$tarball" cudaguard
echo "$tarball needs glibc $glibc or later."
